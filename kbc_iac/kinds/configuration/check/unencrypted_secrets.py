"""Warns about secrets that Keboola would store unencrypted. It encrypts only a single value under a `#` key."""

from collections.abc import Collection

from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.model.check_findings import Findings, warning_at
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import JsonObject, by_index, dig, leaves
from kbc_iac.model.secret_lookalikes import is_named_as_secret, may_have_secret, secret_inside
from kbc_iac.model.secrets import STRUCTURED_SECRET, is_cipher, is_plaintext, unusual_secrets_in

_ALLOW = "if it is no secret, write `allow: [unencrypted-secret]`"


def check_unencrypted_secrets(config: Config, project: ProjectAfterApply) -> Findings:
    """Warns about secrets that would be stored unencrypted."""
    if STRUCTURED_SECRET.search(config.text):
        yield from _check_structures(config.document())
    if may_have_secret(config.text):
        yield from _check_values(config.document(), project.sensitive)


def _check_structures(document: JsonObject) -> Findings:
    for path_by_id, value in unusual_secrets_in(document).items():
        if not is_cipher(value):
            path = by_index(document, path_by_id)
            depth = next(depth for depth, step in enumerate(path) if str(step).startswith("#"))
            message = f"`{path[depth]}` holds an object or a list, and only single values are encrypted"
            hint = "put the # on each secret inside it, or store it as one text"
            yield warning_at("structured-secret", message, hint, path[: depth + 1])


def _check_values(document: JsonObject, sensitive: Collection[str]) -> Findings:
    for path, value in leaves(document):
        keys = [step for step in path if isinstance(step, str)]
        is_variable = path[-1] == "value" and path[-3:-2] == ("values",)
        name = str(dig(document, *path[:-1], "name")) if is_variable else keys[-1]
        if name.startswith("#") or not is_plaintext(value) or str(value) in sensitive:
            continue
        if isinstance(path[-1], str) and is_named_as_secret(name, value, keys[:-1]):
            message = f"`{name}` looks like a secret, and Keboola would store it in clear: its name has no #"
            hint = f'write "#{name}": ${{secret.NAME}}; {_ALLOW}'
            yield warning_at("unencrypted-secret", message, hint, path)
        elif _is_in_plain_body(keys) and (kind := secret_inside(f"{name}: {value}", sensitive)):
            message = f"`{name}` holds {kind}, and Keboola would store it in clear"
            hint = f"use a # key with ${{secret.NAME}}, or else a `sensitive` variable; {_ALLOW}"
            yield warning_at("unencrypted-secret", message, hint, path)


def _is_in_plain_body(keys: list[str]) -> bool:
    """Says whether a path is inside `configuration` and under no `#` key. Descriptions may show example secrets."""
    return "configuration" in keys and not any(key.startswith("#") for key in keys)
