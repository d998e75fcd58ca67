"""What a configuration's record and journal entry add to the common fields. Later releases must read them."""

from collections.abc import Iterable, Iterator
from typing import Self

from pydantic import Field

from kbc_iac.engine.plan.keep_or_rotate_secrets import secret_entries
from kbc_iac.kinds.configuration.normal_form import fingerprint
from kbc_iac.model.configuration import Config
from kbc_iac.model.journal import JournalEntry, Run
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.plan import Intent
from kbc_iac.model.records import Frozen, Record

FOLDER_KEY = "KBC.configuration.folderName"


class _Unversioned(Frozen):
    """The fields that cannot be read back from a version. Some stacks leave `disabled` out of one."""

    folder: str = ""
    disabled: bool = False
    triggers: tuple[JsonObject, ...] = ()
    notifications: tuple[JsonObject, ...] = ()


def unversioned_fields(config: Config) -> JsonObject:
    return {name: getattr(config, name) for name in _Unversioned.model_fields}


class ConfigRecord(_Unversioned, Record):
    version: int  # the one that we wrote


class ConfigEntry(_Unversioned, JournalEntry):
    """Describes the configuration before the change. Its content is read back from its version."""

    record: ConfigRecord | None = None
    version: int | None = None
    fingerprint: str | None = None  # of that whole version, to check it when it is read back
    # The triggers or notifications that the change is about to write. They have no versions to show who wrote them.
    attaching: dict[str, tuple[JsonObject, ...]] = Field(default_factory=dict)

    def continues(self, earlier: Self) -> bool:
        if earlier.action == "restore" and self.record and earlier.record:
            return (
                self.record.version == earlier.record.version
            )  # the delete took the triggers out of the record
        return super().continues(earlier)


def config_entries(runs: Iterable[Run]) -> Iterator[ConfigEntry]:
    return (entry for run in runs for entry in run.entries if isinstance(entry, ConfigEntry))


def record_of(
    address: str, intent: Intent, written: Config, version: int, branch: str, known_fingerprint: str = ""
) -> ConfigRecord:
    """`written` is what we meant to write, and not what is read back, so an edit that slipped in shows as drift."""
    return ConfigRecord(
        address=address,
        id=written.key.id,
        branch=branch,
        version=version,
        fingerprint=known_fingerprint or fingerprint(written, intent.ignore),
        protect=intent.protect,
        ignore=intent.ignore,
        secrets=secret_entries(intent.secrets, written),
        **unversioned_fields(written),
    )
