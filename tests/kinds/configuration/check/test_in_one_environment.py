"""Findings that need the live project."""

import shutil

import pytest

from tests.support.copies import files_of, snapshot
from tests.support.files import EXTRACTOR, config, flow, row
from tests.support.server import refusal

SNOWFLAKE = "keboola.snowflake-transformation"
GENERIC = "ex-generic-v2"
ORDERS = "in.c-keboola-ex-db-mysql-db.orders"
REVENUE = "out.c-shop.revenue"


def found(world, *arguments):
    return [(one["code"], one["message"]) for one in world.plan(*arguments)["diagnostics"]]


def codes(world, *arguments):
    return [code for code, _ in found(world, *arguments)]


def transformation(reads=(), writes=(), **fields):
    storage = {
        "input": {"tables": [{"source": table, "destination": "t"} for table in reads]},
        "output": {"tables": [{"source": "t", "destination": table} for table in writes]},
    }
    return config("T", component=SNOWFLAKE, **fields) | {"configuration": {"storage": storage}}


@pytest.fixture
def pipeline(world):
    world.ui.create_tables(ORDERS, REVENUE, "in.c-raw.items")
    world.write(
        {
            "db.yaml": config("DB", rows=["orders", "unused", row("items", outputTable="in.c-raw.items")]),
            "revenue.yaml": transformation(["in.c-raw.items"], [REVENUE, "out.c-shop.unused"]),
            "report.yaml": transformation([REVENUE]),
            "refresh.yaml": flow("Refresh", "config.report", triggers=[{"tables": [ORDERS]}]),
        }
    )
    world.apply()
    return world


def test_a_table_that_loses_its_writer_names_what_uses_it(pipeline):
    items = row("items", outputTable="in.c-raw.items")
    no_orders = f"config.db stops writing {ORDERS}, so no new data reaches the trigger of flow.refresh"
    no_items = "config.db stops writing in.c-raw.items, so no new data reaches config.revenue"
    no_revenue = f"config.revenue stops writing {REVENUE}, so no new data reaches config.report"
    applied = files_of(pipeline)
    for edit, messages in [
        ({"db.yaml": None}, [no_orders, no_items]),
        ({"db.yaml": config("DB", rows=["unused", items])}, [no_orders]),
        ({"db.yaml": config("DB", rows=["orders", items | {"disabled": True}])}, [no_items]),
        ({"db.yaml": config("DB", rows=["orders", items])}, []),
        ({"revenue.yaml": None}, [no_revenue]),
        ({"revenue.yaml": transformation(writes=["out.c-shop.renamed"])}, [no_revenue]),
        ({"revenue.yaml": transformation(allow=["table-loses-writer"])}, []),
        ({"revenue.yaml": transformation(writes=[REVENUE])}, []),
        ({"revenue.yaml": None, "report.yaml": transformation()}, []),
        ({"revenue.yaml": None, "report.yaml": transformation([REVENUE], [REVENUE])}, []),
    ]:
        pipeline.write(applied)
        pipeline.write(edit)
        findings = found(pipeline)
        assert [message for code, message in findings if code == "table-loses-writer"] == messages, edit
        assert {code for code, _ in findings} <= {"table-loses-writer", "orphaned-table"}


def test_users_that_no_file_defines_count_and_a_change_outside_the_plan_does_not(pipeline):
    pipeline.ui.create("x/theirs")
    pipeline.ui.add_trigger("x/theirs", REVENUE)
    pipeline.write({"revenue.yaml": None, "report.yaml": transformation()})

    pipeline.run("plan").expect(0, 'the trigger of x/theirs ("theirs", not managed here)')
    assert codes(pipeline, "--only", "config.report") == []


def test_a_component_that_the_stack_lacks_stops_the_apply_before_any_write(world):
    world.sandbox.add_component({"id": EXTRACTOR})
    world.write({"a.yaml": config("A"), "b.yaml": config("B", component="keboola.ex-db-mysq")})

    world.run("apply", "--auto-approve").expect(1, "b.yaml:3", "unknown-component", f'mean "{EXTRACTOR}"')
    assert world.server.writes == []

    world.write({"b.yaml": config("B", component="keboola.ex-db-mssql")})  # the sandbox takes any other
    assert codes(world) == []


@pytest.mark.parametrize(
    ("status", "catalog", "expected"),
    [
        (404, [], ["warning unknown-component"]),
        (404, [EXTRACTOR], []),
        (403, [EXTRACTOR], ["note components-not-checked"]),
        (400, ["acme.other"], ["note components-not-checked", "warning unknown-component"]),
    ],
)
def test_one_reply_about_a_component_blocks_nothing(world, monkeypatch, status, catalog, expected):
    monkeypatch.setattr("kbc_iac.sandbox.component_catalog.COMMON_COMPONENTS", {})  # only `catalog` is listed
    for component in catalog:
        world.sandbox.add_component({"id": component})
    world.write({"a.yaml": config("A")})
    world.server.on(lambda call: call.path.endswith(EXTRACTOR), lambda _: refusal(status), 99)

    assert [f"{one['severity']} {one['code']}" for one in world.plan()["diagnostics"]] == expected


@pytest.mark.parametrize("files", [1, 201], ids=["small", "large"])
def test_the_first_configuration_of_a_component_is_held_to_its_schema(world, files):
    schema = {"properties": {"port": {"type": "integer"}}}
    world.sandbox.add_component({"id": EXTRACTOR, "configurationSchema": schema})
    world.write({f"c{number}.yaml": config("C") for number in range(files)})
    world.write({"c0.yaml": config("C", parameters={"port": "x"})})

    assert codes(world) == ["schema-mismatch"]
    assert len([call for call in world.server.calls if call.path.endswith(EXTRACTOR)]) == 1


def test_a_new_library_needs_the_id_that_the_ui_looks_for(world):
    library = config("L", component="keboola.shared-code") | {"configuration": {"componentId": SNOWFLAKE}}
    for good in ("shared-codes.snowflake-transformation", "123"):
        world.write({"library.yaml": library | {"id": good}})
        assert codes(world) == []

    world.write({"library.yaml": library})
    world.apply().expect(0, "shared-code-id", "write `id: shared-codes.snowflake-transformation`")
    assert codes(world) == []


def test_what_starts_an_unauthorised_configuration_is_named(world):
    world.ui.create_tables(REVENUE)
    schedules = [{"key": "on", "cron": "0 5 * * *"}, {"key": "off", "cron": "0 6 * * *", "enabled": False}]
    skipped = {"key": "skipped", "run": "config.ads", "enabled": False}
    world.write(
        {
            "ads.yaml": config("Ads", oauth=True),
            "db.yaml": config("DB"),
            "inner.yaml": flow("Inner", "config.ads", triggers=[{"tables": [REVENUE]}]),
            "outer.yaml": flow("Outer", "flow.inner", schedules=schedules),
            "other.yaml": flow("Other", "config.db", skipped, schedules=schedules),
        }
    )
    starters = [text.partition(" starts")[0] for code, text in found(world) if code == "starts-unauthorised"]
    assert starters == ["the trigger of flow.inner", "flow.outer.schedules.on"]

    world.apply()
    authorised = {"parameters": {}, "authorization": {"oauth_api": {"id": "1"}}}
    world.ui.update(f"{EXTRACTOR}/ads", configuration=authorised)
    assert codes(world) == []


def call(function, *arguments):
    return {"function": function, "args": list(arguments)}


def test_references_and_calls_under_a_secret_key_are_copied(make_world):
    source, target = make_world(), make_world()
    login = call("base64_encode", call("concat", {"attr": "user"}, ":", {"attr": "#__password"}))
    parameters = {
        "user": "etl",
        "#token": {"attr": "#__password"},
        "#header": call("concat", "Basic ", login),
        "#signature": call("hash_hmac", "sha256", call("date", "Y-m-d"), {"attr": "#__password"}),
    }
    source.sandbox.load_snapshot(snapshot({f"{GENERIC}/1": {"configuration": {"parameters": parameters}}}))

    assert source.run("pull").expect(0).err == ""
    assert "allow" not in "".join(files_of(source).values())
    copy_files(source, target)
    assert codes(target) == []
    target.apply()
    assert target.ui.parameters(f"{GENERIC}/1") == parameters


def copy_files(source, target):
    shutil.copytree(source.directory, target.directory, dirs_exist_ok=True)
    target.settings()


@pytest.mark.parametrize(
    "secret",
    [
        call("base64_encode", "etl:canary"),
        call("concat", "Bearer ", {"attr": "#a"}, {"value": "canary"}),
        call("canary"),
        {"attr": "canary"},
        ["canary"],
        [{"id": "canary"}],
        [{"id": "canary-1"}, {"id": "canary-2"}],
    ],
)
def test_plaintext_in_a_structure_stays_behind_and_another_project_is_refused(make_world, secret):
    source, target = make_world(), make_world()
    source.ui.create(f"{GENERIC}/1", configuration={"parameters": {"#token": secret}})

    pulled = source.run("pull").expect(0, "secret-withheld")

    assert "canary" not in pulled.text + "".join(files_of(source).values())
    assert codes(source) == []
    source.apply()
    assert source.ui.parameters(f"{GENERIC}/1") == {"#token": secret}
    copy_files(source, target)
    target.run("apply", "--auto-approve").expect(1, "secret-left-out", "/configuration/parameters/#token/")
    assert target.server.writes == []
    (file,) = (name for name in files_of(target) if name.endswith(".yaml"))
    target.write({file: target.read(file) + "allow: [secret-left-out]\n"})
    target.apply()
    assert set(codes(target)) == {"blank-secret"}
    target.ui.set_parameters(f"{GENERIC}/1", **{"#token": secret})
    assert codes(target) == []


def test_a_cipher_that_pull_left_out_is_named_where_the_blank_would_be_written(make_world):
    source, target = make_world(), make_world()
    source.ui.create(f"{GENERIC}/1", configuration={"parameters": {"key": source.ui.encrypt("x", GENERIC)}})
    source.run("pull").expect(0, "secret-withheld")
    copy_files(source, target)

    assert (codes(source), codes(target)) == ([], ["blank-secret"])
