import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from kbc_iac.model.configuration import Row
from kbc_iac.model.diagnostics import error
from kbc_iac.render.markdown import drift_markdown, plans_markdown
from kbc_iac.render.markdown.escape import html_prose
from kbc_iac.render.markdown.size_limit import Collapsible
from tests.render.plans import (
    AWKWARD,
    assert_inert,
    awkward_plan,
    busy_plan,
    config,
    database,
    golden,
    plan,
    transformation,
)

EXPIRED = {"globex": [error("token-expired", "the token has expired", "make a new one")]}


class Page(HTMLParser):
    """A report as a browser gets it: its tags, its code, the rest of its text, and what is not folded."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.open, self.code, self.prose, self.unfolded = [], [], [], "", ""
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))
        assert self.open == []

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        if tag == "br":
            self.handle_data("\n")
        else:
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if "code" in self.open:
            self.code.append(data)
        else:
            self.prose += data
        if "details" not in self.open:
            self.unfolded += data


def test_a_plan():
    assert plans_markdown([busy_plan()]) == golden("plan.md")


def test_a_drift_report():
    drifted = plan(
        [database(), config("new")], [database()], edited=[database(1)], foreign=[config("theirs")]
    )
    report = drift_markdown([drifted, plan(environment="dev")], failures=EXPIRED, unmanaged=True)
    assert report == golden("drift.md")


@pytest.mark.parametrize(
    ("render", "clean"), [(plans_markdown, "No changes."), (drift_markdown, "No drift.")]
)
def test_a_failure_does_not_pass_for_clean(render, clean):
    assert clean in render([plan()])
    report = Page(render([], failures=EXPIRED)).unfolded
    assert clean not in report
    assert "the token has expired" in report


def test_blocked_changes_and_deletions_are_never_folded():
    unfolded = Page(plans_markdown([busy_plan()])).unfolded
    for text in ("config.crm: It was changed both", "delete config.old", "delete row Returns"):
        assert text in unfolded
    assert "3307" not in unfolded


@pytest.mark.parametrize("render", [plans_markdown, drift_markdown])
@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_text_stays_text(render, text):
    def report(text):
        return render(
            [awkward_plan(text), plan(environment="dev")], failures={f"{text}!": [error("e", text)]}
        )

    def structure(page):
        return [tag for tag in page.tags if tag != "code"]

    page = Page(report(text))
    assert_inert(report(text))
    assert structure(page) == structure(Page(report("plain")))
    # GitHub would make a mention, a link, an emoji or maths of these.
    assert not re.search(r"[@#$]|://|www\.|GH-|:\w+:", page.prose)
    if text.isprintable():
        assert page.code.count(text) >= 5


def test_no_code_span_opens_with_more_ticks_than_github_reads():
    assert "`" * 81 not in plans_markdown([plan(environment="a", findings=[error("e", "`" * 90 + "@x")])])


def test_each_name_and_its_place_are_code_of_their_own():
    assert html_prose('loses "a", "b" (my code/revenue.sql:12)') == (
        'loses <code>"a"</code>, <code>"b"</code> (<code>my code/revenue.sql:12</code>)'
    )


def test_an_entry_with_nothing_inside_does_not_fold():
    assert Collapsible("3 more tables").in_full() == "<div>3 more tables</div>\n\n"


def test_environments_share_what_they_have_in_common():
    plans = [plan([database(1)], [database()], environment=f"client-{number}") for number in range(28)]
    plans.append(plan([database(2)], [database()], environment="acme"))
    report = plans_markdown(plans, failures=EXPIRED)
    assert re.findall("· (.*)</summary>", report) == [
        "in 28 environments, all but <code>acme</code>, <code>globex</code>",
        "in <code>acme</code>",
    ]


def test_the_variants_of_one_resource_stand_together():
    plans = [plan([database(port), config("zebra")], environment=f"client-{port}") for port in (1, 2)]
    titles = re.findall("</b> <code>(.*?)</code>", plans_markdown(plans))
    assert len(titles) == 3
    assert titles[0] == titles[1] != titles[2]


def test_thirty_environments_of_two_hundred_changes():
    base = plan([config(f"c{number}", {"a": 1}) for number in range(199)], [config("old")])
    plans = [
        replace(
            base,
            environment=f"env-{number}",
            changes=tuple(replace(change, name=f"Žluťoučký {number}") for change in base.changes),
        )
        for number in range(30)
    ]
    report = plans_markdown(plans, whole_plan_at="https://example.com/run (1)")
    assert 60_000 < len(report.encode()) <= 65_536
    assert "Plan: 5,970 to create, 0 to update, 30 to delete." in report
    assert "(https://example.com/run%20%281%29)" in report
    assert Page(report).tags.count("tr") == 31
    assert report.count("- **delete** `config.old`") == 30
    assert report.index("### Deletions") < report.index("### Changes")


def test_ten_thousand_deletions():
    base = plan([], [config("old")], findings=[error("broken", "it is broken")])
    changes = tuple(replace(base.changes[0], address=f"config.c{number}") for number in range(10_000))
    report = plans_markdown([replace(base, changes=changes)])
    assert len(report.encode()) <= 65_536
    unfolded = Page(report).unfolded
    assert "10,000 to delete" in unfolded
    assert "--allow-deletes" in unfolded
    assert "it is broken" in unfolded
    assert f"{10_000 - report.count('- **delete** `config.c') + 1:,} more not shown." in unfolded


def test_one_long_diff_does_not_crowd_out_the_others():
    long = transformation(*(f"SELECT {number};" for number in range(10_000)))
    report = plans_markdown([plan([long, database(3307)], [transformation(), database()])])
    assert "+       port: 3307" in report
    assert re.search(r"SELECT 1000;.*\n@@ [\d,]+ more lines cut @@\n```", report, re.DOTALL)
    assert "Run `kbc-iac plan` to see all of it." in report


@pytest.mark.parametrize("render", [plans_markdown, drift_markdown])
def test_every_limit_is_kept_and_leaves_a_whole_page(render):
    plans = [busy_plan(), awkward_plan("🚀 ``` </details>")]
    for limit in range(1_200, len(render(plans).encode()), 173):
        report = render(plans, limit=limit)
        assert len(report.encode()) <= limit
        assert "cut to fit" in Page(report).unfolded


def test_the_count_of_deleted_rows_survives_any_cut():
    rows = tuple(Row(str(number)) for number in range(500))
    assert "500 rows to delete for good" in plans_markdown(
        [plan([config("x")], [config("x", rows=rows)])], limit=700
    )


def test_a_limit_without_room_for_the_summary_is_refused():
    with pytest.raises(ValueError, match="no room for the summary"):
        plans_markdown([busy_plan()], limit=100)
