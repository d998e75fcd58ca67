import pytest
from werkzeug import Response

from kbc_iac.github.plan_artifacts import PlanResults
from tests.github.hub import BOT
from tests.github.team import READ_TOKEN

LIMIT = ("orders.yaml", "limit: 10", "limit: 20")
FLOW = """
    kind: flow
    name: Nightly
    phases:
      - key: extract
        tasks: [{key: orders, run: config.orders}]
"""


def test_one_comment_holds_every_environment_in_order_and_no_job_can_write(fleet):
    number = fleet.propose("table", "report.yaml", "daily", "hourly")
    run = fleet.plan(number).expect("success")
    body = fleet.comment(number)
    assert body.index("`shop-test`") < body.index("`shop-prod`")
    assert "in all 2 environments" in body
    assert "hourly" in run.summary
    given = {name for environ in run.environs.values() for name in environ}
    assert not [name for name in given if name.startswith(("KBC_SECRET", "KBC_WRITE"))]
    assert "GITHUB_TOKEN" not in run.environs["plan", "shop-prod"]
    assert "intent" not in str(run.artifacts)


def test_a_merge_queue_gets_every_check_and_leaves_the_comment_alone(team):
    number = team.propose("limit", *LIMIT)
    reviewed = team.plan(number)
    queued = team.enqueue(number).expect("success")
    assert "limit: 20" in queued.summary
    assert queued.results == reviewed.results
    assert "**approve**" not in queued.summary
    assert team.hub.writes == ["comment"]


def test_an_environment_that_fails_hides_no_other(fleet):
    fleet.hub.secrets["KBC_READ_TOKEN_SHOP_TEST"] = "revoked"
    number = fleet.propose("limit", *LIMIT)
    fleet.plan(number).expect("failure")
    assert "1 environment could not be planned" in fleet.comment(number)
    assert "limit: 20" in fleet.comment(number)


def test_a_job_that_left_nothing_is_a_failure(tmp_path):
    assert list(PlanResults.gather(tmp_path, ["prod"]).failures) == ["prod"]


def test_our_comment_is_found_on_a_later_page_and_no_other_is_touched(team):
    number = team.propose("limit", *LIMIT)
    for _ in range(120):
        team.hub.comment(number, "<!-- kbc-iac plan 0 -->\nMine.", by="dana")
    team.plan(number).expect("success")
    team.plan(number).expect("success")
    assert team.hub.writes == ["comment", "edit_comment"]
    assert "limit: 20" in team.comment(number)


def test_a_huge_plan_fits_and_links_to_the_rest(team):
    lines = "\\n".join(f"řádek {number} {'ž' * 60}" for number in range(20))
    text = f'kind: config\ncomponent: keboola.ex-db-mysql\nname: Big\ndescription: "{lines}"\n'
    team.files.write({f"big-{number}.yaml": text for number in range(40)} | {"report.yaml": None})
    number = team.propose("big")
    run = team.plan(number).expect("success")
    body = team.comment(number)
    assert 60_000 < len(body.encode()) <= 65_536
    assert "**delete** `config.report`" in body
    assert f"[See all of it](https://github.example/acme/data/actions/runs/{run.id})" in body
    assert "cut to fit" not in run.summary


def test_a_mistake_is_annotated_on_its_line_and_replaces_the_older_plan(team):
    number = team.propose("limit", *LIMIT)
    team.plan(number)
    team.amend(number, "orders.yaml", "db-1", "${var.hots}")
    team.plan(number).expect("failure", "::error file=shop/orders.yaml,line=7,")
    assert "The offline checks failed" in team.comment(number)
    assert "limit: 20" not in team.comment(number)


def test_broken_settings_are_annotated(team):
    run = team.plan(team.propose("oops", "kbc-iac.toml", '"shop"', "shop"))
    run.expect("failure", "::error file=shop/kbc-iac.toml,line=2,")
    assert run.results["plan"] == "skipped"


@pytest.mark.parametrize(("status", "conclusion"), [("success", "success"), ("error", "failure")])
def test_flow_tests_run(team, status, conclusion):
    test = f"flow: flow.nightly\ncases:\n  - name: A quiet night\n    expect: {{status: {status}}}\n"
    team.files.write({"nightly.yaml": FLOW, "nightly.test.yaml": test})
    assert "1 " in team.plan(team.propose("flow")).expect(conclusion, "A quiet night").summary


def test_a_flow_test_that_is_meant_for_one_environment_runs_there_and_fails_on_its_line(team):
    test = "flow: flow.nightly\nenvironments: [prod]\ncases:\n  - name: Night\n    expect: {status: error}\n"
    team.files.write({"nightly.yaml": FLOW, "nightly.test.yaml": test})
    team.plan(team.propose("flow")).expect(
        "failure", "::error file=shop/nightly.test.yaml,line=5,", "(in prod)"
    )


@pytest.mark.parametrize(("source", "actor"), [("someone/data", "someone"), ("acme/data", "dependabot[bot]")])
def test_forks_and_dependabot_get_the_offline_checks_and_a_note(team, source, actor):
    run = team.plan(team.propose("limit", *LIMIT, source=source), actor=actor).expect("success", "::notice ")
    assert run.results == {"check": "success", "plan": "skipped", "report": "skipped"}
    assert "Only the offline checks ran" in run.summary


def test_without_tokens_every_workflow_skips_cleanly(team):
    team.hub.secrets.clear()
    team.hub.environments.clear()
    team.worlds["prod"].server.calls.clear()
    number = team.propose("limit", *LIMIT)
    assert "KBC_READ_TOKEN_SHOP_PROD" in team.plan(number).expect("success").summary
    team.merge(number)
    team.apply().expect("success", "::warning title=not-applied::")
    team.cron().expect("success", "Skipped shop-prod")
    assert team.hub.writes == team.worlds["prod"].server.calls == []


def test_a_late_run_does_not_change_the_comment(team):
    number = team.propose("limit", *LIMIT)
    old = team.plan(number)
    team.amend(number, "orders.yaml", "limit: 20", "limit: 30")
    last = team.plan(number)
    old.start().expect("success", "is closed or has a newer commit")
    team.merge(number)
    last.start().expect("success", "is closed or has a newer commit")
    assert team.hub.writes == ["comment", "edit_comment"]


def test_a_new_secret_must_be_passed_by_the_apply_workflow(team):
    number = team.propose("key", "report.yaml", "table: daily", '"#key": ${secret.api_key}')
    team.plan(number).expect("failure", "add `KBC_SECRET_api_key: ${{ secrets.KBC_SECRET_API_KEY }}`")
    team.switch("key")
    team.files.run("init", "--github", "--force").expect(0)
    team.push("key")
    team.plan(number).expect("success")


def test_a_sensitive_variable_reaches_plan_and_apply_but_no_output(team):
    team.hub.secrets["KBC_SENSITIVE_SHOP_PROD__HOOK"] = "https://hooks.example/s3cret"
    team.files.edit(
        "kbc-iac.toml",
        "[environments.local]",
        'sensitive = ["hook"]\n[variables]\nhook = "unset"\n[environments.local]',
    )
    team.files.edit("report.yaml", "daily", "${var.hook}")
    team.files.run("init", "--github", "--force").expect(0)
    number = team.propose("hook")
    planned = team.plan(number).expect("success")
    team.merge(number)
    applied = team.apply().expect("success")
    assert "s3cret" in str(team.ui().configs())
    assert (
        "s3cret"
        not in f"{planned.log}{planned.artifacts}{team.comment(number)}{applied.log}{applied.summary}"
    )


def test_two_projects_in_one_repository_share_the_comment(team):
    settings = team.files.read("kbc-iac.toml").replace('"shop"', '"crm"')
    contacts = "kind: config\ncomponent: keboola.ex-db-mysql\nname: Contacts\n"
    team.files.write({"../crm/kbc-iac.toml": settings, "../crm/contacts.yaml": contacts})
    team.files.run("init", "--github", "--force").expect(0)
    team.hub.secrets["KBC_READ_TOKEN_CRM_PROD"] = READ_TOKEN
    number = team.propose("crm", *LIMIT)
    team.plan(number).expect("success")
    assert "<code>config.contacts</code>: an extractor · in <code>crm-prod</code>" in team.comment(number)
    assert (
        "<code>config.orders</code>: <code>parameters.limit</code> changed · in <code>shop-prod</code>"
        in team.comment(number)
    )


def test_github_is_asked_again_when_it_is_busy_and_a_refusal_is_explained(team):
    number = team.propose("limit", *LIMIT)
    team.hub.refusals = [Response("", 502), Response("a secondary rate limit", 403, {"Retry-After": "0"})]
    run = team.plan(number).expect("success")
    assert [one["user"]["login"] for one in team.hub.comments_on(number)] == [BOT]
    team.hub.refusals = [Response('{"message": "Resource not accessible"}', 403)]
    run.start().expect("failure", "403 Resource not accessible", "permissions")
    team.hub.refusals = [Response('{"message": "Validation Failed", "errors": [{"message": "Locked"}]}', 422)]
    run.start().expect("failure", "422 Validation Failed: Locked")
