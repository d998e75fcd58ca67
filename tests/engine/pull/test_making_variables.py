"""`pull --as-variables`: dev was imported first, and prod has twins that differ."""

import re
import tomllib

import pytest

from kbc_iac.sandbox import PROJECT_ID
from tests.support.copies import files_of
from tests.support.files import EXTRACTOR, config, flow, row

HOSTS = {"dev": "db.dev.example.com", "prod": "db.example.com"}


@pytest.fixture
def pair(make_world):
    """Takes the files, which serve dev and prod, and the files from which someone else has built prod."""

    def make(files, in_prod, top=""):
        world = make_world()
        world.write(in_prod)
        world.environ["KBC_SECRET_PASSWORD"] = "hunter2"
        world.apply()
        for name, file in in_prod.items():
            world.run("forget", f"{file['kind']}.{name.removesuffix('.yaml')}", "--auto-approve").expect(0)
        dev = f'[environments.dev]\nurl = "{make_world().url}"\nproject_id = {PROJECT_ID}\ntoken_env = "DEV"'
        world.settings(f'default_environment = "prod"\n{top}\n{dev}', owner="ours")
        world.environ["DEV"] = world.environ["KBC_STORAGE_API_TOKEN"]
        world.write(dict.fromkeys(in_prod))
        world.write(files)
        return world

    return make


def variables(world):
    settings = tomllib.loads(world.read("kbc-iac.toml"))
    return settings.get("variables", {}), settings["environments"]["prod"].get("variables", {})


def pull_and_check(world, *flags):
    """Pulls, and checks that dev gets what it would have got before."""
    dev = world.plan("--env", "dev")["digest"]
    pulled = world.run("pull", "--as-variables", *flags).expect(0)
    assert world.plan("--env", "dev")["digest"] == dev
    return pulled


def assert_only_adopts(world):
    assert {step.split()[0] for step in world.steps()} == {"adopt"}
    world.run("pull", "--as-variables").expect(0, "no file changed")


def shop(environment):
    is_prod, db = environment == "prod", {"host": HOSTS[environment], "#password": "${secret.PASSWORD}"}
    limit = 500 if is_prod else 10
    rows = [row("items", maxRows=limit, incremental=is_prod), row("same", maxRows=10)]
    schedules = [{"key": "daily", "cron": f"0 {5 + is_prod} * * *"}]
    tell = {"key": "tell", "notify": [f"{environment}@example.com"], "title": "Done"}
    return {
        "orders.yaml": config("Orders", rows, parameters={"db": db, "limit": limit}),
        "users.yaml": config(
            "Users", parameters={"db": db, "limit": limit, "note": f"$${{var.x}} é {limit}"}
        ),
        "nightly.yaml": flow("Nightly", "config.orders", tell, schedules=schedules),
    }


def test_single_values_become_variables_and_only_a_host_is_shared(pair):
    world = pair(shop("dev"), shop("prod"))
    world.run("pull").expect(0, "Different in prod", "--as-variables")

    pulled = pull_and_check(world)

    elsewhere, in_prod = variables(world)
    assert {name: (elsewhere[name], in_prod[name]) for name in elsewhere} == {
        "db_host": (HOSTS["dev"], HOSTS["prod"]),
        "orders_limit": (10, 500),
        "orders_items_max_rows": (10, 500),
        "orders_items_incremental": (False, True),
        "users_limit": (10, 500),
        "users_note": ("${var.x} é 10", "${var.x} é 500"),
        "nightly_daily_cron": ("0 5 * * *", "0 6 * * *"),
        "nightly_tell_notify": ("dev@example.com", "prod@example.com"),
    }
    assert 'db_host is "db.example.com", and "db.dev.example.com" elsewhere' in pulled.out
    assert "Different in" not in pulled.out
    assert_only_adopts(world)


def test_a_third_project_gets_values_for_the_variables_that_are_there(pair):
    world = pair(shop("dev"), shop("prod"))
    pull_and_check(world)
    settings = world.read("kbc-iac.toml")
    world.write(
        {
            "kbc-iac.toml": re.sub(r"\[environments.prod.variables\][^[]*", "", settings),
            "kbc-iac.pulled": None,
        }
    )
    pull_and_check(world).expect(0, "0 added, 1 changed")
    assert tomllib.loads(world.read("kbc-iac.toml")) == tomllib.loads(settings)


def db(**parameters):
    return {"db.yaml": config("Db", parameters=parameters)}


def test_the_rest_is_listed_and_stays_blocked_until_an_override_takes_it(pair):
    world = pair(db(limit=1, empty=None), db(limit=2, empty="x", extra=1))

    pull_and_check(world).expect(
        0, "cannot be variables", "--as-override", "parameters.extra", "parameters.empty"
    )
    assert (variables(world)[1], world.steps()) == ({"db_limit": 2}, ["update config.db BLOCKED"])

    pull_and_check(world, "--as-override")
    assert_only_adopts(world)


def test_with_as_override_one_pull_takes_all_and_keeps_the_comments(pair):
    text = f"kind: config\ncomponent: {EXTRACTOR}\nname: Db  # ours\nconfiguration: {{parameters: {{limit: 1}}}}\n"
    world = pair({"db.yaml": text}, db(limit=2, extra=1))
    pull_and_check(world, "--as-override")
    written, override = world.read("db.yaml").split("overrides:")
    assert written == text.replace(": 1", ': "${var.db_limit}"')
    assert override.split()[-2:] == ["extra:", "1"]
    assert_only_adopts(world)


def test_a_variable_that_is_there_gets_a_value_unless_another_use_would_change(pair):
    top = "[variables]\nregion = 'eu'\nport = 1\nsize = 5\n"
    in_files = db(
        url="https://${var.region}.example.com", port="${var.port}", a="${var.size}", b="${var.size}"
    )
    world = pair(in_files, db(url="https://us.example.com", port=2, a=6, b=5), top)
    written = world.read("db.yaml")

    pull_and_check(world).expect(0, 'region is "us", and was "eu"', "parameters.a is 5 in the files and 6")

    assert (variables(world)[1], world.read("db.yaml")) == ({"region": "us", "port": 2}, written)


@pytest.mark.parametrize(
    "top", ["variables.db_limit = 0", "variables = { DB_LIMIT = 0 }", "[variables.db-limit]"]
)
def test_a_name_is_unused(pair, top):
    world = pair(db(limit=1), db(limit=2), top)
    world.environ["KBC_VAR_db_limit_2"] = "7"
    pull_and_check(world)
    assert variables(world)[1] == {"db_limit_3": 2}
    assert_only_adopts(world)


def test_nothing_secret_is_written(pair):
    def files(key, environment, copy):
        told = [{"event": "job-failed", "to": f"https://hooks.example.com/{environment}-hook"}]
        parameters = {
            "account": key,
            "copy": copy,
            "url": f"https://me:{environment}-pw@example.com",
            "n": environment,
        }
        parameters |= {"api_token": f"{environment}-token-1"}
        allow = ["secret-lookalike"]
        return {"db.yaml": config("Db", parameters=parameters, notifications=told, allow=allow)}

    top = "sensitive = ['account']\nvariables.account = 'dummy-account'"
    world = pair(files("${var.account}", "dev", "none"), files("prod-account", "prod", "prod-account"), top)
    pull_and_check(world).expect(0, "cannot be variables")
    assert variables(world)[1] == {"db_n": "prod"}
    assert "prod-" not in str(files_of(world))


def test_included_settings_get_their_own_values(pair):
    world = pair(db(limit=1), db(limit=2), "include = ['prod.toml']")
    main, header, prod = world.read("kbc-iac.toml").partition("[environments.prod]")
    world.write({"kbc-iac.toml": main, "prod.toml": header + prod})
    pull_and_check(world)
    assert tomllib.loads(world.read("kbc-iac.toml"))["variables"] == {"db_limit": 1}
    assert "[environments.prod.variables]\ndb_limit = 2\n" in world.read("prod.toml")


def test_a_hotfix_becomes_a_variable_and_what_cannot_is_an_error(pair):
    world = pair(db(limit=1, size=1), db(limit=1, size=1))
    world.apply()
    world.edit("db.yaml", '"size": 1', '"size": 3')
    world.ui.set_parameters(f"{EXTRACTOR}/db", limit=2)
    pull_and_check(world)
    assert (variables(world)[1], world.steps()) == ({"db_limit": 2}, ["update config.db"])

    world.ui.set_parameters(f"{EXTRACTOR}/db", extra=1)
    before = files_of(world)
    world.run("pull", "--as-variables").expect(1, "cannot be a variable", "--as-override")
    assert files_of(world) == before


def test_the_vault_and_a_bucket_get_variables_too(make_world):
    world, dev = make_world(), make_world()
    files = {
        "settings.yaml": "kind: vault\nvariables: {region: us}\n",
        "raw.yaml": "kind: bucket\nid: in.c-raw\ndescription: Live\n",
    }
    world.write(files)
    world.apply()
    dev.write(files)
    for address in (change["address"] for change in dev.plan()["changes"]):
        world.run("forget", address, "--auto-approve").expect(0)
    world.settings(
        f'default_environment = "prod"\n[environments.dev]\nurl = "{dev.url}"\nproject_id = {PROJECT_ID}',
        owner="ours",
    )
    world.edit("settings.yaml", "us", "eu")
    world.edit("raw.yaml", "Live", "Test")
    pull_and_check(world)
    assert variables(world)[1] == {"raw_description": "Live", "settings_region": "us"}
    assert_only_adopts(world)
