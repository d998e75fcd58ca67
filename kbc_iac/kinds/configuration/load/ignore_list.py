"""`ignore:` lists JSON Pointers into a configuration's document."""

from collections.abc import Mapping

from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.json_values import Pointer

_DOCUMENT_KEYS = frozenset(
    {"name", "description", "disabled", "folder", "configuration", "rows", *TRIGGERS_AND_NOTIFICATIONS}
)


def parse_pointer(text: str, row_ids: Mapping[str, str]) -> Pointer:
    if not text.startswith("/") or text.endswith("/"):
        message = f'"{text}" is not a JSON Pointer to a value'
        raise KbcIacError(error("invalid-pointer", message, "write it as /configuration/parameters/NAME"))
    steps = [step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:]]
    match steps:
        case ["variables" | "schedules" as part, *_] | ["rows", _, "variables" as part, *_]:
            message = f"`ignore` cannot reach into `{part}`, which Keboola keeps in other configurations"
            hint = "write them as a `kind: config` with its own `ignore`; this body starts at /configuration"
            raise KbcIacError(error("invalid-pointer", message, hint))
        case ["rows" | "triggers" | "notifications", _, "id" | "*"]:
            message = "an id cannot be ignored, since it tells which item is which"
            raise KbcIacError(error("invalid-pointer", message, "name the other fields, or the whole item"))
        case ["rows", row, *rest]:
            return ("rows", row_ids.get(row, row), *rest)
    return tuple(steps) if steps[0] in _DOCUMENT_KEYS else ("configuration", *steps)
