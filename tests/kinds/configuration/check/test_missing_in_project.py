"""Will it run in this environment?"""

import pytest

from tests.support.files import EXTRACTOR, config
from tests.support.server import refusal

WRITER = "keboola.wr-db-mysql"


def reader(*tables, **fields):
    inputs = [{"source": table, "destination": "t"} for table in tables]
    return config("Reader", component=WRITER, **fields) | {
        "configuration": {"storage": {"input": {"tables": inputs}}}
    }


def codes(world):
    return [found["code"] for found in world.run("plan", "--format", "json").expect(0).json["diagnostics"]]


def test_an_input_table_must_exist_or_be_produced(world):
    world.ui.create_tables("in.c-raw.orders")
    world.ui.create(
        "x/theirs", configuration={"storage": {"output": {"tables": [{"destination": "out.c-made.t"}]}}}
    )
    fine = ["in.c-raw.orders", "out.c-made.t", "${ref.config.source.default_bucket}.any"]
    world.write({"source.yaml": config("Source"), "reader.yaml": reader(*fine)})
    assert codes(world) == []

    world.write({"reader.yaml": reader("in.c-raw.ordres")})
    world.run("plan").expect(0, "missing-table", "reader.yaml:", 'did you mean "in.c-raw.orders"')

    world.write({"reader.yaml": reader("in.c-raw.ordres", allow=["missing-table"])})
    assert codes(world) == []


def test_a_vault_key_must_exist(world):
    world.write({"a.yaml": config("A", parameters={"#password": "{{ vault.db }}"})})
    assert codes(world) == ["missing-vault-key"]

    world.ui.call("POST", "/variables", {"key": "db", "value": "canary", "flags": [], "attributes": {}})

    assert codes(world) == []


def test_a_cipher_that_the_project_has_never_held_is_suspect(world):
    cipher = world.ui.encrypt("x", EXTRACTOR)
    world.write({"a.yaml": config("A", parameters={"#password": cipher})})
    assert codes(world) == ["copied-cipher"]

    world.ui.create(f"{EXTRACTOR}/theirs", configuration={"parameters": {"#password": cipher}})

    assert codes(world) == []


def test_oauth_is_named_until_it_is_authorised(world):
    world.write({"a.yaml": config("A", oauth=True)})
    world.apply()
    assert codes(world) == ["not-authorised"]

    world.ui.update(
        f"{EXTRACTOR}/a", configuration={"parameters": {}, "authorization": {"oauth_api": {"id": "1"}}}
    )

    assert codes(world) == []


@pytest.mark.parametrize("status", [403, 404, 500])
def test_a_service_that_refuses_gives_a_note(world, status):
    world.write(
        {"reader.yaml": reader("in.c-raw.t"), "a.yaml": config("A", parameters={"x": "{{ vault.db }}"})}
    )
    world.server.on(
        lambda call: call.path.endswith("/tables") or "/scoped/" in call.path, lambda _: refusal(status), 99
    )

    assert codes(world) == ["tables-not-checked", "vault-not-checked"]


def test_a_plan_takes_the_same_few_requests_at_any_size(world):
    counts = []
    for size in (1, 30):
        world.write({f"r{number}.yaml": reader(f"in.c-raw.t{number}") for number in range(size)})
        world.apply()
        world.server.calls.clear()
        world.run("plan")
        counts.append(len(world.server.calls))

    assert counts == [11, 11]


def test_a_configuration_that_is_being_deleted_produces_nothing(world):
    table = "in.c-keboola-ex-db-mysql-source.orders"
    world.write({"source.yaml": config("Source"), "reader.yaml": reader(table)})
    world.apply()
    world.write({"source.yaml": None})

    assert "missing-table" in world.run("plan").text


def test_a_create_beside_an_unmanaged_namesake_gets_a_warning(world):
    world.ui.create(f"{EXTRACTOR}/7", name="Orders", configuration={"parameters": {}})
    world.ui.create(f"{WRITER}/8", name="Items")
    world.write({"orders.yaml": config("Orders"), "items.yaml": config("Items")})
    assert codes(world) == ["unmanaged-namesake"]

    world.run("plan").expect(
        0, f"config.orders is new here, but has the same name as the unmanaged {EXTRACTOR}/7"
    )
    world.run("pull").expect(0)
    assert codes(world) == []
