"""The fields that configurations add to a record and a journal entry. Every later release must be able to read them."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Self

from pydantic import Field

from kbc_iac.engine.plan.kind_rules import record_fields
from kbc_iac.kinds.configuration.normal_form import fingerprint
from kbc_iac.model.component_ids import LEGACY_FLOW, SCHEDULER
from kbc_iac.model.configuration import Config
from kbc_iac.model.journal import JournalEntry, Run
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.last_applied_record import Frozen, Record

if TYPE_CHECKING:
    from kbc_iac.kinds.configuration.live import ConfigIntent

FOLDER_KEY = "KBC.configuration.folderName"


class _Unversioned(Frozen):
    """The fields of a configuration that Keboola's version history does not keep. Some stacks do keep `disabled`."""

    folder: str = ""
    disabled: bool = False
    triggers: tuple[JsonObject, ...] = ()
    notifications: tuple[JsonObject, ...] = ()


def unversioned_fields(config: Config) -> JsonObject:
    return {name: getattr(config, name) for name in _Unversioned.model_fields}


class ConfigRecord(_Unversioned, Record):
    version: int  # the version that the apply left
    in_place_of: str = ""  # for the copy of a schedule that Keboola made in a migration: the original's id


class ConfigEntry(_Unversioned, JournalEntry):
    """A journal entry that saves a configuration's state before a change, so that a rollback can restore it."""

    record: ConfigRecord | None = None
    version: int | None = None  # a rollback reads the content from this version
    fingerprint: str | None = None  # of all of that version, so that a rollback can check what it reads
    # The triggers or notifications that the change is about to write. They have no versions to show who wrote them.
    attaching: dict[str, tuple[JsonObject, ...]] = Field(default_factory=dict)
    in_place_of: str = ""  # as in the record, which the trash hides

    @property
    def adds(self) -> bool:
        revives_legacy_flow = self.migration == "to" and self.component == LEGACY_FLOW and self.owner is None
        return super().adds or revives_legacy_flow

    def continues(self, earlier: Self) -> bool:
        if earlier.action == "restore" and self.record and earlier.record:
            # Compare only the version, since the delete took the triggers out of the record.
            return self.record.version == earlier.record.version
        return super().continues(earlier)


def config_entries(runs: Iterable[Run]) -> Iterator[ConfigEntry]:
    return (entry for run in runs for entry in run.entries if isinstance(entry, ConfigEntry))


def record_of(
    address: str, intent: "ConfigIntent", written: Config, version: int, branch: str
) -> ConfigRecord:
    """Builds the last-applied record. Pass what was sent, not what was read back, so a concurrent edit is drift."""
    fields = record_fields(address, intent, written, branch) | unversioned_fields(written)
    fields["in_place_of"] = original_schedule(intent)
    return ConfigRecord(**fields, version=version, fingerprint=fingerprint(written, intent.ignore))


def original_schedule(intent: "ConfigIntent") -> str:
    """If a change is to Keboola's copy of a schedule, returns the id of the schedule whose place that has taken."""
    if intent.in_place_of:
        return intent.in_place_of
    if intent.replaces and intent.replaces.content.key.component == SCHEDULER:
        return intent.replaces.content.key.id
    return intent.record.in_place_of if isinstance(intent.record, ConfigRecord) else ""
