"""Finds out what deleting a development branch would destroy, and deletes it."""

from collections.abc import Iterator
from dataclasses import dataclass

from kbc_iac.keboola.buckets import Bucket, Buckets
from kbc_iac.keboola.replies import Branch
from kbc_iac.keboola.session import Session
from kbc_iac.keboola.storage_objects import values_of
from kbc_iac.keboola.tables import Tables
from kbc_iac.kinds.storage.records import PROVIDER, from_metadata
from kbc_iac.model.diagnostics import did_you_mean, fatal
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.live import Target
from kbc_iac.model.storage_ids import BRANCH_KEY, bucket_of
from kbc_iac.render.summary import count_rows
from kbc_iac.syntax.printable_text import counted, short_list


@dataclass(frozen=True)
class LostBucket:
    id: str
    is_in_production: bool  # without branched Storage, a branch's jobs make their buckets there
    rows: tuple[int | None, ...]  # of each table; None where Keboola does not know

    @property
    def name(self) -> str:
        where = " in production's Storage" if self.is_in_production else ""
        return f"the bucket {self.id}{where}"

    def __str__(self) -> str:
        rows = count_rows(None if None in self.rows else sum(filter(None, self.rows)))
        return f"{self.name} ({counted(len(self.rows), 'table')}, {rows})"


@dataclass(frozen=True)
class BranchDeletion:
    environment: str
    branch: Branch
    buckets: tuple[LostBucket, ...]


def branch_to_delete(session: Session, name: str) -> Branch:
    """Finds a development branch. `Branches.named` would advise creating a missing one, which is no help here."""
    branches = {branch.name: branch for branch in session.branches.all()}
    names = [branch.name for branch in branches.values() if not branch.is_default]
    if name in names:
        return branches[name]
    hint = did_you_mean(name, names, f"there are: {short_list(names)}" if names else "it has none at all")
    if name in branches:
        raise fatal("unknown-branch", f'"{name}" is the default branch, which is never deleted', hint)
    raise fatal("unknown-branch", f'the project has no development branch "{name}"', hint)


def plan_deletion(environment: str, session: Session, branch: Branch) -> BranchDeletion:
    """Lists the buckets that go with a branch. The session is one of production."""
    if session.token.role in ("none", "readOnly", "productionManager"):
        role = "developer or reviewer" if session.token.is_project_protected else "admin or share"
        hint = f"put the token of a user with the role {role} in the variable that `token_env` names"
        raise fatal("cannot-delete-branch", "this token may not delete a branch", hint)
    return BranchDeletion(environment, branch, tuple(_lost_buckets(environment, session, branch)))


def delete_branch(session: Session, shown: BranchDeletion) -> None:
    """Deletes the branch, unless a job has made another bucket in it since the list was shown."""
    known = {bucket.name for bucket in shown.buckets}
    lost = _lost_buckets(shown.environment, session, shown.branch)
    if new := [bucket.name for bucket in lost if bucket.name not in known]:
        message = f"the plan is stale: the branch now also has {short_list(new)}"
        raise fatal("stale-plan", message, "nothing was changed; run this again")
    session.branches.delete(shown.branch)


def _lost_buckets(environment: str, session: Session, branch: Branch) -> Iterator[LostBucket]:
    url = session.branches.url(branch)
    listed = Buckets(session.http, url, session.stack_features).all()
    own = [bucket for bucket in listed if bucket.id_branch in (None, branch.id)]  # it may show inherited ones
    stamped = [
        bucket
        for bucket in session.buckets.all()
        if values_of("system", bucket.metadata).get(BRANCH_KEY) == branch.id
    ]
    for bucket in stamped:
        _refuse_if_managed(bucket, environment, session.target)
    yield from _with_rows(own, Tables(session.http, url, branch.id), is_in_production=False)
    yield from _with_rows(stamped, session.tables, is_in_production=True)


def _refuse_if_managed(bucket: Bucket, environment: str, target: Target) -> None:
    if record := from_metadata(values_of(PROVIDER, bucket.metadata)):
        message = f"deleting the branch would drop {bucket.id}, which production manages as {record.address}"
        forget = hinted_command(environment, target, "forget", record.address)
        raise fatal("cannot-delete-branch", message, f"if its data may go, run {forget} first")


def _with_rows(buckets: list[Bucket], client: Tables, *, is_in_production: bool) -> Iterator[LostBucket]:
    tables = client.all() if buckets else []
    for bucket_id in sorted(bucket.id for bucket in buckets):
        rows = tuple(table.rows_count for table in tables if bucket_of(table.id) == bucket_id)
        yield LostBucket(bucket_id, is_in_production, rows)
