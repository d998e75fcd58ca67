import pytest

from tests.support.copies import assert_round_trip, files_of, snapshot

CIPHER = "KBC::ProjectSecure::Y2FuYXJ5"
MYSQL, SNOWFLAKE = "keboola.ex-db-mysql", "keboola.snowflake-transformation"


def values(**named):
    return {"values": [{"name": name, "value": value} for name, value in named.items()]}


def declaring(*names, **sets):
    rows = [{"id": row, "name": row, "configuration": body} for row, body in sets.items()]
    return {
        "configuration": {"variables": [{"name": name, "type": "string"} for name in names]},
        "rows": rows,
    }


def flow(*tasks):
    wrappers = [{"id": f"t{n}", "name": "Task", "phase": "p", "task": task} for n, task in enumerate(tasks)]
    return {"phases": [{"id": "p", "name": "Phase"}], "tasks": wrappers}


def job(key, **fields):
    component, config_id = key.split("/")
    return {"type": "job", "mode": "run", "componentId": component, "configId": config_id, **fields}


def blocks(*scripts):
    codes = [{"name": f"Code {number}", "script": script} for number, script in enumerate(scripts, 1)]
    return {"blocks": [{"name": "Block", "codes": codes}]}


LINKED = {
    f"{MYSQL}/1": {"name": "Orders", "rows": [{"id": "11", "name": "Lines"}]},
    "keboola.variables/2": declaring("day", v=values(day="1")),
    "keboola.variables/3": declaring("table"),
    "keboola.shared-code/4": {
        "name": "Library",
        "configuration": {"componentId": SNOWFLAKE},
        "rows": [
            {
                "id": "41",
                "name": "Tidy",
                "configuration": {"variables_id": "3", "code_content": ["SELECT 1;"]},
            }
        ],
    },
    f"{SNOWFLAKE}/5": {
        "name": "Revenue",
        "configuration": {
            "variables_id": "2",
            "variables_values_id": "v",
            "shared_code_id": "4",
            "shared_code_row_ids": ["41"],
            "storage": {"input": {"tables": [{"source": "in.c-keboola-ex-db-mysql-1.lines"}]}},
            "parameters": blocks(["{{ 41 }}"], ['SELECT * FROM "in.c-keboola-ex-db-mysql-1".x;']),
        },
    },
    "keboola.flow/6": {
        "name": "Nightly",
        "configuration": flow(
            job(f"{MYSQL}/1", configRowIds=["11"]), job(f"{SNOWFLAKE}/5", variableValuesId="v")
        ),
    },
    "keboola.scheduler/7": {
        "name": "Morning",
        "configuration": {
            "schedule": {"cronTab": "0 5 * * *", "timezone": "UTC", "state": "enabled"},
            "target": {"componentId": "keboola.flow", "configurationId": "6", "mode": "run"},
        },
    },
    "keboola.wr-sftp/8": {"name": "Upload"},
}


def pulled(world, configs, *arguments):
    world.sandbox.load_snapshot(snapshot(configs))
    world.last = world.run("pull", *arguments).expect(0)
    return {name: text for name, text in files_of(world).items() if not name.startswith("kbc-iac.")}


def test_every_link_becomes_a_reference_and_resolves_in_a_copy(make_world):
    source, target = make_world(), make_world()
    assert_round_trip(source, target, snapshot(LINKED))
    assert list(target.ui.schedules()) == ["7"]
    assert (
        source.read("transformations/revenue/code-2.sql")
        == 'SELECT * FROM "${ref.config.orders.default_bucket}".x;\n'
    )
    assert "shared: config.library.rows.tidy" in source.read("transformations/revenue.yaml")
    assert "run: config.orders, configRowIds: [lines]}" in source.read("flows/nightly.yaml")


def test_only_brings_what_the_selection_needs(world):
    files = pulled(world, LINKED, "--only", "Revenue")
    assert [name for name in files if name.endswith(".yaml")] == [
        "extractors/orders.yaml",
        "shared-code/library.yaml",
        "transformations/revenue.yaml",
    ]
    world.run("pull", "--only", "flow.night*").expect(0, "1 added")
    assert "key: morning" in world.read("flows/nightly.yaml")


def test_a_clash_of_names_adds_the_component_and_then_the_id(world):
    files = pulled(
        world,
        {
            f"{MYSQL}/{number}": {"name": name}
            for number, name in enumerate(["My Source", "my source", "MY/SOURCE"])
        },
    )
    assert set(files) == {f"extractors/my-source{end}.yaml" for end in ("", "-ex-db-mysql", "-ex-db-mysql-2")}
    assert {step.split()[0] for step in world.steps()} == {"adopt"}


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("../../outside", "outside"),
        (".hidden", "hidden"),
        ("orders.test", "orders-test"),
        ("CON", "con-ex-db-mysql"),
        ("(PROD) Žluťoučký kůň: Łódź", "prod-zlutoucky-kun-lodz"),
        ("注文 🙂", "ex-db-mysql"),
        ("word " * 40, "-".join(["word"] * 9)),
        ("Notes", "notes-ex-db-mysql"),
        ("Draft", "draft-ex-db-mysql"),
    ],
)
def test_a_name_gives_a_safe_and_free_file(world, name, file):
    world.settings('exclude = ["Notes.yaml", "draft.yaml"]')
    world.write({"extractors/Notes.yaml": "mine"})
    assert set(pulled(world, {f"{MYSQL}/1": {"name": name}})) == {
        "extractors/Notes.yaml",
        f"extractors/{file}.yaml",
    }


def test_a_folder_that_is_excluded_or_leads_elsewhere_is_not_used(world, tmp_path):
    world.settings('exclude = ["extractors"]')
    (world.directory / "extractors").symlink_to(tmp_path)
    assert list(pulled(world, {f"{MYSQL}/1": {"name": "Orders"}})) == ["configs/orders.yaml"]
    assert list(tmp_path.iterdir()) == []


def test_a_folder_is_copied_and_then_updated(world):
    world.ui.create(f"{MYSQL}/1", name="Orders")
    world.ui.set_metadata(f"{MYSQL}/1", {"KBC.configuration.folderName": "Finance"})
    world.run("pull", "--only", "folder:Finance").expect(0)
    world.apply()
    world.edit("extractors/orders.yaml", "folder: Finance", "folder: Sales")
    world.apply()
    assert world.ui.metadata(f"{MYSQL}/1")["KBC.configuration.folderName"] == "Sales"


def test_what_cannot_be_copied_or_is_someone_elses_is_listed_and_stays_a_raw_target(world):
    left = ["keboola.sandboxes/1", "keboola.mcp-server-tool/2", "keboola.data-apps/3", f"{MYSQL}/4"]
    for key in left:
        world.ui.create(key)
    world.ui.set_metadata(left[3], {"kbc-iac.owner": "finance"})
    files = pulled(world, {"keboola.flow/5": {"name": "F", "configuration": flow(*map(job, left[2:]))}})
    world.last.expect(0, *left, '"finance"')
    assert list(files) == ["flows/f.yaml"]
    assert all(f"run: {key}" in files["flows/f.yaml"] for key in left[2:])
    world.apply()
    world.assert_settled()
    assert set(left) < world.ui.configs().keys()


def test_no_secret_reaches_the_disk(world):
    body = {
        "parameters": {
            "#password": CIPHER,
            "ssh": {"#password": "canary"},
            "copy": CIPHER,
            "#keys": {"a": "canary"},
        },
        "authorization": {"oauth_api": {"id": "9", "credentials": {"#data": CIPHER}}},
    }
    row = {
        "id": "2",
        "name": "EU",
        "configuration": {"parameters": {"#token": CIPHER, "#v": "{{ vault.key }}"}},
    }
    text = pulled(world, {f"{MYSQL}/1": {"name": "Orders", "configuration": body, "rows": [row]}})[
        "extractors/orders.yaml"
    ]
    names = ["ORDERS_PASSWORD", "ORDERS_PASSWORD_2", "ORDERS_EU_TOKEN"]
    assert all(f"${{secret.{name}}}" in text for name in names)
    assert all(part in text for part in ("oauth: true", "{{ vault.key }}", "/configuration/parameters/copy"))
    assert not any(part in text + world.last.text for part in ("KBC::", "canary", "oauth_api"))
    world.last.expect(0, "secret-withheld", *names)
    assert world.steps() == ["adopt config.orders"]


def test_a_webhook_gets_a_warning(world):
    hook = {
        "type": "notification",
        "title": "T",
        "recipients": [{"channel": "webhook", "address": "https://h.example/k"}],
    }
    pulled(world, {"keboola.flow/1": {"configuration": flow(hook)}})
    assert "sensitive" in world.last.err
    assert "h.example" not in world.last.text


AWKWARD = {
    "an id that is a number": (
        {f"{MYSQL}/1": {}, "keboola.flow/2": {"configuration": flow({**job(f"{MYSQL}/1"), "configId": 1})}},
        ("flows/2.yaml", "configId: !!int 1"),
    ),
    "variables with two users": (
        {
            "keboola.variables/1": declaring("a", v=values(a="1")),
            **{
                f"{MYSQL}/{n}": {"configuration": {"variables_id": "1", "variables_values_id": "v"}}
                for n in (2, 3)
            },
        },
        ("extractors/2.yaml", "variables_values_id: ${ref.config.1.rows.v.id}"),
    ),
    "a value that is not text": (
        {
            "keboola.variables/1": declaring("a", v=values(a=1)),
            f"{MYSQL}/2": {"configuration": {"variables_id": "1"}},
        },
        ("variables/1.yaml", "value: 1}\n"),
    ),
    "a secret variable": (
        {
            "keboola.variables/1": declaring("#pin", v=values(**{"#pin": CIPHER})),
            f"{MYSQL}/2": {
                "name": "Bank",
                "configuration": {"variables_id": "1", "variables_values_id": "v"},
            },
        },
        ("extractors/bank.yaml", '"#pin": ${secret.BANK_PIN}'),
    ),
    "a script with CRLF": (
        {f"{SNOWFLAKE}/1": {"configuration": {"parameters": blocks(["SELECT\r\n1;"])}}},
        ("transformations/1.yaml", '- "SELECT\\r\\n1;"'),
    ),
    "a dangling goto that spells a key": (
        {
            "keboola.flow/1": {
                "configuration": {
                    "phases": [{"id": "P1", "name": "Load", "next": [{"id": "x", "goto": "load"}]}],
                    "tasks": [],
                }
            }
        },
        ("flows/1.yaml", "component: keboola.flow"),
    ),
}


@pytest.mark.parametrize(("configs", "expected"), AWKWARD.values(), ids=AWKWARD)
def test_what_a_short_form_would_lose_is_written_out(make_world, configs, expected):
    source = make_world()
    assert_round_trip(source, make_world(), snapshot(configs))
    assert expected[1] in source.read(expected[0])


def test_what_no_file_gives_back_is_reported_and_the_rest_is_pulled(world):
    configs = {f"{MYSQL}/1": {"configuration": {"variables_id": 1.5}}, f"{MYSQL}/2": {"name": "Fine"}}
    world.sandbox.load_snapshot(snapshot(configs))
    world.run("pull").expect(1, "cannot-import", f"{MYSQL}/1")
    assert list(files_of(world)) == ["extractors/fine.yaml", "kbc-iac.pulled", "kbc-iac.toml"]
