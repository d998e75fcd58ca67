"""Checks for secrets that `pull` had to leave out. It writes `""` in their place, and lists the path under `ignore`."""

from collections.abc import Iterator

from kbc_iac.compare.ignored_paths import keeping_ignored
from kbc_iac.kinds.configuration.check.missing_in_project import TargetEnvironment
from kbc_iac.model.check_findings import Findings, error_at, warning_at
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonPath, Pointer, children, dig, leaves


def check_blank_secrets(config: Config, environment: TargetEnvironment) -> Findings:
    """Reports each secret that `pull` left blank in the file and that has no value in the target project either."""
    if not (ignore := environment.resources[config.key].ignore):
        return
    existing = environment.live.resources.get(config.key)
    document = config.document()
    blanks = [path for pointer in ignore for path in _blanks_at(pointer, document, ())]
    if blanks and existing:
        document = keeping_ignored(config, existing.content, ignore).document()
    for path in blanks:
        # `pull` never blanks a name or the value of a `#` key.
        is_from_pull = "configuration" in path and not str(path[-1]).startswith("#")
        if not is_from_pull or dig(document, *path) not in ("", None):
            continue
        pointer = "/".join(map(str, path))
        message = f"/{pointer} has no value in this project, and the file has only an ignored blank"
        if not existing and _is_under_secret_key(path):  # the new configuration's credential would be broken
            hint = (
                '`pull` left a secret out there. Write {attr: "#name"} in its place, with "#name": ${secret.NAME} '
                "beside it, and drop the pointer; or write `allow: [secret-left-out]` and set it in Keboola's UI"
            )
            yield error_at("secret-left-out", message, hint, path)
        # Outside a `#` key the value may be meant to be empty, so warn only when the configuration is created.
        elif not existing or _is_under_secret_key(path):
            hint = "`pull` leaves a secret out this way; set the value in Keboola's UI once it exists"
            yield warning_at("blank-secret", message, hint, path)


def _blanks_at(pointer: Pointer, value: Json, path: JsonPath) -> Iterator[JsonPath]:
    """Yields the path of each empty string at an `ignore` path. Under a `#` key, it also searches nested values."""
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
