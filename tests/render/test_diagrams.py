import re

import pytest
from hypothesis import given, settings

from kbc_iac.flows.expressions.flow_names import FlowNames
from kbc_iac.kinds.configuration.diagrams import flow_diagram, project_diagram
from tests.render.plans import ANY_FLOW, AWKWARD, assert_inert, config, database, desired, flow, status_is
from tests.support.corpus import corpus_cases, read_json

LABEL = r'"(?:[^"<>`#&%$\\:;\n]|#\d+;|</?b>|<br>)+"'
STATEMENT = re.compile(
    rf"  (\w+\(?\[{LABEL}\]\)?|n\d+ (-->|==>|-\.->)(\|{LABEL}\|)? n\d+|class n\d+ \w+|classDef \w+ .*)"
)


def read(diagram):
    """The statements as a reader sees them, once each is known to be well formed."""
    assert_inert(diagram)
    statements = diagram.splitlines()[1:]
    assert [line for line in statements if not STATEMENT.fullmatch(line)] == []
    plain = [re.sub("</?b>", "", line.strip()) for line in statements if "classDef" not in line]
    return [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), line).replace("\u200b", "") for line in plain]


def test_removed_and_changed_parts_are_marked_in_words():
    before, after = flow(status_is("ok"), alert=True).configuration, flow(status_is("ok")).configuration
    after["tasks"][1] = after["tasks"][1] | {"enabled": False}
    assert read(
        flow_diagram(after, FlowNames({"extract": "p1", "build": "p2"}, {"orders": "t1"}), before=before)
    ) == [
        'n0["extract (changed)<br>• orders"]',
        "class n0 changed",
        'n1["build (changed)<br>~ t2: Job (disabled)"]',
        "class n1 changed",
        'n2["p3: Alert (removed)<br>- t3: Tell (notifies)"]',
        "class n2 removed",
        'n3(["end"])',
        'n0 -->|"if phase("extract").status == "ok""| n1',
        'n0 ==>|"(added) otherwise"| n3',
        "n1 --> n3",
        'n0 -.->|"(removed) otherwise"| n2',
        'n2 -.->|"(removed)"| n3',
    ]


def test_a_legacy_flow():
    phases = [{"id": 1, "dependsOn": []}, {"id": 2, "dependsOn": [1, 9]}]
    body = {"phases": phases, "tasks": [{"id": 11, "phase": 1, "continueOnFailure": True}]}
    assert read(flow_diagram(body, FlowNames({"load": "1", "build": "2"}, {"orders": "11"}))) == [
        'n0["load<br>• orders (may fail)"]',
        'n1["build"]',
        'n2["phase 9<br>does not exist"]',
        'n3(["end"])',
        "n0 --> n1",
        "n2 --> n1",
        "n1 --> n3",
    ]


def test_retries_and_delays_are_drawn_unless_the_flow_is_legacy():
    on_timeout = {"retryOn": [{"type": "errorMessageContains", "value": "<timeout>"}]}
    specs = [
        {"delay": "60"},
        {"delay": 0, "retry": {"strategyParams": {"maxRetries": 0}}},
        {"retry": on_timeout},
    ]
    tasks = [{"id": n, "phase": "a", "task": {"componentId": "x", **spec}} for n, spec in enumerate(specs)]
    phase = {"id": "a", "retry": {"strategyParams": {"maxRetries": 1, "delay": 5}}}
    assert read(flow_diagram({"phases": [phase], "tasks": tasks}, FlowNames())) == [
        'n0["a<br>for its jobs, 1 retry, 5 s later<br>• 0 (waits 60 s)<br>• 1 (no retries)<br>'
        '• 2 (up to 3 retries, 10 s apart, if the error contains "<timeout>")"]',
        'n1(["end"])',
        "n0 --> n1",
    ]
    legacy = {"phases": [phase | {"dependsOn": []}], "tasks": tasks}
    assert read(flow_diagram(legacy, FlowNames()))[0] == 'n0["a<br>• 0<br>• 1<br>• 2"]'


def test_a_project():
    reader = config("reader", {"source": "in.c-keboola-ex-db-mysql-orders.x", "variables_id": "7"})
    assert read(project_diagram(desired([config("alone"), flow(None), database(), reader]))) == [
        'n0(["flow.nightly<br>Nightly<br>keboola.flow"])',
        'n1["config.orders<br>Orders<br>keboola.ex-db-mysql"]',
        'n2["config.reader<br>Reader<br>keboola.ex-db-mysql"]',
        'n3["keboola.variables/7<br>not in these files"]',
        'n4["config.alone<br>Alone<br>keboola.ex-db-mysql"]',
        'n0 -->|"runs"| n1',
        'n2 -->|"variables"| n3',
        'n2 -->|"reads from"| n1',
    ]


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_text_stays_text(text):
    body = {"phases": [{"id": "a", "next": [{"condition": status_is(text), "goto": text}]}]}
    diagram = flow_diagram(body, FlowNames({text: "a"}))
    assert read(diagram)[0] == f'n0["{text}"]' or not text.isprintable()
    assert "direction TB" not in diagram


@pytest.mark.parametrize(("count", "name"), [(200, "a"), (3_000, "🚀" * 50)])
def test_a_large_flow_stays_within_mermaids_limits(count, name):
    phases = [{"id": n, "name": name, "dependsOn": list(range(max(0, n - 3), n))} for n in range(count)]
    diagram = flow_diagram({"phases": phases}, FlowNames())
    assert len(diagram.encode("utf-16-le")) // 2 <= 50_000
    assert 0 < diagram.count(" --> ") <= 500
    assert f"and {3 * count - 5 - diagram.count(' --> '):,} links" in read(diagram)[-1]


@pytest.mark.parametrize("file", corpus_cases("flows"))
def test_real_flows_show_every_phase(file):
    body = read_json(file)
    titles = " ".join(read(flow_diagram(body, FlowNames())))
    assert all(str(phase.get("id")) in titles for phase in body["phases"])


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(ANY_FLOW, ANY_FLOW)
def test_a_malformed_flow_is_still_drawn(before, after):
    assert read(flow_diagram(after, FlowNames(), before=before))
