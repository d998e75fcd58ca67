"""Whatever an apply would do, or has done, that matters shows in the plan."""

import json

import pytest

from kbc_iac.model.json_values import digest
from tests.support.files import EXTRACTOR, config, paths
from tests.support.server import refusal

KEY, SCRIPT = f"{EXTRACTOR}/a", "keboola.python-transformation-v2/t"
LOOP = "for row in rows:\n    insert(row)"


def python(last):
    blocks = [{"name": "B", "codes": [{"name": "C", "file": "t.py"}]}]
    return {
        "t.yaml": {"kind": "config", "component": SCRIPT.split("/")[0], "name": "T", "blocks": blocks},
        "t.py": f"{LOOP}\n# kbc-iac: split\n{last}\n",
    }


def elements(world):
    return world.ui.parameters(SCRIPT)["blocks"][0]["codes"][0]["script"]


def set_last_element(world, text):
    world.ui.set_parameters(SCRIPT, blocks=[{"name": "B", "codes": [{"name": "C", "script": [LOOP, text]}]}])


both_ways = pytest.mark.parametrize(
    ("old", "new"), [("commit()", "    commit()"), ("    commit()", "commit()")]
)


@both_ways
def test_indenting_python_in_the_file_is_a_change(world, old, new):
    world.write(python(old))
    world.apply()
    digests = set()
    for text in (f"\t{new}", new):
        world.write(python(text))
        digests.add(world.run("plan", "--format", "json", "--detailed-exitcode").expect(2).json["digest"])

    world.apply()

    assert (elements(world), len(digests)) == ([LOOP, new], 2)
    world.assert_settled()


@both_ways
def test_indenting_python_in_keboola_is_drift_and_can_be_pulled(world, old, new):
    world.write(python(old))
    world.apply()
    set_last_element(world, new)

    assert (world.steps(), [drift["by"] for drift in world.plan()["drift"]]) == (
        [],
        ["colleague@example.com"],
    )
    world.run("pull").expect(0)
    assert world.read("t.py") == python(new)["t.py"]
    world.apply()
    world.write(python(old))
    assert (world.steps(), world.plan()["drift"]) == (["update config.t"], [])


def test_blank_lines_around_python_are_no_change(world):
    world.write(python("    commit()"))
    world.apply()
    set_last_element(world, " \n\n    commit()  \n")

    world.assert_settled()


@pytest.mark.parametrize("has_drift", [False, True])
def test_lifting_protect_is_a_change(world, has_drift):
    world.write({"a.yaml": config("A", protect=True)})
    world.apply()
    if has_drift:
        world.ui.set_parameters(KEY, limit=5)
    live, idle = world.ui.get(KEY), world.plan()["digest"]
    world.write({"a.yaml": config("A")})

    plan = world.run("plan", "--format", "json", "--detailed-exitcode").expect(2).json
    assert paths(plan["changes"][0]) == ["protect"]
    world.run("apply", "--auto-approve", "--expect-digest", idle).expect(1, "unexpected-digest")
    world.apply().expect(0, "~ protect: true -> false")
    assert (world.steps(), len(world.plan()["drift"]), world.ui.get(KEY)) == ([], has_drift, live)

    world.run("rollback", "--auto-approve").expect(0)
    assert (world.steps(), len(world.plan()["drift"])) == (["update config.a"], has_drift)


def test_lifting_protect_beside_another_edit_is_in_the_digest(world):
    world.write({"a.yaml": config("A", protect=True)})
    world.apply()
    digests = set()
    for protect in (True, False):
        world.write({"a.yaml": config("New", protect=protect)})
        digests.add(world.plan()["digest"])

    assert len(digests) == 2


@pytest.fixture
def overwritten(world):
    """A write times out and its retry succeeds. Someone edits, and then the first write lands."""
    world.write({"a.yaml": config("A", parameters={"limit": 1})})
    world.apply()
    world.write({"a.yaml": config("A", parameters={"limit": 2})})
    late = []
    world.server.on(
        lambda call: call.is_change and call.method == "PUT",
        lambda forward: late.append(forward) or refusal(504),
    )
    world.apply()
    world.ui.set_parameters(KEY, host="hotfix")
    late[0]()
    assert world.ui.parameters(KEY) == {"limit": 2}
    return world


def test_an_edit_that_a_late_write_has_undone_is_drift_and_can_be_brought_back(overwritten):
    world = overwritten
    (drift,) = world.run("drift", "--format", "json").expect(2).json["drift"]
    assert ([version["number"] for version in drift["versions"]], paths(drift)) == (
        [3],
        ["configuration/parameters/host"],
    )
    world.edit("a.yaml", '"limit": 2', '"limit": 3')
    world.run("plan").expect(1, "BLOCKED", "only in version 3")

    world.run("pull").expect(0)
    world.apply()

    assert world.ui.parameters(KEY) == {"limit": 3, "host": "hotfix"}
    world.assert_settled()


def test_a_later_edit_does_not_hide_the_one_that_a_late_write_has_undone(overwritten):
    overwritten.ui.update(KEY, description="Later")

    overwritten.run("drift").expect(2, "only in version 3")
    overwritten.run("pull").expect(0)
    overwritten.apply()

    assert (overwritten.ui.parameters(KEY)["host"], overwritten.ui.get(KEY)["description"]) == (
        "hotfix",
        "Later",
    )


def test_an_edit_that_a_late_write_has_undone_can_be_given_up(overwritten):
    overwritten.apply()
    overwritten.run("drift").expect(2)

    overwritten.apply("--overwrite-drift")

    overwritten.assert_settled()


@pytest.mark.parametrize(
    "later", [{"limit": 1}, {"limit": 1, "host": "new"}], ids=["alone", "with another edit"]
)
def test_a_pulled_hotfix_that_was_undone_in_keboola_does_not_come_back_without_a_word(world, later):
    world.write({"a.yaml": config("A", parameters={"limit": 1})})
    world.apply()
    for parameters in ({"limit": 500}, later):
        world.ui.set_parameters(KEY, **parameters)
        world.run("pull").expect(0)

    world.run("plan").expect(0, "edit-undone", "version 2")

    world.edit("a.yaml", "500", "7")
    assert world.plan()["diagnostics"] == []


def test_a_saved_plan_is_good_for_one_apply(world, tmp_path):
    world.write({"a.yaml": config("A")})
    world.apply()
    world.write({"a.yaml": config("Bad")})
    for _ in range(2):  # the same change can be planned and saved anew
        world.run("plan", "--out", tmp_path / "saved").expect(0)
        world.run("apply", "--plan", tmp_path / "saved").expect(0)
        world.run("rollback", "--auto-approve").expect(0)

        world.run("apply", "--plan", tmp_path / "saved").expect(1, "good for one apply")

        assert world.ui.get(KEY)["name"] == "A"


def test_a_saved_plan_that_is_older_than_the_journal_is_refused(world, tmp_path, monkeypatch):
    monkeypatch.setattr("kbc_iac.commands.saved_plans.RUNS_KEPT", 2)
    world.write({"a.yaml": config("A")})
    world.run("plan", "--out", tmp_path / "saved").expect(0)
    for name in "BC":
        world.write({"b.yaml": config(name)})
        world.apply("--only", "config.b")

    world.run("apply", "--plan", tmp_path / "saved").expect(1, "2 or more applies")


def test_only_reports_the_findings_of_what_it_selects(world):
    blocks = [{"name": "B", "codes": [{"name": "C", "file": "b.sql"}]}]
    world.write(
        {
            "a.yaml": config("A", parameters={"x": "${vars.a}"}),
            "b.yaml": config("B", component="keboola.snowflake-transformation", blocks=blocks, oauth=True),
            "b.sql": "SELECT 'never closed",
        }
    )

    def files(*arguments):
        return {found["file"] for found in world.plan(*arguments)["diagnostics"]}

    assert files() == {"a.yaml", "b.yaml", "b.sql"}
    assert (files("--only", "config.a"), files("--only", "config.b")) == ({"a.yaml"}, {"b.yaml", "b.sql"})


@pytest.mark.parametrize("edit", ["indentation", "protect"])
def test_a_plan_saved_by_the_first_release_applies_though_its_digests_lack_these(world, tmp_path, edit):
    world.write(python("commit()") | {"a.yaml": config("A", protect=True)})
    world.apply()
    world.write(python("    save()") if edit == "indentation" else {"a.yaml": config("A")})
    saved = tmp_path / "saved"
    world.run("plan", "--out", saved).expect(0)
    content = json.loads(saved.read_text("utf-8"))
    del content["checksum"], content["last_run"]
    (change,) = content["changes"]
    change |= (
        {"digest": change["digest"].partition("+")[0]} if edit == "indentation" else {"action": "record"}
    )
    saved.write_text(json.dumps(content | {"checksum": digest(content)}), "utf-8")

    world.run("apply", "--plan", saved).expect(0)

    world.assert_settled()
