"""Secrets that `pull` had to leave out: it writes `""` in their place, and lists the place under `ignore`."""

from collections.abc import Iterator

from kbc_iac.compare.ignored_paths import keeping_ignored
from kbc_iac.kinds.configuration.live import LiveConfig
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.findings import Findings, error_at, warning_at
from kbc_iac.model.json_values import Json, JsonPath, Pointer, children, dig, leaves


def check_blanks(resource: ConfigResource, found: LiveConfig | None) -> Findings:
    """The project that was pulled from keeps its own value there. Any other has none."""
    config = resource.content
    document = config.document()
    blanks = [path for pointer in resource.ignore for path in _blanks_at(pointer, document, ())]
    if not blanks:
        return
    applied = keeping_ignored(config, found.content, resource.ignore).document() if found else document
    for path in blanks:
        # An empty `#` key, or an empty name, is not of pull's making.
        if (
            "configuration" not in path
            or str(path[-1]).startswith("#")
            or dig(applied, *path) not in ("", None)
        ):
            continue
        pointer = "/".join(map(str, path))
        message = f"/{pointer} has no value in this project, and the file has only an ignored blank"
        if not found and _is_under_secret_key(path):  # the new configuration's credential would be broken
            hint = (
                '`pull` left a secret out there. Write {attr: "#name"} in its place, with "#name": ${secret.NAME} '
                "beside it, and drop the pointer; or write `allow: [secret-left-out]` and set it in Keboola's UI"
            )
            yield error_at("secret-left-out", message, hint, path)
        # Outside a `#` key, the place may be one that is rightly empty. That is said only once.
        elif not found or _is_under_secret_key(path):
            hint = "`pull` leaves a secret out this way; set the value in Keboola's UI once it exists"
            yield warning_at("blank-secret", message, hint, path)


def _blanks_at(pointer: Pointer, value: Json, path: JsonPath) -> Iterator[JsonPath]:
    if not pointer:
        if value == "" or _is_under_secret_key(path):
            yield from (at for at, leaf in leaves(value, path) if leaf == "")
        return
    for index, (name, child) in enumerate(children(value)):
        step = index if isinstance(value, list) else name
        if pointer[0] in ("*", str(name), str(step)):
            yield from _blanks_at(pointer[1:], child, (*path, step))


def _is_under_secret_key(path: JsonPath) -> bool:
    return any(str(step).startswith("#") for step in path)
