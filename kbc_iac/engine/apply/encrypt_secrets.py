"""Encrypts every secret that an apply will write, before it writes anything."""

import re
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeAlias

from kbc_iac.files.read_files import LOCALE_HINT, has_undecodable_bytes
from kbc_iac.keboola.session import Session
from kbc_iac.model.content import Content, SameContent
from kbc_iac.model.diagnostics import Diagnostic, error
from kbc_iac.model.json_values import Json, JsonPath
from kbc_iac.model.plan import BOOKKEEPING, Change
from kbc_iac.model.secrets import is_plaintext, secret_name

# A value such as `***`, copied from a log or a plan, would be encrypted and replace the real secret.
_MASK = re.compile(r"\*{3,}|[\[(<](redacted|hidden|sensitive|secret \d+)[\])>]", re.IGNORECASE)

_Writes: TypeAlias = Iterable[tuple[str, Content]]  # each with its address


def secret_variables(environment: str, name: str) -> tuple[str, str]:
    """Returns the names of the two environment variables that can supply a secret, in order of precedence."""
    return f"KBC_SECRET_{re.sub('[^A-Z0-9]', '_', environment.upper())}__{name}", f"KBC_SECRET_{name}"


def secret_users(writes: _Writes) -> Mapping[str, Iterable[str]]:
    """Returns the name of each secret that must be written, with the addresses that it is written to."""
    users: dict[str, dict[str, None]] = {}
    for address, content in writes:
        for name in filter(None, map(secret_name, content.secrets.values())):
            users.setdefault(name, {})[address] = None
    return users


def supplied_secrets(
    writes: _Writes, environment: str, environ: Mapping[str, str]
) -> tuple[dict[str, str], list[Diagnostic]]:
    """Returns the value of each secret that must be written, and an error for each missing or unusable value."""
    values, errors = {}, []
    for name, addresses in sorted(secret_users(writes).items()):
        variables = secret_variables(environment, name)
        values[name] = value = next(filter(None, map(environ.get, variables)), "")
        if not value:
            message = f"the secret {name} must be written to {', '.join(addresses)}, and has no value"
            errors.append(error("missing-secret", message, f"set {' or '.join(variables)}"))
        elif _MASK.fullmatch(value) or not is_plaintext(value):
            message = f"the value of the secret {name} is a mask, a cipher or a placeholder"
            errors.append(error("unusable-secret", message, "supply the secret itself"))
        elif has_undecodable_bytes(value):
            errors.append(error("not-utf-8", f"the value of the secret {name} cannot be read", LOCALE_HINT))
    return values, errors


class Encryptor:
    def __init__(self, session: Session, secrets: Mapping[str, str]) -> None:
        self._session = session
        self._secrets = secrets
        # By the component that may decrypt it, and by the `${secret.NAME}` or the live plaintext that it replaces.
        self._ciphers: dict[tuple[str | None, Json], str] = {}

    def prepare(self, writes: _Writes) -> None:
        """Has Keboola encrypt each secret that has not been encrypted yet, in one request for each component."""
        missing: dict[str | None, dict[Json, None]] = {}
        for _, content in writes:
            for _, component, value in _unencrypted(content):
                if (component, value) not in self._ciphers:
                    missing.setdefault(component, {})[value] = None
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._encrypt, missing, missing.values()))

    def encrypted(self, content: SameContent) -> SameContent:
        """Returns the content with each secret replaced by the encrypted value that `prepare` got for it."""
        ciphers = {path: self._ciphers[component, value] for path, component, value in _unencrypted(content)}
        return content.with_secrets(ciphers)

    def for_change(self, change: Change) -> Change:
        """Returns the change with its secrets encrypted, so that no kind can send a placeholder by mistake."""
        if change.action in BOOKKEEPING or change.intent.wanted is None:
            return change
        return replace(change, intent=replace(change.intent, wanted=self.encrypted(change.intent.wanted)))

    def _encrypt(self, component: str | None, values: Iterable[Json]) -> None:
        plaintexts = [self._secrets[name] if (name := secret_name(value)) else value for value in values]
        ciphers = self._session.encryption.encrypt(plaintexts, component)
        for value, cipher in zip(values, ciphers, strict=True):
            self._ciphers[component, value] = cipher


def _unencrypted(content: Content) -> Iterator[tuple[JsonPath, str | None, Json]]:
    for path, value in content.secrets.items():
        if secret_name(value) or is_plaintext(value):
            yield path, content.decrypted_by(path), value
