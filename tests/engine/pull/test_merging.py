import json
import stat

import pytest
import yaml

from tests.support.copies import files_of

DB = "keboola.ex-db-mysql/db"
REVENUE = "keboola.snowflake-transformation/revenue"
VALUES = "keboola.variables/revenue-variables"
FLOW = "keboola.flow/nightly"
SCHEDULE = "keboola.scheduler/nightly-morning"
DB_FILE, FLOW_FILE = "extractors/db.yaml", "flows/nightly.yaml"
REVENUE_FILE, SQL_FILE = "transformations/revenue.yaml", "transformations/revenue.sql"


def replace(ui, key, old, new):
    text = json.dumps(ui.get(key)["configuration"])
    assert old in text
    ui.update(key, configuration=json.loads(text.replace(old, new)))


def reschedule(ui, old, new):
    replace(ui, SCHEDULE, old, new)
    ui.call("POST", "/schedules", {"configurationId": "nightly-morning"})


def codes(body):
    return body["parameters"]["blocks"][0]["codes"]


def assert_in_step(world):
    """Nothing to change and no drift; and pulling again does nothing."""
    plan = world.plan()
    assert {change["action"] for change in plan["changes"]} <= {"record", "adopt"}
    assert plan["drift"] == []
    assert [found for found in plan["diagnostics"] if found["severity"] == "error"] == []
    world.run("pull").expect(0, "no file changed")


def variables_line(added):
    return {
        "kbc-iac.toml": [
            '- variables = { host = "db.example.com" }  # ours',
            f"+ variables = {{ {added} }}  # ours",
        ]
    }


HOTFIXES = {
    "a value": (
        lambda ui: ui.set_parameters(DB, limit=500),
        {DB_FILE: ["- limit: 10  # keep it small", "+ limit: 500  # keep it small"]},
    ),
    "a name": (
        lambda ui: ui.update(DB, name="Orders"),
        {
            DB_FILE: [
                "- name: Orders database   # as finance calls it",
                "+ name: Orders   # as finance calls it",
            ]
        },
    ),
    "the disabled flag": (
        lambda ui: ui.update(DB, isDisabled=True),
        {DB_FILE: ["+ disabled: true"], FLOW_FILE: ["+ allow: [disabled-target]"]},
    ),
    "a folder": (
        lambda ui: ui.set_metadata(DB, {"KBC.configuration.folderName": "Finance"}),
        {DB_FILE: ["+ folder: Finance"]},
    ),
    "a row's value": (
        lambda ui: ui.set_parameters(DB, "items", table="lines"),
        {
            DB_FILE: [
                "- configuration: {parameters: {table: items}}",
                "+ configuration: {parameters: {table: lines}}",
            ]
        },
    ),
    "a new row": (
        lambda ui: ui.on(
            "POST", DB, "/rows", rowId="77", name="Zákazníci", configuration={"parameters": {"a": "${var.x}"}}
        ),
        {
            DB_FILE: [
                "+ - key: zakaznici",
                '+ id: "77"',
                "+ name: Zákazníci",
                "+ configuration:",
                "+ parameters:",
                "+ a: $${var.x}",
            ]
        },
    ),
    "a removed row": (
        lambda ui: ui.on("DELETE", DB, "/rows/items"),
        {DB_FILE: ["- - key: items", "- name: Items", "- configuration: {parameters: {table: items}}"]},
    ),
    "a whole variable": (
        lambda ui: ui.set_parameters(DB, host="replica.example.com"),
        variables_line('host = "replica.example.com"'),
    ),
    "a default variable": (
        lambda ui: ui.set_parameters(DB, port=3307),
        variables_line('host = "db.example.com", port = 3307'),
    ),
    "a variable in a text": (
        lambda ui: ui.set_parameters(DB, url="https://us.example.com/api"),
        variables_line('host = "db.example.com", region = "us"'),
    ),
    "the text around a variable": (
        lambda ui: ui.set_parameters(DB, url="https://eu.example.com/api/v2"),
        {
            DB_FILE: [
                "- url: https://${var.region}.example.com/api",
                "+ url: https://${var.region}.example.com/api/v2",
            ]
        },
    ),
    "a line of SQL": (
        lambda ui: replace(ui, REVENUE, "amount > 0", "amount > 1"),
        {SQL_FILE: ["- WHERE amount > 0;", "+ WHERE amount > 1;"]},
    ),
    "SQL beside a variable": (
        lambda ui: replace(ui, REVENUE, "shop.orders", "shop.orders o"),
        {SQL_FILE: ["- FROM ${var.schema}.orders", "+ FROM ${var.schema}.orders o"]},
    ),
    "a variable in SQL": (
        lambda ui: replace(ui, REVENUE, "shop.orders", "shop_eu.orders"),
        variables_line('host = "db.example.com", schema = "shop_eu"'),
    ),
    "a new statement": (
        lambda ui: ui.edit(REVENUE, lambda body: codes(body)[0]["script"].append("SELECT 1;")),
        {SQL_FILE: ["+", "+ SELECT 1;"]},
    ),
    "a new code": (
        lambda ui: ui.edit(
            REVENUE, lambda body: codes(body).append({"name": "Tidy up", "script": ["SELECT 2;"]})
        ),
        {
            REVENUE_FILE: ["+ - {name: Tidy up, file: revenue/tidy-up.sql}"],
            "transformations/revenue/tidy-up.sql": ["+ SELECT 2;"],
        },
    ),
    "a value of Keboola's variable": (
        lambda ui: ui.on(
            "PUT", VALUES, "/rows/default", configuration={"values": [{"name": "multiplier", "value": "7"}]}
        ),
        {REVENUE_FILE: ['- values: {multiplier: "42"}', '+ values: {multiplier: "7"}']},
    ),
    "a schedule": (
        lambda ui: reschedule(ui, "15 5", "30 6"),
        {FLOW_FILE: ['- - {key: morning, cron: "15 5 * * *"}', '+ - {key: morning, cron: "30 6 * * *"}']},
    ),
    "a condition": (
        lambda ui: replace(ui, FLOW, '"EQUALS"', '"NOT_EQUALS"'),
        {
            FLOW_FILE: [
                "- - if: phase('extract').status == 'success'",
                '+ - if: phase("extract").status != "success"',
            ]
        },
    ),
    "a retry's implied delay": (
        lambda ui: replace(ui, FLOW, '"maxRetries": 2', '"maxRetries": 2, "delay": 60'),
        {
            FLOW_FILE: [
                "- - {key: orders, run: config.db, configRowIds: [orders], retry: {strategyParams: {maxRetries: 2}}}",
                "+ - {key: orders, run: config.db, configRowIds: [orders], "
                "retry: {strategyParams: {maxRetries: 2, delay: 60}}}",
            ]
        },
    ),
    "a task moved to another phase": (
        lambda ui: ui.edit(FLOW, lambda body: body["tasks"][2].update(phase="extract")),
        {
            FLOW_FILE: [
                '+ - {key: tell, notify: ["${var.email}"], title: Done}',
                '- - {key: tell, notify: ["${var.email}"], title: Done}',
            ]
        },
    ),
    "a deleted schedule": (
        lambda ui: ui.delete(SCHEDULE),
        {FLOW_FILE: ["- schedules:", '- - {key: morning, cron: "15 5 * * *"}']},
    ),
}


@pytest.mark.parametrize(("hotfix", "expected"), HOTFIXES.values(), ids=HOTFIXES)
def test_a_hotfix_becomes_a_small_change(shop, changed_lines, hotfix, expected):
    hotfix(shop.ui)
    shop.server.calls.clear()
    assert changed_lines(shop, "pull") == expected
    assert ("also reaches dev" in shop.last.out) == (list(expected) != ["kbc-iac.toml"])
    assert_in_step(shop)
    assert shop.server.writes == []


def test_a_change_on_each_side_of_one_configuration_both_hold(shop):
    shop.ui.set_parameters(DB, limit=500)
    shop.edit(DB_FILE, "${var.host}", "new.example.com")
    assert shop.steps() == ["update config.db BLOCKED"]
    shop.run("pull").expect(0)
    assert shop.plan()["drift"] == []
    shop.apply()
    assert {"limit": 500, "host": "new.example.com"}.items() <= shop.ui.parameters(DB).items()


def test_edits_to_two_lines_of_one_statement_both_hold(shop):
    replace(shop.ui, REVENUE, "amount > 0", "amount > 1")
    shop.edit(SQL_FILE, "CREATE TABLE", "CREATE VIEW")
    shop.run("pull").expect(0)
    assert "CREATE VIEW" in shop.read(SQL_FILE)
    assert "amount > 1" in shop.read(SQL_FILE)
    assert shop.steps() == ["update config.revenue"]


def test_a_conflict_shows_both_values_and_holds_up_only_its_resource(shop, changed_lines):
    shop.ui.set_parameters(DB, limit=500, timeout=3)
    shop.edit(DB_FILE, "limit: 10", "limit: 20")
    replace(shop.ui, REVENUE, "day < 5", "day < 6")
    assert list(changed_lines(shop, "pull", code=1)) == [SQL_FILE]
    shop.last.expect(1, f"{DB_FILE}:10", "limit is 20 in the files and 500 in Keboola")


def test_a_second_hotfix_to_a_pulled_field_is_no_conflict(shop):
    for limit in (500, 600):
        shop.ui.set_parameters(DB, limit=limit)
        shop.run("pull").expect(0)
    assert "limit: 600" in shop.read(DB_FILE)


def test_line_endings_and_modes_stay(shop):
    for name in (DB_FILE, SQL_FILE, "kbc-iac.toml"):
        path = shop.directory / name
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        path.chmod(0o640)
    before = files_of(shop)
    shop.ui.set_parameters(DB, limit=500, host="h.example.com")
    replace(shop.ui, REVENUE, "day < 5", "day < 6")
    shop.run("pull").expect(0)
    edits = {DB_FILE: ("10", "500"), SQL_FILE: ("< 5", "< 6"), "kbc-iac.toml": ('"db.', '"h.')}
    assert files_of(shop) == before | {name: before[name].replace(*edit) for name, edit in edits.items()}
    assert {stat.S_IMODE((shop.directory / name).stat().st_mode) for name in edits} == {0o640}


@pytest.mark.parametrize(("file", "old"), [(DB_FILE, "table: items"), (REVENUE_FILE, "destination: orders")])
def test_a_variable_with_another_use_is_left_to_the_user(files, changed_lines, file, old):
    files.edit(file, old, old.split()[0] + ' "${var.host}"')
    files.apply()
    files.ui.set_parameters(DB, host="replica.example.com")
    assert changed_lines(files, "pull", code=1) == {}
    files.last.expect(1, "${var.host}", 'host is "db.example.com" in the files and "replica.example.com"')


def test_a_sensitive_value_is_never_shown_or_written_to_a_shared_file(files, changed_lines):
    files.edit("kbc-iac.toml", "format = 1", 'format = 1\nsensitive = ["email"]')
    files.environ["KBC_VAR_email"] = "https://hooks.example.com/canary-1"
    files.apply()
    files.ui.edit(FLOW, lambda body: body["tasks"].append({**body["tasks"][2], "id": "again"}))
    assert "canary" not in str(changed_lines(files, "pull")) + files.last.text
    files.apply()
    replace(files.ui, FLOW, "canary-1", "canary-2")
    assert changed_lines(files, "pull", code=1) == {}
    assert "KBC_VAR_email" in files.last.text
    assert "canary" not in files.last.text


def test_a_replaced_cipher_is_accepted_and_a_new_secret_gets_a_name(shop, changed_lines):
    ciphers = {key: shop.ui.encrypt(key, "keboola.ex-db-mysql") for key in ("#password", "#key")}
    shop.ui.set_parameters(DB, **ciphers)
    changed = changed_lines(shop, "pull")
    assert changed[DB_FILE] == ['+ "#key": ${secret.DB_KEY}']
    assert "accepted_ciphers = { DB_PASSWORD = [" in changed["kbc-iac.toml"][0]
    assert "KBC::" not in str(files_of(shop))
    assert_in_step(shop)
    shop.edit(DB_FILE, "limit: 10", "limit: 20")
    shop.apply()
    assert ciphers.items() <= shop.ui.parameters(DB).items()


def test_what_is_unmanaged_stays_a_raw_id_until_it_is_asked_for(shop, changed_lines):
    shop.ui.create("keboola.wr-sftp/9", name="Upload")
    task = {"type": "job", "mode": "run", "componentId": "keboola.wr-sftp", "configId": "9"}
    shop.ui.edit(
        FLOW,
        lambda body: body["tasks"].append({"id": "8", "name": "Send", "phase": "build", "task": task}),
    )
    body = shop.ui.get(SCHEDULE)["configuration"]
    shop.ui.create("keboola.scheduler/5", name="Evening", configuration=body)
    shop.ui.call("POST", "/schedules", {"configurationId": "5"})
    assert changed_lines(shop, "pull") == {
        FLOW_FILE: ['+ - {key: send, id: "8", name: Send, run: keboola.wr-sftp/9}']
    }
    assert "2 more in Keboola" in shop.last.out
    changed = changed_lines(shop, "pull", "--new")
    assert changed[FLOW_FILE] == [
        '- - {key: send, id: "8", name: Send, run: keboola.wr-sftp/9}',
        '+ - {key: send, id: "8", name: Send, run: config.upload}',
        '+ - {key: evening, id: "5", name: Evening, cron: 15 5 * * *}',
    ]
    assert list(changed) == [FLOW_FILE, "kbc-iac.pulled", "writers/upload.yaml"]
    assert_in_step(shop)


def test_an_environments_own_ids_and_switched_off_schedules_stay_out_of_shared_files(files, changed_lines):
    files.edit("kbc-iac.toml", "# ours", '\nschedules = "off"\nids = { "config.db" = "918" }')
    files.apply()
    reschedule(files.ui, "15 5", "30 6")
    table = {"source": "in.c-keboola-ex-db-mysql-918.items", "destination": "items"}
    files.ui.edit(REVENUE, lambda body: body["storage"]["input"]["tables"].append(table))
    changed = str(changed_lines(files, "pull"))
    assert "${ref.config.db.default_bucket}.items" in changed
    assert "918" not in changed
    assert "enabled" not in changed
    assert_in_step(files)
    reschedule(files.ui, "disabled", "enabled")
    assert changed_lines(files, "pull", code=1) == {}
    assert 'schedules = "off"' in files.last.text


def test_what_was_deleted_outside_leaves_the_files_with_its_code(shop):
    for key in (FLOW, SCHEDULE, REVENUE, VALUES):
        shop.ui.delete(key)
    shop.run("pull").expect(0, "3 removed")
    assert list(files_of(shop)) == [DB_FILE, "kbc-iac.toml"]
    assert_in_step(shop)


def test_a_deleted_configuration_stays_while_it_is_used_or_edited(shop, changed_lines):
    shop.ui.delete(REVENUE)
    assert changed_lines(shop, "pull", code=1) == {}
    assert "flow.nightly refers to it" in shop.last.text
    shop.ui.delete(FLOW)
    shop.edit(FLOW_FILE, "Done", "Finished")
    assert changed_lines(shop, "pull", code=1) == {}
    assert "its file differs" in shop.last.text


def test_variables_that_were_only_unlinked_are_not_called_deleted(shop):
    links = "  variables_id: ${ref.config.revenue.variables.id}\n  variables_values_id: default\n"
    shop.edit(DB_FILE, "  parameters:", f"{links}  parameters:")
    shop.apply()
    shop.ui.edit(REVENUE, lambda body: [body.pop(key) for key in ("variables_id", "variables_values_id")])

    shop.run("pull").expect(1, "config.revenue.variables is still in Keboola")


def test_a_deleted_row_that_a_flow_selects_is_left_to_the_user(shop, changed_lines):
    shop.edit(DB_FILE, "- key: orders", "- key: orders\n    id: '5'")
    shop.apply("--allow-deletes", 1)
    shop.ui.on("DELETE", DB, "/rows/5")
    assert changed_lines(shop, "pull", code=1) == {}
    assert "flow.nightly depends on" in shop.last.text


def test_a_removed_file_stays_removed_unless_it_is_named(shop, changed_lines):
    shop.write({FLOW_FILE: None})
    assert changed_lines(shop, "pull", "--new") == {}
    shop.ui.update(FLOW, description="Still needed")
    assert changed_lines(shop, "pull", code=1) == {}
    shop.last.expect(1, f"pull --env prod --only {FLOW}")
    assert list(changed_lines(shop, "pull", "--only", FLOW)) == [FLOW_FILE]
    assert_in_step(shop)


def test_an_empty_clone_gets_its_keys_and_secret_names_back(shop):
    shop.write(dict.fromkeys([DB_FILE, FLOW_FILE, REVENUE_FILE, SQL_FILE]))
    shop.run("pull").expect(0)
    assert "${secret.DB_PASSWORD}" in shop.read(DB_FILE)
    shop.assert_settled()


def test_ignored_values_and_raw_forms_stay_as_they_are_written(world, changed_lines):
    script = (
        "configuration: {parameters: {since: old, blocks: [{name: B, codes: [{name: C, script: [x = 1]}]}]}}"
    )
    head = "kind: config\ncomponent: keboola.python-transformation-v2\nname: T\nignore: [/parameters/since]\n"
    world.write({"t.yaml": f"{head}{script}\n"})
    world.apply()
    replace(world.ui, "keboola.python-transformation-v2/t", "x = 1", "x = 2")
    world.ui.set_parameters("keboola.python-transformation-v2/t", since="new")
    assert changed_lines(world, "pull") == {"t.yaml": [f"- {script}", f"+ {script.replace('1', '2')}"]}


def test_an_included_file_takes_its_change(world, changed_lines):
    app = "kds-team.app-custom-python/1"
    world.ui.create(app, name="Job", configuration={"parameters": {"code": "import os\nprint(1)"}})
    world.run("pull").expect(0)
    world.apply()
    world.ui.set_parameters(app, code="import os\nprint(2)")
    assert changed_lines(world, "pull") == {"apps/job/code.py": ["- print(1)", "+ print(2)"]}


def test_rows_for_other_environments_stay_and_a_repeated_one_gets_its_own_override(files, changed_lines):
    rows = (
        "  - {key: trial, environments: [dev]}\n  - {for_each: [a, b], name: '${each.key}'}\n  - key: items"
    )
    files.edit(DB_FILE, "  - key: items", rows)
    files.apply()
    files.ui.on("PUT", DB, "/rows/items", name="Lines")
    assert changed_lines(files, "pull") == {DB_FILE: ["- name: Items", "+ name: Lines"]}
    files.ui.on("PUT", DB, "/rows/a", name="First")
    files.run("pull").expect(0)
    assert yaml.safe_load(files.read(DB_FILE))["rows"][-2]["copies"] == {"a": {"name": "First"}}


def test_a_change_that_would_break_another_environment_is_left_to_the_user(files, changed_lines):
    files.write({"x.yaml": "kind: config\ncomponent: keboola.wr-sftp\nname: X\nenvironments: [prod]\n"})
    files.apply()
    files.ui.set_parameters(DB, source="in.c-keboola-wr-sftp-x.files")
    assert changed_lines(files, "pull", code=1) == {}
    assert 'does not exist in the environment "dev"' in files.last.text


def test_code_that_no_file_can_hold_does_not_lose_its_variables(shop, changed_lines):
    replace(shop.ui, REVENUE, "\\nWHERE", "\\r\\nWHERE")
    assert changed_lines(shop, "pull", code=1) == {}
    assert "would lose ${var.schema}" in shop.last.text


def test_a_change_in_a_branch_is_pulled_only_from_there(shop, changed_lines):
    shop.apply("--branch", "try", "--create-branch")
    row = (
        f"/v2/storage/branch/{shop.ui.branch_id('try')}/components/keboola.ex-db-mysql/configs/db/rows/items"
    )
    shop.ui.call("PUT", row, {"name": "Lines"})
    assert changed_lines(shop, "pull") == {}
    assert changed_lines(shop, "pull", "--branch", "try") == {DB_FILE: ["- name: Items", "+ name: Lines"]}
    assert shop.steps() == ["update config.db"]
