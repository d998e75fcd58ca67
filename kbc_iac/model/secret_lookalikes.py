"""Recognizes a value that is not marked as a secret and looks like one, by its name or by its content."""

import re
from collections.abc import Collection, Sequence

from kbc_iac.model.json_values import Json

_SECRET = r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|(?:api|private|secret|secret.?access|account).?key)"
_SUFFIX = r"(?:.?(?:\d+|prod|production|dev|test|staging|old|new))?"  # as in `password_prod`
# One pattern for each last word of `_SECRET`: a search is many times faster if the pattern starts with plain text.
_ENDINGS_IN_JSON = [
    re.compile(rf'{word}{_SUFFIX}"') for word in ("pass(?:word|wd|phrase)?", "pwd", "secret", "token", "key")
]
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


def may_have_secret(json_text: str) -> bool:
    """Searches JSON text quickly, to rule out most resources before their values are looked at one by one."""
    text = json_text.lower()
    endings = (ending for pattern in _ENDINGS_IN_JSON for ending in pattern.finditer(text))
    starts = (text.rfind('"', 0, ending.start()) + 1 for ending in endings)
    has_name = any(_NAME_IN_JSON.match(text, start) for start in starts)
    return has_name or "private key-----" in text or "authorization" in text or bool(_URL.search(text))


def is_named_as_secret(name: str, value: Json, parent_keys: Sequence[str] = ()) -> bool:
    words = _words(name)
    text = str(value).lower()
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


def secret_inside(text: str, sensitive: Collection[str]) -> str | None:
    """Returns the kind of secret that the text contains, such as "a private key", or None."""
    for kind, pattern in _SECRETS_IN_TEXT.items():
        for secret in pattern.findall(text):
            is_masked = any(known in text and (known in secret or secret in known) for known in sensitive)
            if not is_masked and not _FAKE_SECRET.match(secret):
                return kind
    return None


def _words(key: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z\d])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)", " ", key).strip().lower()
