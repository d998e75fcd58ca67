"""The rules against Keboola's own examples and schema, and against any JSON at all."""

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbc_iac.flows.checks import check_flow
from kbc_iac.flows.expressions import FlowNames
from kbc_iac.flows.flow_graph import Flow
from tests.flows.builders import EVERY_CONSTRUCT, REMOVED, changed, damaged, legacy, paths
from tests.support.corpus import SHARED, corpus_cases, needs_corpus, read_json

# A file's name gives the verdict of the tool that it came from, and those tools disagree with the queue.
# Many share an ANY_TASKS_IN_PHASE with nothing to test, and many list two transitions with no condition.
VERDICTS = {  # name: errors, warnings
    "conditional-notify-on-failure": ("operand-count", ""),
    "conditional-retry-matrix": ("", "plain-recipient unknown-key"),
    "invalid-conditional-and-no-operand": ("operand-count", ""),
    "invalid-conditional-bad-task-type": ("invalid-value operand-count", ""),
    "invalid-conditional-count-two-operands": ("operand-count", ""),
    "invalid-conditional-cycle": ("transition-after-default", "empty-phase phase-loop"),
    "invalid-conditional-duplicate-phase-ids": ("duplicate-phase unknown-phase", ""),
    "invalid-conditional-duplicate-task-ids": ("duplicate-task", ""),
    "invalid-conditional-equals-one-operand": ("operand-count", ""),
    "invalid-conditional-goto-missing-phase": ("unknown-phase", "endless-flow"),
    "invalid-conditional-indirect-cycle": ("transition-after-default", "empty-phase phase-loop"),
    "invalid-conditional-integer-id": ("operand-count", "number-for-text"),
    "invalid-conditional-no-default-transition": ("no-default-transition operand-count", ""),
    "invalid-conditional-no-enabled-task": ("no-enabled-task operand-count", ""),
    "invalid-conditional-no-ending-phase": ("", "empty-phase endless-flow phase-loop"),
    "invalid-conditional-no-entry-phase": ("no-entry-phase transition-after-default", "phase-loop"),
    "invalid-conditional-self-loop": ("transition-after-default", "empty-phase phase-loop"),
    "invalid-conditional-task-in-missing-phase": ("unknown-phase", "empty-phase"),
    "invalid-conditional-two-entry-phases": ("several-entry-phases", ""),
    "invalid-conditional-unreachable-phases": ("", "empty-phase phase-loop unreachable-phase"),
    "invalid-legacy-bad-depends-on": ("unknown-phase wrong-type", ""),
    "invalid-legacy-bad-mode": ("invalid-value", ""),
    "invalid-legacy-cycle": ("dependency-cycle", ""),
    "invalid-legacy-empty-component-id": ("invalid-value", ""),
    "invalid-legacy-indirect-cycle": ("dependency-cycle", ""),
    "invalid-legacy-null-id": ("wrong-type", ""),
    "invalid-legacy-phase-without-id": ("missing-field unknown-phase", ""),
    "invalid-legacy-self-loop": ("dependency-cycle", ""),
    "invalid-legacy-task-without-body": ("missing-field", ""),
    "valid-conditional-any-task-in-phase": ("operand-count", ""),
    "valid-conditional-complex-branched": ("transition-after-default", ""),
    "valid-conditional-goto-loop": ("no-entry-phase", "phase-loop"),
}


def codes(body, *severities, **kind):
    return {
        found.code for found in check_flow(Flow(body, FlowNames(), **kind)) if found.severity in severities
    }


@pytest.mark.parametrize("file", corpus_cases("flows"))
def test_published_flows_get_their_verdict(file):
    body, is_legacy = read_json(file), "legacy" in file.stem
    found = tuple(" ".join(sorted(codes(body, level, legacy=is_legacy))) for level in ("error", "warning"))
    assert found == VERDICTS.get(file.stem, ("", ""))


@needs_corpus
def test_the_structure_check_agrees_with_keboolas_schema():
    schema = read_json(SHARED / "keboola/schemas/flow-current.json")
    oracle = jsonschema_rs.Draft7Validator(schema, validate_formats=False)
    malformed = {"wrong-type", "missing-field", "invalid-value", "value-or-source", "invalid-delay"}
    tolerated = {"number-for-text", "empty-field", "plain-recipient", "unknown-function"}
    assert oracle.is_valid(EVERY_CONSTRUCT)
    for path, new, body in damaged(EVERY_CONSTRUCT):
        if new in ([], {}, "") or (path, new) == (("tasks", 1, "task", "type"), REMOVED):
            continue  # Keboola mixes [] and {}, an empty name is no name, and a job may lack its type
        found = codes(body, "error", "warning")
        if oracle.is_valid(body):
            assert not found & (malformed - {"invalid-delay"} | tolerated), (path, new)
        else:
            assert found & (malformed | tolerated), (path, new)


def assert_findings_point_into(body, **kind):
    found = check_flow(Flow(body, FlowNames(), **kind))
    assert {finding.path for finding in found} <= {(), *paths(body)}


@pytest.mark.parametrize(("body", "is_legacy"), [(EVERY_CONSTRUCT, False), (legacy([], [1]), True)])
def test_any_single_damage_gives_findings_that_point_into_the_body(body, is_legacy):
    for _, _, broken in damaged(body):
        assert_findings_point_into(broken, legacy=is_legacy)


WORDS = sorted({step for path in paths(EVERY_CONSTRUCT) for step in path if isinstance(step, str)})
words = st.sampled_from([*WORDS, "a", "*", "job", "OR", "COUNT", "CONTINUE_ON_FAILURE", "status", "const"])
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.sampled_from([(), *paths(EVERY_CONSTRUCT)]), any_json, st.booleans())
def test_any_json_anywhere_gives_findings_that_point_into_the_body(path, value, is_legacy):
    assert_findings_point_into(changed(EVERY_CONSTRUCT, path, value), legacy=is_legacy)
