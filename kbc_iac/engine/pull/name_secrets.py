"""Keeps ciphers and plaintext secrets off the disk, by writing `${secret.NAME}` in their place."""

import re
from collections.abc import Iterable

from kbc_iac.engine.plan.keep_or_rotate_secrets import cipher_digest, with_ciphers
from kbc_iac.engine.pull.pull_progress import FileEdit, PullState
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.engine.pull.safe_unique_names import slug, take_name
from kbc_iac.model.content import Content
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, Pointer, leaves
from kbc_iac.model.last_applied_record import SecretEntry
from kbc_iac.model.live import LiveResource
from kbc_iac.model.secrets import (
    SECRET_NAME,
    STRUCTURED_SECRET,
    is_cipher,
    is_plaintext,
    map_unusual_secrets,
    secret_name,
    secret_reference,
)


class SecretNamer:
    """Replaces the secrets in pulled resources with `${secret.NAME}`, choosing a unique name for each new one."""

    def __init__(self, state: PullState, index: ResourceIndex) -> None:
        self._state = state
        self._index = index
        contents = state.directory.desired.contents().values() if state.merges or state.importing else ()
        used = [secret_name(value) or "" for content in contents for value in content.secrets.values()]
        used += (entry.name for key in state.importing for entry in _recorded(state.live[key]))
        self._taken = {name.upper() for name in used}

    def without_secrets(self, content: Content, edit: FileEdit) -> Content:
        """Replaces the secrets in a pulled resource with placeholders, and notes each one in the file's edit."""
        values = content.secrets
        existing = self._state.live[content.key]
        merge = self._state.merges.get(content.key)
        resource = self._state.resources.get(content.key)
        known = merge.secret_names if merge else _recorded_names(content, existing)
        content = _blank_misplaced(content, resource.content.document() if resource else {}, edit)
        places = (path for path, value in values.items() if _is_secret(value))
        chosen = {path: known[path] if path in known else self._new_name(content, path) for path in places}
        names = {path: name for path, name in chosen.items() if name}
        named = content.with_secrets({path: secret_reference(name) for path, name in names.items()})
        edit.new_secrets += [name for path, name in names.items() if edit.is_new or path not in known]
        if names and existing.baseline:  # without a baseline, the plan keeps the live cipher anyway
            desired = self._state.directory.desired
            applied = with_ciphers(named, existing, existing.base, desired).as_applied.secrets
            replaced = (path for path in names if applied[path] != values[path])
            edit.accepted_ciphers += [(names[path], cipher_digest(values[path])) for path in replaced]
        return named

    def _new_name(self, content: Content, path: JsonPath) -> str:
        """Returns a name such as ORDERS_PASSWORD, for `#password` in `config.orders`."""
        address = self._index.addresses[content.key]
        puller = self._state.pullers[content.key.kind]
        words = [address.root.key, *address.part_steps[1:2], *puller.secret_words(content, path, self._index)]
        stem = "-".join(filter(None, (slug(word, 80) for word in words)))
        return take_name((stem if stem[:1].isalpha() else f"secret-{stem}").upper(), self._taken)


def kept_secret_names(written: Content, as_live: Content, merged: Content) -> dict[JsonPath, str | None]:
    """Works out which secrets keep their `${secret.NAME}` after a merge, and returns each name by its new path."""
    names = {path: secret_name(value) for path, value in written.secrets.items()}
    old = {path: value for path, value in as_live.secrets.items() if _is_secret(value)}
    kept: dict[JsonPath, str | None] = {}
    ciphers: dict[str, Json] = {}
    for path, value in merged.secrets.items():
        sources = [at for at in (path, *old) if at in old and old[at] == value]
        if not sources and names.get(path) and old.get(path) not in merged.secrets.values():
            sources = [path]
        # One name cannot serve two ciphers.
        if sources and (not (name := names[sources[0]]) or ciphers.setdefault(name, value) == value):
            kept[path] = name
    return kept


def _is_secret(value: Json) -> bool:
    return is_cipher(value) or is_plaintext(value)


def _recorded(existing: LiveResource) -> Iterable[SecretEntry]:
    return existing.record.secrets if existing.record else ()


def _recorded_names(content: Content, existing: LiveResource) -> dict[JsonPath, str | None]:
    """Looks up the names of a resource's secrets in its last-applied record, so that an import reuses them."""
    entries = (entry for entry in _recorded(existing) if re.fullmatch(SECRET_NAME, entry.name))
    names = {entry.cipher: entry.name for entry in entries}
    digests = {path: cipher_digest(value) for path, value in content.secrets.items() if is_cipher(value)}
    return {path: names[digest] for path, digest in digests.items() if digest in names}


def _blank_misplaced(content: Content, in_file: JsonObject, edit: FileEdit) -> Content:
    """Replaces a secret with "" where `${secret.NAME}` is not allowed, unless the file already has that value."""
    has_other_ciphers = content.text.count('"KBC::') > sum(map(is_cipher, content.secrets.values()))
    if not has_other_ciphers and not STRUCTURED_SECRET.search(content.text):
        return content
    written = [value for _, value in leaves(in_file)]
    pointers: list[Pointer] = []

    def blank(path: JsonPath, value: Json) -> Json:
        if value in written:
            return value
        # With its id blank, an item cannot be paired with the live one, so the whole list is ignored.
        is_item_id = path[-1] == "id" and isinstance(path[-2], int)
        pointers.append(tuple(map(str, path[:-2] if is_item_id else path)))
        return ""

    document = map_unusual_secrets(content.document(), blank)
    edit.blanked += dict.fromkeys(pointers)
    return content.from_document(content.key, document)
