"""Bad input gets a file, a line and a way out, and a module reaches nothing but its folder and its inputs."""

import pytest

from tests.support.files import config, flow
from tests.support.modules import MYSQL, instance, mistakes, module

ORIGIN = {"kbc-iac.origin.toml": "format = 1"}


@pytest.fixture
def world(world):
    world.write(MYSQL)
    return world


@pytest.mark.parametrize(
    ("rest", "found", "words"),
    [
        ("inputs: {}", "missing-input shop.yaml:3", "as text: The replica"),
        ("", "missing-input shop.yaml:1", '"host" has no value'),
        ("inputs:\n  hots: h", "unknown-input shop.yaml:4", 'did you mean "host"?'),
        ("inputs:\n  host: h\n  colour: 1", "unknown-input shop.yaml:5", "its inputs are host, port"),
        ("inputs:\n  host: h\n  port: many", "invalid-input shop.yaml:5", "must be a number, and it is text"),
        ("inputs:\n  host: h\n  port: true", "invalid-input shop.yaml:5", "it is true or false"),
        ("inputs:\n  host: h\n  tables: a", "invalid-input shop.yaml:5", "must be a list"),
        ("inputs:\n  host:", "invalid-input shop.yaml:4", "it has no value"),
        ("inputs:\n  host: ${secret.A}", "invalid-input shop.yaml:4", "it is a secret"),
        ("inputs:\n  host: h\n  password: hunter2", "plaintext-secret shop.yaml:5", "${secret.NAME}"),
        ("inputs:\n  host: h\n  password: $${secret.A}", "plaintext-secret shop.yaml:5", "plain text"),
        ("inputs:\n  host: ${var.no}", "unknown-variable shop.yaml:4", '"no" has no value'),
        ("inputs:\n  host: ${ref.config.no.id}", "unknown-address shop.yaml:4", "config.no"),
        ("inputs:\n  host: ${ref.module.no.id}", "unknown-address shop.yaml:4", "module.no"),
        (
            "inputs:\n  host: ${ref.module.shop.bucket}",
            "module-cycle shop.yaml:4",
            "module.shop -> module.shop",
        ),
        ("inputs: [host]", "invalid-value shop.yaml:3", "mapping"),
        ("inputs: {host: h}\nkey: a.b", "invalid-value shop.yaml:4", "cannot be a key"),
        ("inputs: {host: h}\nresource: {}", "unknown-key shop.yaml:4", 'did you mean "resources"?'),
        ("inputs: {host: h}\nresources: [a]", "invalid-value shop.yaml:4", "each address in the module"),
        ("inputs: {host: h}\nresources:\n  config.bd: {}", "stray-override shop.yaml:5", "config.db"),
        ("inputs: {host: h}\nresources:\n  config.shop-db: {}", "stray-override shop.yaml:5", "config.db"),
        (
            "inputs: {host: h}\nresources:\n  config.db: 1",
            "invalid-value shop.yaml:5 module.shop",
            "must map",
        ),
        (
            "inputs: {host: h}\nresources:\n  config.db: {nmae: N}",
            "unknown-key shop.yaml:5 module.shop",
            "name",
        ),
    ],
)
def test_a_mistake_in_an_instance_is_the_only_error(world, rest, found, words):
    reader = flow("Reader", "config.shop-db", description="${ref.module.shop.bucket}")
    world.write({"shop.yaml": f"kind: module\nsource: modules/mysql\n{rest}", "reader.yaml": reader})

    assert mistakes(world) == [found]
    assert "hunter2" not in world.run("plan").expect(1, words).text


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ("mysql", "missing-module", 'did you mean "modules/mysql"?'),
        ("modules/mysq", "missing-module", 'did you mean "modules/mysql"?'),
        ("modules", "missing-module", "a folder with a kbc-iac.module.toml"),
        (".", "missing-module", "a folder with a kbc-iac.module.toml"),
        (".hidden", "missing-module", "is hidden"),
        ("https://example.com/mysql.git", "missing-module", "kbc-iac module get"),
        ("../mysql", "outside-project", "keep the module in the project"),
        ("/mysql", "outside-project", "keep the module in the project"),
    ],
)
def test_a_missing_source(world, source, code, words):
    world.write({"shop.yaml": instance(source)} | module(".hidden", {}))

    assert mistakes(world) == [f"{code} shop.yaml:3"]
    world.run("plan").expect(1, words)


@pytest.mark.parametrize(
    ("manifest", "found"),
    [
        ("", "unknown-format m/kbc-iac.module.toml:1"),
        ("format = 2", "unknown-format m/kbc-iac.module.toml:1"),
        ("format = 1\n[inputs", "invalid-toml m/kbc-iac.module.toml:2"),
        ('format = 1\n[inputs]\na = { type = "text" }', "invalid-value m/kbc-iac.module.toml:3"),
        (
            'format = 1\n[inputs]\na = { type = "number", default = "1" }',
            "invalid-value m/kbc-iac.module.toml:3",
        ),
        (
            'format = 1\n[inputs]\na = { type = "secret", default = "pw" }',
            "invalid-value m/kbc-iac.module.toml:3",
        ),
        (
            'format = 1\n[inputs]\na = { type = "string", default = "${var.b}" }',
            "invalid-value m/kbc-iac.module.toml:3",
        ),
        (
            'format = 1\n[outputs]\na = "${ref.config.no.id}"',
            "unknown-address m/kbc-iac.module.toml:3 module.a",
        ),
        ('format = 1\n[outputs]\na = "${var.no}"', "unknown-variable m/kbc-iac.module.toml:3 module.a"),
        ("format = 1\n[outputs]\nb = 1", "unknown-output reader.yaml:4"),
    ],
)
def test_a_mistake_in_a_manifest(world, manifest, found):
    world.write({"m/kbc-iac.module.toml": manifest, "a.yaml": instance("m", {})})
    world.write({"reader.yaml": config("${ref.module.a.a}")})

    assert mistakes(world) == [found]


def test_a_broken_module_never_plans_a_deletion(world):
    world.write({"shop.yaml": instance()})
    world.apply()

    for broken in ({"modules/mysql/db.yaml": "a: ["}, {"modules/mysql/kbc-iac.module.toml": None}):
        world.write(MYSQL | broken)
        assert world.run("plan", "--format", "json").expect(1).json["changes"] == []


def test_a_project_is_not_a_module(world):
    world.write({"kbc-iac.module.toml": "format = 1"})

    assert mistakes(world) == ["misplaced-module kbc-iac.module.toml:1"]


def test_a_cycle_of_modules(world):
    world.write(module("a", {"b.yaml": instance("../b", {})}) | module("b", {"a.yaml": instance("../a", {})}))
    world.write({"top.yaml": instance("a", {})})

    assert mistakes(world) == ["module-cycle b/a.yaml:3 module.top-b"]
    world.run("validate").expect(1, "a -> b -> a")


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"shop-db.yaml": config("Plain")}, "duplicate-address shop.yaml:2"),
        (
            {"shop-eu.yaml": instance(), "modules/mysql/eu-db.yaml": config("Eu")},
            "duplicate-address shop.yaml:2",
        ),
        ({"a.yaml": instance(for_each=["b"]), "a-b.yaml": instance()}, "duplicate-address a.yaml:2"),
        ({"twin.yaml": instance(key="shop")}, "duplicate-id modules/mysql/db.yaml:1 module.twin"),
    ],
)
def test_two_things_that_make_one_address(world, files, found):
    world.write({"shop.yaml": instance(), **files})

    assert found in mistakes(world)


@pytest.mark.parametrize(
    ("file", "code"),
    [
        (config("${var.private}"), "unknown-variable"),
        (config("A", parameters={"#key": "${secret.PRIVATE}"}), "misplaced-secret"),
        (config("A", parameters={"#key": "$${secret.PRIVATE}"}), "plaintext-secret"),
        (config("A", parameters={"key": "${var.password}"}), "misplaced-secret"),
        (config("A", parameters={"#key": "x${var.password}"}), "misplaced-secret"),
        (config("${ref.config.private.id}"), "unknown-address"),
        (config("${ref.module.other.bucket}"), "unknown-address"),
        (flow("A", "config.private"), "unknown-address"),
        (flow("A", "config.other-db"), "unknown-address"),
        (config("${file.../../private.txt}"), "outside-module"),
        (config("${file.link.txt}"), "outside-module"),
        (
            config("A", blocks=[{"name": "B", "codes": [{"name": "C", "file": "../../private.txt"}]}]),
            "outside-module",
        ),
        (instance("../mysql"), "outside-module"),
    ],
)
def test_a_module_from_elsewhere_reads_nothing_outside(world, file, code):
    world.settings('[variables]\nprivate = "private text"')
    world.write(module("modules/foreign", {"a.yaml": file, **ORIGIN}, 'password = { type = "secret" }'))
    world.write({"private.txt": "private text", "x-private.yaml": config("P"), "x-other.yaml": instance()})
    world.write({"x.yaml": instance("modules/foreign", {"password": "${secret.GIVEN}"})})
    (world.directory / "modules/foreign/link.txt").symlink_to("../../private.txt")

    (found,) = mistakes(world)

    assert found.startswith(f"{code} modules/foreign/a.yaml:")
    assert "private text" not in world.run("plan").expect(1, "module.x (x.yaml)").text


def test_a_module_s_file_cannot_be_a_link_out_of_it(world):
    world.write({"private.yaml": config("Private")})
    (world.directory / "modules/mysql/link.yaml").symlink_to("../../private.yaml")

    assert mistakes(world) == ["outside-module modules/mysql/link.yaml:None"]


def test_a_module_cannot_hide_one_of_the_project_s_files_by_including_it(world):
    world.write(module("unused", {"a.yaml": config("${file.../own.yaml}")}) | {"own.yaml": config("Own")})

    assert world.steps() == ["create config.own"]


def test_nesting_has_a_limit(world):
    for depth in range(11):
        world.write(module(f"m{depth}", {"in.yaml": instance(f"../m{depth + 1}", {})} if depth < 10 else {}))
    world.write({"top.yaml": instance("m1", {})})
    assert mistakes(world) == []

    world.write({"top.yaml": instance("m0", {})})

    world.run("validate").expect(1, "m9/in.yaml:3", "nested more than 10 deep")


@pytest.mark.parametrize(
    ("inner", "words"),
    [
        (instance("../mysql"), "more than 5,000 instances"),
        (config("Copy"), "more than 50,000 files and copies"),
    ],
)
def test_expansion_has_limits(world, inner, words):
    many = list(range(600))
    world.write(module("modules/many", {"in.yaml": inner | {"for_each": many}}))
    world.write({"top.yaml": instance("modules/many", {}, for_each=many[:100])})

    world.run("validate").expect(1, "too-large", words)


def test_a_long_chain_of_outputs_is_refused_without_a_traceback(world):
    chain = {
        f"n{at:03}.yaml": instance(inputs={"host": f"${{ref.module.n{at + 1:03}.bucket}}"})
        for at in range(99)
    }
    world.write(chain | {"n099.yaml": instance()})

    world.run("validate").expect(1, "wait in a chain")


def test_a_list_that_doubles_with_each_instance_is_refused(world):
    world.write(module("m", {}, 'items = { type = "list" }', 'twice = ["${var.items}", "${var.items}"]'))
    chain = {
        f"n{at + 1:02}.yaml": instance("m", {"items": f"${{ref.module.n{at:02}.twice}}"}) for at in range(30)
    }
    world.write(chain | {"n00.yaml": instance("m", {"items": []})})

    world.run("validate").expect(1, "more than 20,000 values")


def test_an_accent_that_is_stored_apart_from_its_letter_is_named(world):
    files = {"a.yaml": {"kind": "config", "component": "a.b", "name": "${var.me\u030cna}"}}
    world.write(module("m", files, inputs='"měna" = { type = "string", default = "CZK" }'))
    world.write({"x.yaml": instance("m", {})})
    world.run("validate").expect(1, "unknown-variable", "stored apart from its letter")
    world.write({"x.yaml": instance("m", {"me\u030cna": "EUR"})})
    world.run("validate").expect(1, "unknown-input", "stored apart from its letter")
