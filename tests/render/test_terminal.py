import re
from dataclasses import replace

import pytest

from kbc_iac.model.apply_outcome import Outcome, Result
from kbc_iac.model.configuration import Row
from kbc_iac.model.diagnostics import Place, error, note
from kbc_iac.model.plan import PlanOptions
from kbc_iac.render.terminal import print_diagnostics, print_drift, print_outcome, print_plan, print_result
from tests.render.plans import (
    AWKWARD,
    assert_inert,
    awkward_plan,
    busy_plan,
    config,
    database,
    golden,
    plan,
    printed,
)


def test_a_plan():
    assert printed(print_plan, busy_plan()) == golden("plan.txt")


def test_a_drift_report():
    assert printed(print_drift, busy_plan(foreign=[config("theirs")]), unmanaged=True) == golden("drift.txt")


def test_unmanaged_configurations_are_listed_only_on_request():
    report = printed(print_drift, plan(foreign=[config("theirs")]))
    assert report.splitlines()[1:] == ["", "No drift."]


def test_a_check_with_errors_does_not_pass_for_clean():
    report = printed(print_drift, plan(findings=[error("broken", "it is broken")]))
    assert "No drift." not in report
    assert report.endswith("The check is not complete: see the findings.\n")


def test_colour_adds_nothing_to_the_text():
    coloured = printed(print_plan, busy_plan(), terminal=True)
    assert "\x1b[32m    + name:" in coloured
    assert re.sub(r"\x1b\[[0-9;]*m", "", coloured) == golden("plan.txt")


def test_our_own_metadata_is_no_change():
    assert printed(print_plan, plan([database()], foreign=[database()])).splitlines()[1:-1] == [
        "",
        "No changes.",
        "Apply will still adopt 1 configuration. That writes only kbc-iac's own metadata.",
    ]


def test_an_adoption_beside_a_change_follows_the_counts():
    output = printed(print_plan, plan([database(), config("new")], foreign=[database()]))
    assert "0 to delete.\nApply will also adopt 1 configuration. That writes" in output


def test_a_restore_is_counted():
    output = printed(
        print_plan, plan([database()], trashed=[database()], options=PlanOptions(overwrite_drift=True))
    )
    assert "+ config.orders will be restored from the trash\n" in output
    assert "Plan: 0 to create, 1 to restore, 0 to update, 0 to delete.\n" in output


def test_the_users_of_shared_code_are_named():
    def library(code):
        rows = (Row("clean", configuration={"code_content": [code]}),)
        return config("library", component="keboola.shared-code", rows=rows)

    user = config("user", {"shared_code_id": "library", "shared_code_row_ids": ["clean"]})
    assert "  affects: config.user\n" in printed(print_plan, plan([library("b"), user], [library("a"), user]))


def test_long_values_are_neither_wrapped_nor_cropped():
    query = "SELECT " + "a, " * 200 + "b"
    assert f'query: "{query}"\n' in printed(print_plan, plan([config("x", {"query": query})]))


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_text_stays_text(text):
    awkward = awkward_plan(text)
    outcome = Outcome((Result(text, "update", "failed", text),))
    for output in (
        printed(print_plan, awkward),
        printed(print_drift, awkward, unmanaged=True),
        printed(print_outcome, outcome),
        printed(print_diagnostics, [replace(awkward.diagnostics[0], file=f"  {text}")]),
    ):
        assert_inert(output)
        assert text in output or not text.isprintable()


def test_diagnostics():
    found = [
        error("typo", "no such flow", "did you mean x?", Place("a.yaml", 3)),
        note("skipped", "not checked"),
    ]
    assert printed(print_diagnostics, found) == (
        "a.yaml:3: error[typo]: no such flow\n  hint: did you mean x?\nnote[skipped]: not checked\n"
    )
    assert printed(print_diagnostics, []) == ""


def test_progress_and_outcome():
    done = Result("config.a", "create", "done")
    failed = Result("config.b", "update", "failed", "Keboola answered 400")
    skipped = Result("flow.c", "update", "skipped", "it needs config.b")
    assert printed(print_result, done) == "done    create config.a\n"
    assert printed(print_outcome, Outcome((done,))) == "Apply complete: 1 done, 0 failed, 0 skipped.\n"
    assert printed(print_outcome, Outcome((done,)), command="rollback").startswith(
        "Rollback complete: 1 done"
    )
    assert printed(print_outcome, Outcome((failed, skipped, done))).splitlines() == [
        "done    create config.a",
        "failed  update config.b: Keboola answered 400",
        "skipped update flow.c: it needs config.b",
        "",
        "Apply incomplete: 1 done, 1 failed, 1 skipped.",
        "Run apply again to finish; what is done is not repeated.",
    ]
