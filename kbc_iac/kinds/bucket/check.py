"""Finds the planned changes to buckets that Keboola would refuse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from kbc_iac.kinds.bucket.content import LINK
from kbc_iac.kinds.storage.content import changed_settings
from kbc_iac.model.check_findings import Finding, error_at, to_diagnostics, warning_at
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.json_values import JsonObject, JsonPath
from kbc_iac.model.plan import Change
from kbc_iac.model.storage_ids import bucket_key

if TYPE_CHECKING:  # `validate` needs no client, and starts faster without one
    from kbc_iac.keboola.session import Session

SHARE_FIRST = "share it from that project first; sharing with `organization` also needs a member's token here"


def check_changes(desired: Desired, changes: Sequence[Change[Any]], session: Session) -> Iterator[Diagnostic]:
    links = {}
    for change in changes:
        before, wanted = change.intent.before, change.intent.wanted
        if change.action == "create" and not session.buckets.can_create(change.id):
            yield from to_diagnostics([(desired.resources[change.key], cannot_create(change.id, ("id",)))])
        if wanted and (
            link := changed_settings(before.settings if before else {}, wanted.settings).get(LINK)
        ):
            links[change.key] = link
    linkable = session.buckets_as_user.linkable() if links else []
    for key, link in links.items():
        is_own = (
            str(link["project"]) == session.target.project_id
            and bucket_key(link["bucket"]) in desired.resources
        )
        if (
            link not in linkable and not is_own
        ):  # only a warning, since an earlier environment of this rollout may share it
            finding = warning_at("link-waiting", not_shared(link), SHARE_FIRST, LINK)
            yield from to_diagnostics([(desired.resources[key], finding)])


def cannot_create(bucket_id: str, path: JsonPath) -> Finding:
    possible = bucket_id.replace(".", ".c-", 1)
    message = f"the bucket {bucket_id} does not exist, and this stack would create it as {possible}"
    return error_at("invalid-name", message, f"write {possible}", path)


def not_shared(link: JsonObject) -> str:
    return f"project {link['project']} does not share {link['bucket']} with this project yet"
