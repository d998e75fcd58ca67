"""Finds the planned changes to buckets that Keboola would refuse."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kbc_iac.kinds.bucket.content import LINK, NAME, BucketContent
from kbc_iac.kinds.storage.content import changes_of
from kbc_iac.model.check_findings import Finding, Findings, error_at, to_diagnostics, warning_at
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.json_values import JsonObject, JsonPath
from kbc_iac.model.plan import Change
from kbc_iac.model.storage_ids import bucket_key

if TYPE_CHECKING:  # `validate` needs no client, and starts faster without one
    from kbc_iac.keboola.session import Session
    from kbc_iac.kinds.storage.live import LiveStorage

SHARE_FIRST = "share it from that project first; sharing with `organization` also needs a member's token here"


@dataclass
class PlanChecks:
    desired: Desired[Any]
    live: LiveStorage[BucketContent]
    changes: Sequence[Change[Any]]
    session: Session

    def run(self) -> Iterator[Diagnostic]:
        for change in (change for change in self.changes if change.intent.wanted):
            resource = self.desired.resources[change.key]
            yield from to_diagnostics((resource, finding) for finding in self._findings(change))

    def _findings(self, change: Change[Any]) -> Findings:
        bucket = change.intent.wanted
        changed = changes_of(change.intent)
        if change.action == "create":
            yield from check_case(change.id, self.live.listing.buckets, ("id",))
            if not self.session.buckets.can_create(change.id):
                yield cannot_create(change.id, ("id",))
        if change.action == "create" or NAME in changed:
            yield from self._display_name(bucket)
        if link := changed.get(LINK):
            yield from self._link(bucket, link)

    def _display_name(self, bucket: BucketContent) -> Findings:
        for other in self._others(bucket):
            if (other.stage, other.name) == (bucket.stage, bucket.name):
                message = (
                    f'{other.key.id} has the display name "{other.name}" too, and Keboola allows it once'
                )
                hint = "write another `name`, or free that one in an apply of its own"
                yield error_at("name-taken", message, hint, NAME)

    def _link(self, bucket: BucketContent, link: JsonObject) -> Findings:
        source = link["bucket"]
        for other in self._others(bucket):
            if other.settings.get(LINK) == link:
                message = f"{other.key.id} links {source} too, and a project can link a bucket only once"
                hint = "to rename its file, use `kbc-iac mv`; or remove that link in an apply of its own"
                yield error_at("already-linked", message, hint, LINK)
        is_own = str(link["project"]) == self.live.target.project_id
        is_in_our_files = is_own and bucket_key(source) in self.desired.resources
        if link not in self._linkable and not is_in_our_files:
            # Only a warning, since an earlier environment of this rollout may share it.
            yield warning_at("link-waiting", not_shared(link), SHARE_FIRST, LINK)

    def _others(self, bucket: BucketContent) -> Iterator[BucketContent]:
        """Yields the other buckets as they are now and as they will be, since apply may meet either."""
        now = (existing.actual for existing in self.live.resources.values())
        planned = (change.intent.wanted for change in self.changes if change.action in ("create", "update"))
        return (other for other in (*now, *planned) if other.key != bucket.key)

    @cached_property
    def _linkable(self) -> list[JsonObject]:
        return self.session.buckets_as_user.linkable()


def check_case(new_id: str, existing: Collection[str], path: JsonPath) -> Findings:
    for other in existing:
        if other != new_id and other.lower() == new_id.lower():
            message = f"{other} exists, and Keboola may refuse {new_id}, which differs from it only in case"
            hint = "write the existing id, or choose another name"
            yield warning_at("differs-in-case", message, hint, path)


def cannot_create(bucket_id: str, path: JsonPath) -> Finding:
    possible = bucket_id.replace(".", ".c-", 1)
    message = f"the bucket {bucket_id} does not exist, and this stack would create it as {possible}"
    return error_at("invalid-name", message, f"write {possible}", path)


def not_shared(link: JsonObject) -> str:
    return f"project {link['project']} does not share {link['bucket']} with this project yet"
