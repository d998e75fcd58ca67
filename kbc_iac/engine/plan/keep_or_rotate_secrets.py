"""Decides, for each `${secret.NAME}`, whether to keep the encrypted value (cipher) in Keboola or write a new one."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Generic, NamedTuple

from kbc_iac.compare.match_list_items import matching_path
from kbc_iac.model.content import AnyContent, Content, SameContent
from kbc_iac.model.desired import Desired
from kbc_iac.model.json_values import Json, JsonPath, digest
from kbc_iac.model.last_applied_record import SecretEntry
from kbc_iac.model.live import LiveResource
from kbc_iac.model.plan import SecretUse
from kbc_iac.model.secrets import is_cipher, is_plaintext, secret_name

_UNENCRYPTED = "plaintext"


class WithCiphers(NamedTuple, Generic[AnyContent]):
    """Desired content with the existing encrypted values filled in. A secret to be written stays `${secret.NAME}`."""

    as_applied: AnyContent  # with the ciphers that we last wrote
    as_live: AnyContent  # the same, except where someone has since replaced a cipher in Keboola


def cipher_digest(value: Json) -> str:
    return digest(value)[:16] if is_cipher(value) else _UNENCRYPTED


def secret_uses(content: Content, desired: Desired) -> tuple[SecretUse, ...]:
    return tuple(
        SecretUse(name, desired.secret_versions.get(name, 1), path)
        for path, value in content.secrets.items()
        if (name := secret_name(value))
    )


def secret_entries(uses: Iterable[SecretUse], written: Content) -> tuple[SecretEntry, ...]:
    """Lists the secrets for the last-applied record, so that the next plan can find the encrypted value of each."""
    values = written.secrets
    entries = {
        (use.name, use.version, _tag(use.path, values[use.path])) for use in uses if use.path in values
    }
    return tuple(
        SecretEntry(name=name, version=version, cipher=tag) for name, version, tag in sorted(entries)
    )


def with_ciphers(
    wanted: SameContent,
    existing: LiveResource,
    baseline: Content | None,
    desired: Desired,
    rotate: Sequence[str] = (),
) -> WithCiphers[SameContent]:
    """Replaces each `${secret.NAME}` with its encrypted value in Keboola, unless the secret is new or being rotated."""
    if not (uses := secret_uses(wanted, desired)):
        return WithCiphers(wanted, wanted)
    live, entries = existing.content, existing.secret_entries
    if existing.pulled or existing.owner not in (None, desired.owner):
        # `pull` or another owner chose the names, so renaming a secret keeps its cipher.
        names = {use.name for use in uses} if baseline else set()
        entries = tuple(entry for entry in entries if entry.name in names)
    now = _Secrets(live, entries)
    then = _Secrets(baseline, entries) if baseline and baseline is not live else now
    as_applied: dict[JsonPath, Json] = {}
    replaced: dict[JsonPath, Json] = {}
    for use in uses:
        recorded = [entry for entry in entries if entry.name == use.name]
        if _is_rotated(use, recorded, rotate):
            continue
        component = wanted.decrypted_by(use.path)
        if accepted := now.find(use.path, component, desired.accepted_ciphers.get(use.name, ())):
            as_applied[use.path] = now.values[accepted]
            continue
        path = then.find(use.path, component, [entry.cipher for entry in recorded])
        if path is None and _can_match_by_path(recorded, baseline):
            same_path = then.path_like(use.path, wanted)
            path = same_path if same_path and then.is_unrecorded(same_path) else None
        if path is not None:
            as_applied[use.path] = then.values[path]
        # A secret that the files have just renamed is new, whatever has happened to the old one.
        is_renamed = not recorded and then.is_recorded(use.path)
        is_gone = as_applied.get(use.path) not in now.values.values()
        if is_gone and not is_renamed:
            live_path = now.path_like(path, baseline or live) if path else now.path_like(use.path, wanted)
            if live_path and now.may_be_replacement(live_path):
                replaced[use.path] = now.values[live_path]
    kept = wanted.with_secrets(as_applied)
    return WithCiphers(kept, kept.with_secrets(replaced))


def _is_rotated(use: SecretUse, recorded: Sequence[SecretEntry], rotate: Sequence[str]) -> bool:
    has_new_version = any(entry.version < use.version for entry in recorded)
    return has_new_version or any(fnmatchcase(use.name, glob) for glob in rotate)


def _can_match_by_path(recorded: Sequence[SecretEntry], baseline: Content | None) -> bool:
    """Whether to assume that an encrypted value belongs to a secret only because it is in the same field.

    Yes if the secret was never recorded, or was recorded as plaintext and has been encrypted since. Otherwise
    an apply was killed while changing the secret, so the next apply writes it again.
    """
    was_plaintext = any(entry.cipher.startswith(_UNENCRYPTED) for entry in recorded)
    return not recorded or (baseline is not None and was_plaintext)


def _tag(path: JsonPath, value: Json) -> str:
    """Returns a hash that identifies a secret without revealing it: of its encrypted value, or else of its path."""
    return cipher_digest(value) if is_cipher(value) else f"{_UNENCRYPTED}-{digest(path)[:16]}"


class _Secrets:
    """The secret values, encrypted or not, in one version of a resource: the live one or the last-applied one."""

    def __init__(self, content: Content, entries: Sequence[SecretEntry]) -> None:
        self.values = {
            path: value for path, value in content.secrets.items() if is_cipher(value) or is_plaintext(value)
        }
        self._content = content
        self._tags = {path: _tag(path, value) for path, value in self.values.items()}
        self._recorded = {entry.cipher for entry in entries}

    def find(self, path: JsonPath, component: str | None, tags: Collection[str]) -> JsonPath | None:
        """Finds a secret by its hash, among those that the component can decrypt. Tries the expected path first."""
        if not tags:
            return None
        is_still_plaintext = _UNENCRYPTED in tags and is_plaintext(self.values.get(path))
        is_here = self._tags.get(path) in tags or is_still_plaintext
        paths = [path] if is_here else (at for at, tag in self._tags.items() if tag in tags)
        return next((at for at in paths if self._content.decrypted_by(at) == component), None)

    def path_like(self, path: JsonPath, other: Content) -> JsonPath | None:
        """Given a field's path in another version of the resource, returns its path here. Lists may be reordered."""
        return matching_path(path, other.document(), self._content.document())

    def is_recorded(self, path: JsonPath) -> bool:
        return self._tags.get(path) in self._recorded

    def is_unrecorded(self, path: JsonPath) -> bool:
        return path in self.values and not self.is_recorded(path)

    def may_be_replacement(self, path: JsonPath) -> bool:
        return self.is_unrecorded(path) or is_plaintext(self.values.get(path))
