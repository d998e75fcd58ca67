import pytest

from kbc_iac.model.triggers_and_notifications import notification, trigger


def test_they_compile_in_an_order_of_their_own_and_keep_their_lines(project):
    project.config("db").flow(
        "x",
        """
        phases: []
        triggers:
          - {tables: [out.c-b.z, out.c-b.a], cooldown_minutes: 30, token_id: 007}
          - tables: ["${ref.config.db.default_bucket}.orders"]
        notifications:
          - event: job-processing-long
            to: https://hooks.example.com/a
            filters: [{field: durationOvertimePercentage, operator: ">=", value: 0.20}]
          - event: job-failed
            to:
              - b@example.com
              - a@example.com
        """,
    )
    flow = project.resources()["flow.x"]
    assert flow.content.triggers == (
        trigger(["in.c-acme-ex-db.orders"], 5),
        trigger(["out.c-b.a", "out.c-b.z"], 30, "007"),
    )
    slow = {"field": "durationOvertimePercentage", "operator": ">=", "value": "0.20"}
    assert flow.content.notifications == (
        notification("job-failed", "a@example.com"),
        notification("job-failed", "b@example.com"),
        notification("job-processing-long", "https://hooks.example.com/a", [slow]),
    )
    assert [flow.place(("triggers", index)).line for index in range(2)] == [6, 5]
    assert [flow.place(("notifications", index, "to")).line for index in range(3)] == [14, 13, 9]
    assert flow.place(("notifications", 0, "event")).line == 11


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("triggers: [{tables: [orders]}]", "invalid-value"),
        ("triggers: [{tables: ['${ref.config.x.id}']}]", "invalid-value"),
        ("triggers: [{tables: []}]", "invalid-value"),
        ("triggers: [{tables: [in.c-a.b], cooldown_minutes: 0}]", "invalid-value"),
        (
            "triggers: [{tables: [in.c-a.b, in.c-a.c]}, {tables: [in.c-a.c, in.c-a.b]}]",
            "duplicate-attachment",
        ),
        ("notifications: [{event: job-failed, to: team}]", "invalid-value"),
        ("notifications: [{event: job-failed, to: 5}]", "invalid-value"),
        ("notifications: [{event: job-failed, to: []}]", "invalid-value"),
        ("notifications: [{event: job-failed, to: 'a@b.cz, c@b.cz'}]", "invalid-value"),
        ("notifications: [{event: job-failed, to: '${var.nobody}'}]", "unknown-variable"),
        ("notifications: [{event: job-failed, to: [a@b.cz, a@b.cz]}]", "duplicate-attachment"),
    ],
)
def test_mistakes(project, text, code):
    assert project.config("x", text).mistakes() == [(code, "x.yaml", 4)]


def test_an_unknown_event_is_a_warning(project):
    (found,) = project.config("x", "notifications: [{event: job-fail, to: a@b.cz}]").load().warnings
    assert (found.code, found.line, found.hint) == ("unknown-event", 4, 'did you mean "job-failed"?')


def test_they_can_be_ignored(project):
    project.config("x", "ignore: [/triggers, /notifications]")
    assert project.resources()["config.x"].ignore == (("triggers",), ("notifications",))
