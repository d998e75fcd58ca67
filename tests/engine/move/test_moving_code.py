"""`mv` takes along the folder of code files that is named after the resource."""

import pytest

from tests.support.copies import files_of
from tests.support.files import config

SNOWFLAKE = "keboola.snowflake-transformation"
OLD, NEW = "transformations/revenue", "transformations/sales"


@pytest.fixture
def pulled(world):
    codes = [{"name": name, "script": [f"SELECT '{name}';"]} for name in ("Clean", "Sum")]
    world.ui.create(
        f"{SNOWFLAKE}/1",
        name="Revenue",
        configuration={"parameters": {"blocks": [{"name": "Main", "codes": codes}]}},
    )
    world.run("pull").expect(0)
    world.apply()
    assert code_files(world) == [f"{OLD}/clean.sql", f"{OLD}/sum.sql"]
    return world


def code_files(world):
    return sorted(file for file in files_of(world) if file.endswith(".sql"))


def move(world):
    run = world.run("mv", "config.revenue", "config.sales").expect(0)
    assert {step.split()[0] for step in world.steps()} <= {"record"}
    return run


@pytest.mark.parametrize("is_renamed_by_hand", [False, True])
def test_the_folder_that_pull_made_moves(pulled, is_renamed_by_hand):
    (pulled.directory / OLD / "sum.sql").write_bytes(b"SELECT 'Sum';\r\n")
    if is_renamed_by_hand:
        (pulled.directory / f"{OLD}.yaml").rename(pulled.directory / f"{NEW}.yaml")

    move(pulled).expect(0, f"{OLD}/sum.sql -> {NEW}/sum.sql")

    assert code_files(pulled) == [f"{NEW}/clean.sql", f"{NEW}/sum.sql"]
    assert (pulled.directory / NEW / "sum.sql").read_bytes() == b"SELECT 'Sum';\r\n"
    assert not (pulled.directory / OLD).exists()


def test_every_path_into_the_folder_follows(pulled):
    other = {"blocks": [{"name": "B", "codes": [{"name": "C", "file": f"{OLD}/clean.sql"}]}]}
    pulled.write(
        {
            f"{OLD}/sum.sql": "SELECT ${file.parts/columns.txt} ${file.../revenue/parts/from.txt};\n",
            f"{OLD}/parts/columns.txt": "a, b\n",
            f"{OLD}/parts/from.txt": "FROM t\n",
            "reader.yaml": config("Reader", parameters={"query": f"${{file.{OLD}/parts/from.txt}}"}),
            "other.yaml": config("Other") | {"component": SNOWFLAKE} | other,
        }
    )
    pulled.apply()

    move(pulled)

    assert not (pulled.directory / OLD).exists()
    assert pulled.read(f"{NEW}/sum.sql") == "SELECT ${file.parts/columns.txt} ${file.parts/from.txt};\n"


def test_a_file_that_the_resource_does_not_use_stays(pulled):
    pulled.write({f"{OLD}/draft.sql": "SELECT 3;"})

    move(pulled)

    assert code_files(pulled) == [f"{OLD}/draft.sql", f"{NEW}/clean.sql", f"{NEW}/sum.sql"]


def take_the_name(world):
    world.write({f"{NEW}/sum.sql": "SELECT 'mine';"})


def link_into_it(world):
    (world.directory / "link.sql").symlink_to(f"{OLD}/sum.sql")
    world.write({"reader.yaml": config("Reader", parameters={"query": "${file.link.sql}"})})


def name_it_with_a_placeholder(world):
    reader = config("Reader", parameters={"query": f"${{file.{OLD}/${{each.key}}.sql}}"})
    world.write({"reader.yaml": reader | {"for_each": ["sum"]}})


@pytest.mark.parametrize("obstacle", [take_the_name, link_into_it, name_it_with_a_placeholder])
def test_a_folder_that_cannot_move_safely_stays(pulled, obstacle):
    obstacle(pulled)
    pulled.apply()
    before = {file: pulled.read(file) for file in code_files(pulled)}

    move(pulled).expect(0, f"Its code stays in the folder {OLD}")

    assert {file: pulled.read(file) for file in code_files(pulled)} == before
