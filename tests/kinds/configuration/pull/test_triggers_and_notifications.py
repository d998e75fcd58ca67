import pytest

from tests.support.server import refusal

FLOW, FILE = "keboola.flow/nightly", "flows/nightly.yaml"
ATTACHMENTS = """\
triggers:
  - tables: [in.c-raw.b]
  - tables: [in.c-raw.a]
notifications:
  - event: job-failed
    to: ["${var.email}", boss@example.com]
  - event: job-succeeded
    to: me@example.com
schedules:"""


def trigger_on(ui, table):
    return next(f"/v2/storage/triggers/{one['id']}" for one in ui.triggers() if table in str(one["tables"]))


def unsubscribe(ui, address):
    ui.call("DELETE", f"/project-subscriptions/{ui.subscriptions()[ui.recipients().index(address)]['id']}")


def test_they_are_imported(world):
    world.ui.create_tables("in.c-raw.a")
    world.ui.create(FLOW, configuration={"phases": [], "tasks": []})
    world.ui.add_trigger(FLOW, "in.c-raw.a")
    world.ui.subscribe(FLOW, "team@example.com")
    world.run("pull").expect(0)
    assert "tables: [in.c-raw.a]" in world.read(FILE)
    assert "to: [team@example.com]" in world.read(FILE)
    assert world.steps() == ["adopt flow.nightly"]


@pytest.mark.parametrize(
    ("hotfix", "expected"),
    [
        (
            lambda ui: ui.call("PUT", trigger_on(ui, "raw.a"), {"coolDownPeriodMinutes": 60}),
            ["+ cooldown_minutes: 60"],
        ),
        (lambda ui: ui.call("DELETE", trigger_on(ui, "raw.b")), ["- - tables: [in.c-raw.b]"]),
        (lambda ui: ui.add_trigger(FLOW, "in.c-raw.c"), ["+ - tables: [in.c-raw.c]"]),
        (lambda ui: unsubscribe(ui, "me@example.com"), ["- - event: job-succeeded", "- to: me@example.com"]),
        (
            lambda ui: unsubscribe(ui, "boss@example.com"),
            ['- to: ["${var.email}", boss@example.com]', '+ to: ["${var.email}"]'],
        ),
    ],
)
def test_outside_changes_to_them_are_merged(files, changed_lines, hotfix, expected):
    files.ui.create_tables("in.c-raw.a", "in.c-raw.b", "in.c-raw.c")
    files.edit(FILE, "schedules:", ATTACHMENTS)
    files.apply()
    hotfix(files.ui)
    assert changed_lines(files, "pull") == {FILE: expected}
    assert files.steps() == ["record flow.nightly"]


def test_undeclared_subscriptions_come_only_with_new_and_are_listed(shop, changed_lines):
    shop.ui.subscribe(FLOW, "me@example.com")
    assert changed_lines(shop, "pull") == {}
    assert "+ - {event: job-failed, to: [me@example.com]}" in changed_lines(shop, "pull", "--new")[FILE]
    shop.last.expect(0, "flow.nightly: job-failed to me@example.com", "unsubscribes")
    assert shop.steps() == ["record flow.nightly"]


def test_what_could_not_be_read_is_said_to_be_not_checked(world):
    world.ui.create(FLOW, configuration={"phases": [], "tasks": []})
    world.server.on(
        lambda call: call.path.endswith(("/triggers", "-subscriptions")), lambda _: refusal(403), 9
    )
    world.run("pull").expect(0, "triggers were not checked", "notifications were not checked")
