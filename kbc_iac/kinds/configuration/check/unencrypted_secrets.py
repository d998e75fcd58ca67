"""Warns about secrets that Keboola would store unencrypted. It encrypts only a single value under a `#` key."""

import re
from collections.abc import Collection

from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.model.check_findings import Findings, warning_at
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, by_index, dig, leaves
from kbc_iac.model.secrets import STRUCTURED_SECRET, is_cipher, is_plaintext, unusual_secrets_in

_SECRET = r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|(?:api|private|secret|secret.?access|account).?key)"
_SUFFIX = r"(?:.?(?:\d+|prod|production|dev|test|staging|old|new))?"  # as in `password_prod`
_ENDING_IN_JSON = re.compile(rf'{_SECRET}{_SUFFIX}"')
_NAME_IN_JSON = re.compile(rf'[\w.-]*{_SECRET}{_SUFFIX}"')

# The next three patterns match a key that has been split into words: `nextPageToken` is "next page token".
_SECRET_NAME = re.compile(rf"(?:^| |(?!pass\b))({_SECRET}){_SUFFIX}$")
_HARMLESS_NAME = re.compile(
    r"^(?:use|has|is) "
    r"|\b(?:(?:next)?page|paging|pagination|next|cursor|continuation|sync|delta|start|stop|end) ?token\b"
    r"|\b(?:first|second|single|multi) pass\b"
)
_LIST_OF_COLUMN_NAMES = re.compile(r"\b(?:mappings?|columns|types|column metadata|pagination|placeholders)$")
_SWITCHES = frozenset(("yes", "no", "true", "false", "on", "off"))

# In each of these patterns, the group captures the secret itself.
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\n)++([\w+/]+)")
_HEADER = re.compile(r"""(?i)authorization["']?: *["']?(?:bearer|basic|token) +([^\s"']+)""")
_URL = re.compile(r"""://[^\s/:@"']*+:([^\s/@"']++)@""")
_SECRETS_IN_TEXT = {
    "a private key": _PRIVATE_KEY,
    "an Authorization header": _HEADER,
    "a URL with a password": _URL,
}
# What code and examples write instead of a real secret: `$PW`, `{pw}`, `%s`, `<token>`, `***` or `password`.
_FAKE_SECRET = re.compile(rf"(?i)[$<*{{]|%[s(]|(?:your.?)?{_SECRET}$")

_ALLOW = "if it is no secret, write `allow: [unencrypted-secret]`"


def check_unencrypted_secrets(config: Config, project: ProjectAfterApply) -> Findings:
    """Warns about secrets that would be stored unencrypted. A quick text search first rules out most files."""
    if STRUCTURED_SECRET.search(config.text):
        yield from _check_structures(config.document())
    text = config.text.lower()
    starts = (text.rfind('"', 0, ending.start()) + 1 for ending in _ENDING_IN_JSON.finditer(text))
    if (
        any(_NAME_IN_JSON.match(text, start) for start in starts)
        or "private key-----" in text
        or "authorization" in text
        or _URL.search(text)
    ):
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
        if isinstance(path[-1], str) and _is_named_as_secret(name, value, keys[:-1]):
            message = f"`{name}` looks like a secret, and Keboola would store it in clear: its name has no #"
            hint = f'write "#{name}": ${{secret.NAME}}; {_ALLOW}'
            yield warning_at("unencrypted-secret", message, hint, path)
        elif _is_in_plain_body(keys) and (kind := _secret_inside(f"{name}: {value}", sensitive)):
            message = f"`{name}` holds {kind}, and Keboola would store it in clear"
            hint = f"use a # key with ${{secret.NAME}}, or else a `sensitive` variable; {_ALLOW}"
            yield warning_at("unencrypted-secret", message, hint, path)


def _is_in_plain_body(keys: list[str]) -> bool:
    """Says whether a path is inside `configuration` and under no `#` key. Descriptions may show example secrets."""
    return "configuration" in keys and not any(key.startswith("#") for key in keys)


def _is_named_as_secret(name: str, value: Json, parent_keys: list[str]) -> bool:
    words, text = _words(name), str(value).lower()
    secret = _SECRET_NAME.search(words)
    if not secret or _HARMLESS_NAME.search(words) or not re.fullmatch(r"[\w.-]+", name):
        return False
    if type(value) not in (str, int) or text in _SWITCHES or "{{" in text:
        return False
    if any(_LIST_OF_COLUMN_NAMES.search(_words(key)) for key in parent_keys):
        return False
    if secret[1] in ("token", "pass") and text.isdigit():  # a count, as in `max_token: 100`
        return False
    # `access_token: data.access_token` says where a reply has the token.
    return secret[1].startswith(("pass", "pwd")) or text.rpartition(".")[2] != name.lower()


def _secret_inside(text: str, sensitive: Collection[str]) -> str | None:
    """Returns the kind of secret that the text contains, such as "a private key", or None."""
    for kind, pattern in _SECRETS_IN_TEXT.items():
        for secret in pattern.findall(text):
            is_masked = any(known in text and (known in secret or secret in known) for known in sensitive)
            if not is_masked and not _FAKE_SECRET.match(secret):
                return kind
    return None


def _words(key: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z\d])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)", " ", key).strip().lower()
