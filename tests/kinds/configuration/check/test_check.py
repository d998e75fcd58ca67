from dataclasses import replace

import pytest

from kbc_iac.kinds.configuration.check import all_findings, check
from kbc_iac.kinds.configuration.live import Component, LiveConfig, LiveConfigs
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.address import Address
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import LinesDown, Place
from kbc_iac.model.live import Target, Version
from tests.flows.builders import damaged, flow, job, legacy, notify, phase, static, when
from tests.support.corpus import CORPUS, corpus_cases, read_json


def config(body, *rows, component="c", config_id="1", **fields):
    rows = tuple(
        row if isinstance(row, Row) else Row(f"r{n}", configuration=row) for n, row in enumerate(rows)
    )
    return Config(ResourceKey(component, config_id), "Name", configuration=body, rows=rows, **fields)


def desired(*configs, **fields):
    """A place's file is the path that was asked for, so that tests can see it."""

    def place(path):
        return Place("/".join(str(step) for step in path if not isinstance(step, LinesDown)), 7)

    return Desired(
        "owner",
        "prod",
        {c.key: ConfigResource(Address(f"config.{c.key.id}"), c, place, **fields) for c in configs},
    )


def live(*configs, components=None):
    found = {c.key: LiveConfig(c, version=Version(1)) for c in configs}
    return LiveConfigs(Target("host", "1", "Project", "1", "Main"), found, components=components or {})


def verdict(configs, project=None):
    return [f"{found.severity} {found.code} {found.file}" for found in check(desired(*configs), project)]


def values(**pairs):
    return {"values": [{"name": name, "value": value} for name, value in pairs.items()]}


def variables(*rows, names=("x",), config_id="v", **extra):
    body = {"variables": [{"name": name, "type": "string", **extra} for name in names]}
    return config(body, *rows, component="keboola.variables", config_id=config_id)


def library(code="DROP;", made_for="c", **extra):
    snippet = {"code_content": [code], **extra}
    return config({"componentId": made_for}, snippet, component="keboola.shared-code", config_id="lib")


def script(*elements, **root):
    return {"parameters": {"script": list(elements)}, **root}


def a_flow(*phases, config_id="f"):
    return config(flow(*phases), component="keboola.flow", config_id=config_id)


def runs(task, **others):
    return a_flow(phase("a", t=task, **others))


def nested(config_id):
    return job(config_id, componentId="keboola.flow")


def schedule(cron="0 5 * * *", **fields):
    body = {
        "schedule": {"cronTab": cron, "state": "enabled", **fields},
        "target": {"componentId": "c", "configurationId": "1", "mode": "run"},
    }
    return config(body, component="keboola.scheduler", config_id="s")


def cron(line):
    return [schedule(line, timezone="UTC"), PLAIN]


def uses(text):
    return [config(script(text, **LINKED)), X]


def tables(direction, field, table):
    return {"storage": {direction: {"tables": [{"source": "in.c-a.b", field: table}]}}}


LINKED = {"variables_id": "v", "variables_values_id": "r0"}
SHARED = {"shared_code_id": "lib", "shared_code_row_ids": ["r0"]}
X = variables(values(x="42"))
XY = variables(values(x="1", y="2"), names="xy")
PLAIN, TAKES_X, NO_DEFAULT = config({}), config(LINKED), config({"variables_id": "v"})
PROCESSORS = {"processors": {"after": [{"definition": {}}]}}
READER = config(tables("input", "source", "in.c-c-1.t"), config_id="2")
SCRIPT, TASK = "configuration/parameters/script/0", "configuration/tasks/0/task"
CRON = "configuration/schedule/cronTab"

# fmt: off
CASES = [  # the finding, a project that has it, a twin that does not
    ("warning placeholder-in-typed-field configuration/storage/input/tables/0/limit",
     [config(tables("input", "limit", "{{ x }}") | LINKED), X],
     [config({"parameters": {"limit": "{{ x }}"}, **LINKED}), X]),
    (f"error undeclared-placeholder {SCRIPT}", uses("{{ X }}"), uses("{{ x }} {{ vault.key }}")),
    (f"error undeclared-placeholder {SCRIPT}", uses("f'{{y}}'"), uses("{{=<< >>=}}f'{{y}}'<<={{ }}=>>")),
    ("error undeclared-placeholder configuration/storage/input/tables/0/source",
     [config(tables("input", "source", "{{ y }}") | LINKED), X],
     [config(tables("input", "source", "{{ x }}") | LINKED), X]),
    (f"error undeclared-placeholder {SCRIPT}",
     [config(script("{{ r0 }}", **LINKED, **SHARED)), X, library("{{ y }}")],
     [config(script("{{ r0 }}", **LINKED, **SHARED)), X, library("{{ x }}")]),
    ("error undeclared-placeholder rows/1/configuration/parameters/script/0",
     [config(LINKED, {}, script("{{ y }}")), X], [config(script("{{ y }}", **LINKED), script("{{ x }}")), X]),
    (f"error undeclared-placeholder {SCRIPT}",
     [config(script("{{ y }}"), LINKED, LINKED), X], [config(script("{{ x }}"), LINKED, LINKED), X]),
    (f"error undeclared-placeholder {TASK}/configData/parameters/script/0",
     [runs(job(configData=script("{{ y }}", **LINKED))), PLAIN, X],
     [runs(job(configData=script("{{ x }}", **LINKED))), PLAIN, X]),
    (f"warning undeclared-variable {SCRIPT}",
     [uses("{{ y }}")[0], variables(values(x="1", y="2"))], [uses("{{ y }}")[0], XY]),
    (f"warning literal-placeholder {SCRIPT}",
     [config(script("{{ x }}"))], [config(script('{{ ref("t") }} {{ vault.key }} {{'))]),
    (f"error broken-placeholder {SCRIPT}", uses("{{#x}}"), uses("{{x}}")),
    (f"error broken-placeholder {SCRIPT}", uses("{{ x"), uses("x }}")),
    (f"error broken-placeholder {SCRIPT}", uses("{{ žluť }}"), uses("žluť {{ x }}")),
    (f"warning vanishing-placeholder {SCRIPT}", uses("{{ x.y }}"), uses("{{ x }}.y")),
    (f"warning vanishing-placeholder {SCRIPT}", uses("{{! x }}"), uses("!{{ x }}")),
    (f"warning unescaped-placeholder {SCRIPT}", uses("{{{x}}}"), uses("{ {{x}} }")),
    ("error missing-variable-value rows/0/configuration/values", [variables(values(x="1"), names="xy")],
     [XY]),
    ("error empty-variable-value rows/0/configuration/values/0/value",
     [variables(values(x=""))], [variables(values(x=" "))]),
    ("warning no-default-values configuration/variables_id", [NO_DEFAULT, X], [TAKES_X, X]),
    ("error forbidden-key configuration/variables/0/description", [variables(description="D")],
     [variables()]),
    ("error forbidden-key rows/0/configuration/note", [library(note="N")], [library()]),
    ("error dangling-link configuration/variables_id", [TAKES_X], [TAKES_X, X]),
    ("error dangling-link configuration/variables_values_id", [TAKES_X, variables()], [TAKES_X, X]),
    ("error dangling-link rows/0/configuration/variables_id",
     [config(LINKED, {"variables_id": "w"}), X, variables(config_id="w")],
     [config(LINKED, {"variables_id": "w"}), X, variables(values(x="1"), config_id="w")]),
    ("error dangling-link configuration/shared_code_id",
     [config(script("{{ r0 }}", **SHARED))], [config(script("{{ r0 }}", **SHARED)), library()]),
    (f"warning text-beside-shared-code {SCRIPT}",
     [config(script("{{ r0 }} SELECT 1", **SHARED)), library()],
     [config(script("{{r0}};", **SHARED)), library()]),
    (f"error shared-code-not-inserted {SCRIPT}",
     [config(script("{{ r0 }}", shared_code_id="lib")), library()],
     [config(script("{{ r0 }}", **SHARED)), library()]),
    (f"error shared-code-not-inserted {SCRIPT}",
     [config(script("{{ r0 }}", {}, **SHARED)), library()],
     [config(script("{{ r0 }}", 1, **SHARED)), library()]),
    ("warning foreign-shared-code configuration/shared_code_id",
     [config(SHARED), library(made_for="d")], [config(SHARED), library()]),
    ("error unknown-root-key rows/0/configuration/host", [config({}, {"host": 1})], [config({}, script())]),
    ("error processors-twice rows/0/configuration/processors",
     [config(PROCESSORS, PROCESSORS)], [config({"processors": {"after": []}}, PROCESSORS)]),
    (f"warning structured-secret {SCRIPT}/#key",
     [config(script({"#key": {"a": "b"}}))], [config(script({"key": {"#a": "${secret.A}"}}))]),
    (f"error dangling-link {TASK}/configId", [runs(job(configRowIds=["r0"]))], [runs(job()), PLAIN]),
    (f"error dangling-link {TASK}/configRowIds/0",
     [runs(job(configRowIds=["r0"])), PLAIN], [runs(job(configRowIds=["r0"])), config({}, {})]),
    (f"error dangling-link {TASK}/variableValuesId",
     [runs(job(variableValuesId="r1")), TAKES_X, X], [runs(job(variableValuesId="r0")), TAKES_X, X]),
    ("warning dangling-link configuration/tasks/1/task/configId",
     [runs(notify(), off=job())], [runs(notify(), off=job()), config({}, disabled=True)]),
    ("error dangling-link configuration/target/configurationId", cron("0 5 * * *")[:1], cron("0 5 * * *")),
    (f"warning missing-external-target {TASK}/configId",
     [runs(job(componentId="keboola.data-apps"))],
     [runs(job(componentId="keboola.data-apps")), config({}, component="keboola.data-apps")]),
    (f"error disabled-target {TASK}/configId",
     [runs(job()), config({}, disabled=True)],
     [replace(runs(job()), disabled=True), config({}, disabled=True)]),
    (f"error recursive-flow {TASK}/configId",
     [runs(nested("g")), a_flow(phase("a", t=nested("f")), config_id="g")],
     [runs(nested("g")), a_flow(phase("a", t=notify(), off=nested("f")), config_id="g")]),
    (f"error incomplete-variable-values {TASK}/variableValuesData",
     [runs(job(variableValuesData=values(x="7"))), TAKES_X, XY],
     [runs(job(variableValuesData=values(x="7")), y=static("y")), TAKES_X, XY]),
    (f"warning incomplete-variable-values {TASK}/variableValuesData",
     [runs(job(variableValuesData=values(x="7")), x=static("x")), TAKES_X, XY],
     [runs(job(), x=static("x")), TAKES_X, XY]),
    (f"error incomplete-variable-values {TASK}/variableValuesData",
     [config(legacy([], variableValuesData=values(x="7")), component="keboola.orchestrator"), TAKES_X, XY],
     [config(legacy([], variableValuesData=values(x="7")), component="keboola.orchestrator"), TAKES_X, X]),
    ("warning unused-flow-variable configuration/tasks/1/task/name",
     [runs(job(), x=static("X")), TAKES_X, X], [runs(job(), x=static("x")), TAKES_X, X]),
    ("warning unused-flow-variable configuration/tasks/1/task/name",
     [runs(job(variableOverrides=[]), x=static("x")), TAKES_X, X],
     [runs(notify(message="${x}"), x=static("x"))]),
    (f"warning override-not-declared {TASK}/variableOverrides/0",
     [runs(job(variableOverrides=["x"]), x=static("x"), u=job("2")), PLAIN, config(LINKED, config_id="2"), X],
     [runs(job(variableOverrides=["x"]), x=static("x")), TAKES_X, X]),
    (f"warning override-not-declared {TASK}/variableValuesId",
     [runs(job(variableValuesId="r0")), PLAIN], [runs(job(variableValuesId="r0")), config({}, LINKED), X]),
    ("warning table-race configuration/tasks/1",
     [runs(job(), u=job("2")), PLAIN, READER],
     [a_flow(phase("a", "b"), phase("b", u=job("2"))), PLAIN, READER]),
    ("warning table-race configuration/tasks/0",
     [runs(job("2"), u=job("3")), READER,
     config(tables("output", "destination", "in.c-c-1.t"), config_id="3")],
     [runs(job("2"), u=job("3")), READER,
     config(tables("output", "destination", "in.c-c-1.u"), config_id="3")]),
    (f"error invalid-cron {CRON}", cron("0 0 5 * * *"), cron("*/10 * * * *")),
    (f"error invalid-cron {CRON}", cron("0 24 * * *"), cron("0,30 1-23/2 L * 7")),
    (f"warning unusual-cron {CRON}", cron("0 5 * * MON"), cron("0 5 * * 1")),
    (f"warning unusual-cron {CRON}", cron("@daily"), cron("0 0 * * *")),
    (f"warning unusual-cron {CRON}", cron("* 5 * * *"), cron("* * * * *")),
    ("error unknown-timezone configuration/schedule/timezone",
     [schedule(timezone="Europe/Praha"), PLAIN], [schedule(timezone="Europe/Prague"), PLAIN]),
    ("warning no-timezone configuration/schedule", [schedule(), PLAIN], cron("0 5 * * *")),
]
# fmt: on


@pytest.mark.parametrize(("finding", "faulty", "twin"), CASES, ids=[case[0].split()[1] for case in CASES])
def test_a_rule_trips_on_a_project_and_not_on_its_twin(finding, faulty, twin):
    assert set(verdict(faulty, live())) == {finding}
    assert verdict(twin, live()) == []


def test_a_job_with_no_values_from_anywhere_is_an_error_in_the_flow():
    assert verdict([runs(job())], live(NO_DEFAULT, X)) == [f"error incomplete-variable-values {TASK}"]
    assert verdict([runs(job(variableValuesId="r0"))], live(NO_DEFAULT, X)) == []


def test_offline_what_no_file_defines_is_not_judged():
    consumer = config(script("{{ y }}", "{{ r0 }}", **LINKED, **SHARED))
    assert verdict([consumer, runs(job("elsewhere"), x=static("x"))]) == []


def test_what_is_only_live_exists_but_is_not_itself_checked():
    assert verdict([runs(job())], live(config({"junk": 1}))) == []
    assert verdict([TAKES_X], live(variables(values()))) == [
        "error missing-variable-value configuration/variables_values_id"
    ]


def test_the_files_win_over_what_is_live():
    assert verdict([runs(job()), PLAIN], live(config({}, disabled=True))) == []


def test_a_variable_from_a_calling_flow_is_only_doubted():
    inner = a_flow(phase("a", when('variable("x") == 1'), None, t=notify()), config_id="g")
    assert [found.code for found in check(desired(inner))] == ["variable-not-set"]
    both = desired(inner, runs(nested("g"), x=static("x")))
    assert [found.code for found in check(both)] == ["variable-maybe-unset"]


def test_a_diagnostic_names_its_place_and_the_task_by_key():
    [found] = check(desired(runs(job()), config({}, disabled=True), task_ids={"orders": "t"}))
    assert (found.file, found.line) == (f"{TASK}/configId", 7)
    assert found.message == 'task "orders": config.1 is disabled, so Keboola refuses the job'


def test_allow_hides_a_code_from_check_but_not_from_findings():
    project = desired(config({"junk": 1, **script("{{ x }}")}), allow=frozenset({"unknown-root-key"}))
    assert [found.code for found in check(project)] == ["literal-placeholder"]
    assert [found.code for _, found in all_findings(project)] == ["unknown-root-key", "literal-placeholder"]


SCHEMA = {
    "required": ["port", "hidden"],
    "properties": {
        "port": {"type": "integer"},
        "hidden": {"options": {"dependencies": {"port": 1}}},
        "choice": {"enum": []},
        "list": {"type": "array"},
        "#key": {"type": "string", "maxLength": 3},
        "db": {"anyOf": [{"required": ["host"]}]},
    },
}


@pytest.mark.parametrize(
    ("parameters", "where"),
    [
        ({"port": 1, "choice": "a", "list": {}}, None),
        ({"port": "{{ vault.port }}", "#key": "${secret.KEY}"}, None),
        ({"port": 1, "#key": "KBC::ProjectSecure::abc"}, None),
        ({"#key": "${secret.KEY}"}, ""),
        ({"port": "22"}, "/port"),
        ({"port": 1, "#key": "hunter2"}, "/#key"),
        ({"port": 1, "db": {"#password": "hunter2"}}, "/db"),
    ],
)
def test_parameters_meet_the_components_schemas(parameters, where):
    body = {"parameters": parameters}
    for holder, subject, component in [
        ("configuration", config(body), Component(schema=SCHEMA)),
        ("rows/0/configuration", config({}, body), Component(row_schema=SCHEMA)),
    ]:
        project = live(components={"c": component})
        expected = [] if where is None else [f"warning schema-mismatch {holder}/parameters{where}"]
        assert verdict([subject], project) == expected
        assert "hunter2" not in repr(check(desired(subject), project))


@pytest.mark.parametrize("parameters", [{}, {"port": "22"}])
def test_what_is_ignored_need_not_meet_the_schema(parameters):
    subject, project = (
        config({}, {"parameters": parameters}),
        live(components={"c": Component(row_schema=SCHEMA)}),
    )
    for row, field, count in [("r0", "port", 0), ("*", "port", 0), ("r1", "port", 1), ("r0", "list", 1)]:
        pointer = ("rows", row, "configuration", "parameters", field)
        assert len(check(desired(subject, ignore=(pointer,)), project)) == count


def test_a_schema_that_cannot_be_compiled_alone_is_skipped_with_one_note(tmp_path):
    (other := tmp_path / "other.json").write_text('{"required": ["port"]}')
    for schema in ({"type": "nonsense"}, {"$ref": other.as_uri()}):
        project = live(components={"c": Component(schema)})
        assert verdict([PLAIN, config({}, config_id="2")], project) == ["note unusable-schema configuration"]


def test_no_damage_to_any_body_stops_the_check():
    task = job(variableValuesData=values(x="7"), variableOverrides=["x"], configRowIds=["r0"])
    configs = [
        config(
            script("{{ r0 }}", "{{ x }}", **LINKED, **SHARED), tables("input", "source", "in.c-a.t") | LINKED
        ),
        runs(task, x=static("x"), u=job("2", configData=script("{{ x }}", **LINKED))),
        config({}, config_id="2"),
        X,
        library(),
        cron("0 5 * * *")[0],
    ]
    assert verdict(configs, live()) == []
    seen = set()
    for subject in configs:
        variants = [replace(subject, configuration=body) for *_, body in damaged(subject.configuration)]
        for row in subject.rows:
            variants += [
                replace(subject, rows=(Row("r0", configuration=b),)) for *_, b in damaged(row.configuration)
            ]
        seen |= {found.code for variant in variants for found in check(desired(*configs, variant), live())}
    assert {"wrong-type", "dangling-link", "undeclared-variable"} <= seen


@pytest.mark.parametrize("file", corpus_cases("projects"))
def test_real_projects_get_nothing_but_remarks_from_schemas(file):
    def row(item):
        return Row(item["id"], disabled=item["isDisabled"], configuration=item["configuration"])

    configs = [
        config(
            item["configuration"], *map(row, item["rows"]), component=component["id"], config_id=item["id"]
        )
        for component in read_json(file)
        for item in component["configurations"]
    ]
    components = {
        item["id"]: Component(item["configurationSchema"], item["configurationRowSchema"])
        for item in read_json(CORPUS / "components.json")
    }
    codes = {found.code for found in check(desired(*configs), live(components=components))}
    assert codes <= {"schema-mismatch", "unusable-schema"}
