"""Secrets that Keboola would store in clear, since it encrypts only the single value of a `#` key."""

import re
from collections.abc import Collection

from kbc_iac.flows.rules.findings import Findings, warning
from kbc_iac.model.config import Config
from kbc_iac.model.secrets import STRUCTURED_SECRET, is_cipher, is_plaintext, strays_in
from kbc_iac.model.values import Json, JsonObject, JsonPath, by_index, dig, leaves

_PASSWORD = "password|passwd|passphrase|pwd"
_ENDING = rf"(?:{_PASSWORD}|secret|token|(?:api|private|secret|secret.?access|account).?key)"
_ENDING_IN_JSON = re.compile(rf'{_ENDING}"')
_SECRET_NAME = re.compile(rf"(?!#)[\w.-]*{_ENDING}")
# Places in a list of results, and switches such as `use_token`.
_OTHER_NAME = re.compile(r"page|paging|pagination|next|cursor|continuation|sync|delta|^(?:use|has|is)[_-]")
# Under these, a key is the name of a field or a column.
_ABOUT_FIELDS = frozenset(("mapping", "mappings", "columns", "column_metadata", "pagination", "placeholders"))


def check_unencrypted(config: Config, sensitive: Collection[str]) -> Findings:
    """Walking every body is slow in a large project, so a search of its text picks the few that need it."""
    if STRUCTURED_SECRET.search(config.text):
        yield from _check_structures(config.document())
    text = config.text.lower()
    starts = (text.rfind('"', 0, ending.start()) + 1 for ending in _ENDING_IN_JSON.finditer(text))
    if any(_SECRET_NAME.match(text, start) for start in starts):
        yield from _check_names(config.document(), sensitive)


def _check_structures(document: JsonObject) -> Findings:
    for stray, value in strays_in(document).items():
        if not is_cipher(value):
            path = by_index(document, stray)
            depth = next(depth for depth, step in enumerate(path) if str(step).startswith("#"))
            message = f"`{path[depth]}` holds an object or a list, and only single values are encrypted"
            hint = "put the # on each secret inside it, or store it as one text"
            yield warning("structured-secret", message, hint, path[: depth + 1])


def _check_names(document: JsonObject, sensitive: Collection[str]) -> Findings:
    for path, value in leaves(document):
        is_variable = path[-1] == "value" and path[-3:-2] == ("values",)
        name = str(dig(document, *path[:-1], "name") if is_variable else path[-1])
        if _is_secret(name.lower(), value, path) and str(value) not in sensitive:
            message = f"`{name}` looks like a secret, and Keboola would store it in clear: its name has no #"
            hint = f'write "#{name}": ${{secret.NAME}}, or allow this finding if it is no secret'
            yield warning("unencrypted-secret", message, hint, path)


def _is_secret(name: str, value: Json, path: JsonPath) -> bool:
    if not _SECRET_NAME.fullmatch(name) or _OTHER_NAME.search(name) or not _ABOUT_FIELDS.isdisjoint(path):
        return False
    if type(value) not in (str, int) or not is_plaintext(value) or "{{" in str(value):
        return False
    # `access_token: data.access_token` says where a reply has the token.
    return bool(re.search(_PASSWORD, name)) or str(value).lower().rpartition(".")[2] != name
