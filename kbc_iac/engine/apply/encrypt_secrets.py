"""Encrypts every secret that an apply will write, before it writes anything."""

import re
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from kbc_iac.engine.plan.keep_or_rotate_secrets import reader_of
from kbc_iac.files.read_files import LOCALE_HINT, is_garbled
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.apply.delay_removals import with_leftovers
from kbc_iac.model.configuration import Config
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.json_values import Json
from kbc_iac.model.plan import BOOKKEEPING, Change
from kbc_iac.model.secrets import is_plaintext, secret_name

# Copied from a log or a plan, it would be encrypted and replace the real secret.
_MASK = re.compile(r"\*{3,}|[\[(<](redacted|hidden|sensitive|secret \d+)[\])>]", re.IGNORECASE)

_Binding = tuple[str | None, Json]  # a component, and a secret's reference or a live plaintext


def secret_variables(environment: str, name: str) -> tuple[str, str]:
    """The environment variables that can supply a secret, strongest first."""
    return f"KBC_SECRET_{re.sub('[^A-Z0-9]', '_', environment.upper())}__{name}", f"KBC_SECRET_{name}"


def supplied_secrets(
    changes: Iterable[Change], environment: str, environ: Mapping[str, str]
) -> dict[str, str]:
    """The value of each secret that must be written."""
    values: dict[str, str] = {}
    missing: dict[str, dict[str, None]] = {}
    for change in changes:
        for _, value in _unsealed(change):
            if name := secret_name(value):
                values[name] = next(filter(None, map(environ.get, secret_variables(environment, name))), "")
                if not values[name]:
                    missing.setdefault(name, {})[change.address] = None
    problems = [
        error(
            "missing-secret",
            f"the secret {name} must be written to {', '.join(users)}, and has no value",
            f"set {' or '.join(secret_variables(environment, name))}",
        )
        for name, users in sorted(missing.items())
    ]
    problems += [
        error(
            "unusable-secret",
            f"the value of the secret {name} is a mask, a cipher or a placeholder",
            "supply the secret itself",
        )
        for name, value in sorted(values.items())
        if value and (_MASK.fullmatch(value) or not is_plaintext(value))
    ]
    problems += [
        error("not-utf-8", f"the value of the secret {name} cannot be read", LOCALE_HINT)
        for name, value in sorted(values.items())
        if is_garbled(value)
    ]
    if problems:
        raise KbcIacError(*problems)
    return values


class Sealer:
    def __init__(self, session: Session, secrets: Mapping[str, str]) -> None:
        self._session = session
        self._secrets = secrets
        self._ciphers: dict[_Binding, str] = {}

    def prepare(self, changes: Iterable[Change]) -> None:
        """One request for each component."""
        waiting: dict[str | None, list[Json]] = {}
        for component, value in dict.fromkeys(binding for change in changes for binding in _unsealed(change)):
            if (component, value) not in self._ciphers:
                waiting.setdefault(component, []).append(value)
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._encrypt, waiting, waiting.values()))

    def sealed(self, config: Config) -> Config:
        unsealed = ((path, value) for path, value in config.secrets.items() if _is_unsealed(value))
        return config.with_secrets(
            {path: self._ciphers[reader_of(config, path), value] for path, value in unsealed}
        )

    def _encrypt(self, component: str | None, values: list[Json]) -> None:
        plaintexts = [self._secrets[name] if (name := secret_name(value)) else value for value in values]
        ciphers = self._session.encryption.encrypt(plaintexts, component)
        self._ciphers.update(
            {(component, value): cipher for value, cipher in zip(values, ciphers, strict=True)}
        )


def _unsealed(change: Change) -> Iterator[_Binding]:
    wanted = change.intent.wanted
    if wanted is not None and change.action not in BOOKKEEPING:
        held = with_leftovers(wanted, change.intent.before).secrets
        yield from ((reader_of(wanted, path), value) for path, value in held.items() if _is_unsealed(value))


def _is_unsealed(value: Json) -> bool:
    return secret_name(value) is not None or is_plaintext(value)
