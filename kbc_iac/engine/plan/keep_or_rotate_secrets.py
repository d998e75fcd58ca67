"""Decides, for each `${secret.NAME}`, whether a live cipher still stands for it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from kbc_iac.compare.match_list_items import same_place
from kbc_iac.model.component_ids import FLOWS, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.desired import Desired
from kbc_iac.model.json_values import Json, JsonPath, dig, digest, objects_in
from kbc_iac.model.live import LiveConfig
from kbc_iac.model.plan import SecretUse
from kbc_iac.model.records import SecretEntry
from kbc_iac.model.secrets import is_cipher, is_plaintext, secret_name

_UNENCRYPTED = "plaintext"


@dataclass(frozen=True)
class Bound:
    """A desired configuration with ciphers in place. A secret that must be written keeps its reference."""

    as_applied: Config  # with the ciphers that we last wrote
    as_live: Config  # the same, but keeping any that someone has replaced since


def cipher_digest(value: Json) -> str:
    return digest(value)[:16] if is_cipher(value) else _UNENCRYPTED


def reader_of(config: Config, path: JsonPath) -> str | None:
    """The component whose job will decrypt the value. Any component may use a variable."""
    if config.key.component == VARIABLES:
        return None
    if config.key.component in FLOWS and path[:2] == ("configuration", "tasks"):
        for index, task in objects_in(config.configuration.get("tasks")):
            if path[2] in (index, str(task.get("id"))) and (component := dig(task, "task", "componentId")):
                return str(component)
    return config.key.component


def secret_uses(config: Config, desired: Desired) -> tuple[SecretUse, ...]:
    return tuple(
        SecretUse(name, desired.secret_versions.get(name, 1), path)
        for path, value in config.secrets.items()
        if (name := secret_name(value))
    )


def secret_entries(uses: Iterable[SecretUse], written: Config) -> tuple[SecretEntry, ...]:
    """What the record keeps of each secret, so that its cipher can be found again."""
    held = written.secrets
    entries = {(use.name, use.version, _tag(use.path, held[use.path])) for use in uses if use.path in held}
    return tuple(
        SecretEntry(name=name, version=version, cipher=cipher) for name, version, cipher in sorted(entries)
    )


def bind(
    wanted: Config, found: LiveConfig, baseline: Config | None, desired: Desired, rotate: Sequence[str] = ()
) -> Bound:
    uses, live, entries = secret_uses(wanted, desired), found.content, found.secret_entries
    if not uses:
        return Bound(wanted, wanted)
    is_foreign = found.owner not in (None, desired.owner)
    if (
        is_foreign or found.pulled
    ):  # another owner or `pull` chose the names, so renaming one keeps its cipher
        names = {use.name for use in uses} if baseline else set()
        entries = tuple(entry for entry in entries if entry.name in names)
    now = _Held(live, entries)
    then = _Held(baseline, entries) if baseline and baseline is not live else now
    as_applied: dict[JsonPath, Json] = {}
    replaced: dict[JsonPath, Json] = {}
    for use in uses:
        own = [entry for entry in entries if entry.name == use.name]
        if _is_rotated(use, own, rotate):
            continue
        reader = reader_of(wanted, use.path)
        if accepted := now.find(use.path, reader, desired.accepted_ciphers.get(use.name, ())):
            as_applied[use.path] = now.values[accepted]
            continue
        path = then.find(use.path, reader, [entry.cipher for entry in own])
        if path is None and _goes_by_place(own, baseline):
            place = then.place_of(use.path, wanted)
            path = place if place and then.is_unclaimed(place) else None
        if path is not None:
            as_applied[use.path] = then.values[path]
        # A secret that the files have just renamed is new, whatever has happened to the old one.
        is_renamed = not own and then.is_claimed(use.path)
        is_gone = as_applied.get(use.path) not in now.values.values()
        if is_gone and not is_renamed:
            place = now.place_of(path, baseline or live) if path else now.place_of(use.path, wanted)
            if place and now.may_be_replacement(place):
                replaced[use.path] = now.values[place]
    kept = wanted.with_secrets(as_applied)
    return Bound(kept, kept.with_secrets(replaced))


def _is_rotated(use: SecretUse, own: Sequence[SecretEntry], rotate: Sequence[str]) -> bool:
    return any(entry.version < use.version for entry in own) or any(
        fnmatchcase(use.name, glob) for glob in rotate
    )


def _goes_by_place(own: Sequence[SecretEntry], baseline: Config | None) -> bool:
    """Whether whatever is in the secret's place stands for it: it is new to the record, or we just encrypted it.

    Otherwise a run that died overwrote its cipher, maybe with another secret, so it is written again.
    """
    return not own or (baseline is not None and any(one.cipher.startswith(_UNENCRYPTED) for one in own))


def _tag(path: JsonPath, value: Json) -> str:
    """How the record knows a value. Nothing may derive from a plaintext, so that goes by where it was."""
    return cipher_digest(value) if is_cipher(value) else f"{_UNENCRYPTED}-{digest(path)[:16]}"


class _Held:
    """The secrets that one state of a configuration holds."""

    def __init__(self, config: Config, entries: Sequence[SecretEntry]) -> None:
        held = config.secrets
        self.values = {path: value for path, value in held.items() if is_cipher(value) or is_plaintext(value)}
        self._config = config
        self._tags = {path: _tag(path, value) for path, value in self.values.items()}
        self._recorded = {entry.cipher for entry in entries}

    def find(self, path: JsonPath, reader: str | None, tags: Collection[str]) -> JsonPath | None:
        """Where one of these is: at `path` if it can be, else wherever it has moved to.

        A cipher that was made for another reader is of no use.
        """
        if not tags:
            return None
        is_here = self._tags.get(path) in tags or (
            _UNENCRYPTED in tags and is_plaintext(self.values.get(path))
        )
        places = [path] if is_here else (at for at, tag in self._tags.items() if tag in tags)
        return next((at for at in places if reader_of(self._config, at) == reader), None)

    def place_of(self, path: JsonPath, other: Config) -> JsonPath | None:
        """The place here that is `path` in `other`, even if its list is in another order."""
        return same_place(path, other.document(), self._config.document())

    def is_claimed(self, path: JsonPath) -> bool:
        """Whether the record knows the value there as one of our secrets."""
        return self._tags.get(path) in self._recorded

    def is_unclaimed(self, path: JsonPath) -> bool:
        return path in self.values and not self.is_claimed(path)

    def may_be_replacement(self, path: JsonPath) -> bool:
        return self.is_unclaimed(path) or is_plaintext(self.values.get(path))
