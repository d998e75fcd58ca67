"""What Keboola could not store is refused before the first write."""

from kbc_iac.engine.apply import journal
from tests.support.files import config


def watched_by(count):
    addresses = [f"{'reader' * 10}{number}@example.com" for number in range(count)]
    return {"orders.yaml": config("Orders", notifications=[{"event": "job-failed", "to": addresses}])}


def test_a_record_that_would_not_fit_in_metadata_is_refused(world):
    world.write(watched_by(400))
    world.run("apply", "--auto-approve").expect(1, "orders.yaml", "too-large", "65,535")
    assert world.server.writes == []


def test_a_journal_that_would_not_fit_in_a_row_is_refused_and_can_be_applied_in_parts(world, monkeypatch):
    monkeypatch.setattr(journal, "LARGEST_ROW", 1000)
    world.write({f"{key}{number}.yaml": config(key) for key in "ab" for number in range(2)})
    world.run("apply", "--auto-approve").expect(1, "too-large", "--only")
    assert world.server.writes == []
    world.apply("--only", "config.a*")
    world.apply()
