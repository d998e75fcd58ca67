"""Plans for the renderers' tests, made by the real planner."""

import io
from pathlib import Path

from hypothesis import strategies as st
from rich.console import Console

from kbc_iac.engine.plan.planner import make_plan
from kbc_iac.kinds import KINDS
from kbc_iac.kinds.configuration.live import ConfigIntent, LiveConfig, LiveConfigs
from kbc_iac.kinds.configuration.normal_form import OAUTH_POINTERS
from kbc_iac.kinds.configuration.record_fields import record_of
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.address import Address
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Place, warning
from kbc_iac.model.live import Baseline, LiveProject, Target, Version
from kbc_iac.model.plan import PlanOptions

TARGET = Target("connection.keboola.com", "1234", "Shop", "1", "Main")
HOTFIX = Version(2, "ann@example.com", "2026-01-31T02:10:00+00:00", "Fix the port")
PHASE_IDS = {"extract": "p1", "build": "p2", "alert": "p3"}
TASK_IDS = {"orders": "t1", "revenue": "t2", "tell-team": "t3"}

AWKWARD = [
    'say "hi" it\'s',
    "[bold red]x[/] [a](https://example.com) ![i](x.png)",
    "a | b \\| c \\",
    "`one` ``two`` ```",
    "```\n# out\n~~~",
    "</details></summary></code><h1>x</h1>",
    "@octocat #12 GH-12 org/repo#3 :tada:",
    "https://example.com www.example.com a@example.com www.",
    "<img src=x> &amp; &#60; <!-- c",
    "%% c %%{init: {}}%% #35; a;b",
    "end",
    "direction TB",
    "style x:#f00; fa:fa-car $$x^2$$ $a$",
    "**b** _i_ ~~s~~ 1. x",
    "- item",
    "🚀 Žluťoučký 日本語",
    "\x1b[31mred\x1b]0;title\x07 \x9b2J",
    "abc\u202edef\u2028x\r\ud800",
    "::error::boom\n  ::stop-commands::x ##[error]y",
    "--> x ]) }} {{ v }}",
]

KEYS = st.sampled_from(["id", "name", "script", "next", "goto", "condition", "task", "source", "phase"])
VALUES = st.recursive(
    st.sampled_from([None, True, 1, "", "a", "a ", "a\nb", "a\r\nb"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
ANY_FLOW = st.fixed_dictionaries({"phases": VALUES, "tasks": VALUES})


def config(config_id, body=None, *, component="keboola.ex-db-mysql", name=None, **fields):
    return Config(
        ResourceKey(component, config_id), name or config_id.title(), configuration=body or {}, **fields
    )


def database(port=3306, **fields):
    return config(
        "orders", {"parameters": {"db": {"host": "db", "port": port, "ssl": {"on": True}}}}, **fields
    )


def transformation(*script):
    blocks = [{"name": "Build", "codes": [{"name": "Revenue", "script": list(script)}]}]
    return config("revenue", {"parameters": {"blocks": blocks}}, component="keboola.snowflake-transformation")


def status_is(status, operator="EQUALS"):
    operands = [{"type": "phase", "phase": "p1", "value": "status"}, {"type": "const", "value": status}]
    return {"type": "operator", "operator": operator, "operands": operands}


def flow(condition, *, alert=False):
    job = {"type": "job", "componentId": "keboola.ex-db-mysql", "configId": "orders", "mode": "run"}
    transitions = [
        {"id": "ok", "condition": condition, "goto": "p2"},
        {"id": "else", "goto": "p3" if alert else None},
    ]
    phases = [{"id": "p1", "name": "Extract", "next": transitions}, {"id": "p2", "name": "Build"}]
    tasks = [{"id": f"t{number}", "name": "Job", "phase": f"p{number}", "task": job} for number in (1, 2)]
    if alert:
        phases.append({"id": "p3", "name": "Alert"})
        tasks.append(
            {"id": "t3", "name": "Tell", "phase": "p3", "task": {"type": "notification", "title": "Failed"}}
        )
    return config("nightly", {"phases": phases, "tasks": tasks}, component="keboola.flow")


def address(one):
    return f"{'flow' if one.key.component == 'keboola.flow' else 'config'}.{one.key.id}"


def desired(files, environment="prod"):
    def resource(one):
        place = Place(f"{one.key.id}.yaml", 1)
        return ConfigResource(
            Address(address(one)), one, lambda _: place, place.file, phase_ids=PHASE_IDS, task_ids=TASK_IDS
        )

    return Desired("shop", environment, {one.key: resource(one) for one in files})


def plan(files=(), applied=(), *, edited=(), trashed=(), foreign=(), findings=(), **settings):
    """`applied` is what we last wrote; `edited` and `trashed` are what someone has done to it since."""
    edits = {one.key: one for one in edited}
    configs = {one.key: LiveConfig(one, version=Version(1)) for one in foreign}
    for one in applied:
        record = record_of(
            address(one), ConfigIntent(None, one, ignore=OAUTH_POINTERS), one, 1, TARGET.branch_id
        )
        baseline = Baseline(one, (settings.get("version", HOTFIX),) if one.key in edits else ())
        configs[one.key] = LiveConfig(edits.get(one.key, one), "shop", record, baseline, version=Version(1))
    trash = {one.key: LiveConfig(one, version=Version(2, "bob", HOTFIX.at)) for one in trashed}
    live = LiveProject(
        TARGET, (), {"config": LiveConfigs(TARGET, configs, (), trash, settings.get("registrations"))}
    )
    wanted = desired(files, settings.get("environment", "prod"))
    return make_plan(KINDS, wanted, live, settings.get("options", PlanOptions()), lambda _: findings)


def busy_plan(**settings):
    """One of everything."""
    rows = (Row("1", "Orders"), Row("2", "Returns", configuration={"parameters": {"table": "returns"}}))
    crm, ads = (config(name, {"parameters": {"limit": 1}}) for name in ("crm", "ads"))
    return plan(
        [
            config("new", {"parameters": {"#token": "${secret.TOKEN}"}}),
            database(3307, rows=rows[:1]),
            transformation("SELECT id,\n  net\nFROM orders;"),
            flow(status_is("error", "NOT_EQUALS"), alert=True),
            config("crm", {"parameters": {"limit": 2}}),
            ads,
        ],
        [
            database(rows=rows),
            transformation("SELECT id,\n  gross\nFROM orders;"),
            flow(status_is("success")),
            crm,
            config("old"),
        ],
        edited=[config("crm", {"parameters": {"limit": 3}})],
        trashed=[ads],
        findings=[
            warning("no-default", 'phase "build" ends the flow', "add `goto: null`", Place("nightly.yaml", 7))
        ],
        **settings,
    )


def awkward_plan(text):
    """The text in every place that a user can fill."""
    body = {"parameters": {text: text, "script": [f"a\n{text}"]}}
    phases = [{"id": text, "name": text, "next": [{"id": text, "condition": status_is(text), "goto": None}]}]
    tasks = [{"id": text, "name": text, "phase": text, "task": {}}]
    return plan(
        [
            config(f"{text}1", body, name=text),
            config("kept", {"n": 1}, name=text),
            config("flow", {"phases": phases, "tasks": tasks}, component="keboola.flow", name=text),
        ],
        [
            config("kept", name=text, rows=(Row(text, text),)),
            config(f"{text}2", body, component="c", name=text),
        ],
        edited=[config("kept", body, name=text, rows=(Row(text, text),))],
        foreign=[config("other", name=text)],
        findings=[warning("code", f"about {text}", text, Place(text, 1))],
        environment=text,
        version=Version(2, text, text, text),
    )


def printed(printer, value, *, terminal=False, **options):
    console = Console(
        file=io.StringIO(),
        width=40,
        force_terminal=terminal,
        color_system="standard" if terminal else None,
        no_color=False,
    )
    printer(value, console, **options)
    return console.file.getvalue()


def golden(name):
    return (Path(__file__).parent / "golden" / name).read_text(encoding="utf-8")


def assert_inert(output):
    """Nothing in it is a command to a terminal or to a CI runner."""
    for line in output.split("\n"):
        assert line.isprintable()
        assert not line.lstrip().startswith("::")
        assert "##[" not in line
