"""What `pull` does the same way for buckets and tables."""

from typing import Any, cast

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.pull.decompiled import Fields, Reference
from kbc_iac.engine.pull.kind_puller import Puller
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.keboola.branches import Branches
from kbc_iac.keboola.storage_objects import values_of
from kbc_iac.kinds.storage.content import AnyStorage
from kbc_iac.kinds.storage.live import LiveStorage
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.pull_notes import PullNote, fingerprint_note
from kbc_iac.model.storage_ids import BRANCH_KEY

FOLDERS = ["storage"]


class StoragePuller(Puller[AnyStorage]):
    live: LiveStorage[AnyStorage]

    def __post_init__(self) -> None:
        self.live = cast(LiveStorage[Any], self.rules.live)  # narrowed to what the files declare
        # A file that drops something, or adds to what a job has made, is ahead of Keboola, and has nothing to take in.
        self.waiting = {
            resource.address
            for key, resource in self.rules.desired.resources.items()
            if resource.drop or self._is_ahead(key)
        }

    def _is_ahead(self, key: ResourceKey) -> bool:
        existing = self.live.resources.get(key)
        return bool(existing and not existing.baseline and self.rules.last_applied(existing))

    def note(self, key: ResourceKey, pulled: AnyStorage, after: Directory) -> PullNote:
        return fingerprint_note(self.live.resources[key].actual)

    def skipped_buckets(self) -> dict[str, str]:
        """Returns the buckets that are not imported, nor are their tables, each with the reason."""
        if self.kind.area not in self.options.areas:
            return {}
        branches = Branches(self.session.http, self.session.api).all()
        prefixes = tuple(f"c-{branch.id}-" for branch in branches if not branch.is_default)
        reasons = {}
        for bucket in self.live.listing.buckets.values():
            made_in = values_of("system", bucket.metadata).get(BRANCH_KEY, self.live.target.branch_id)
            if bucket.has_external_schema:
                reasons[bucket.id] = "an external bucket"
            elif made_in != self.live.target.branch_id or bucket.id.partition(".")[2].startswith(prefixes):
                reasons[bucket.id] = "a bucket of a development branch"
        return reasons


def reference_to(key: ResourceKey, index: ResourceIndex) -> Reference | str:
    address = index.address(key)
    return Reference(key.id, address) if address else key.id


def present(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value not in (None, {})}
