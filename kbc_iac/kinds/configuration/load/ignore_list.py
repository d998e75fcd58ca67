"""Turns an entry of `ignore:` into a path in a configuration's document."""

from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS
from kbc_iac.model.diagnostics import fatal
from kbc_iac.model.json_values import Pointer

_FIELDS = ("name", "description", "disabled", "folder", "configuration", "rows", *TRIGGERS_AND_NOTIFICATIONS)


def ignored_path(resource: ConfigResource, steps: Pointer) -> Pointer:
    match steps:
        case ["variables" | "schedules" as part, *_] | ["rows", _, "variables" as part, *_]:
            message = f"`ignore` cannot reach into `{part}`, which Keboola keeps in other configurations"
            hint = "write them as a `kind: config` with its own `ignore`; this body starts at /configuration"
            raise fatal("invalid-pointer", message, hint)
        case ["rows" | "triggers" | "notifications", _, "id" | "*"]:
            message = "an id cannot be ignored, since it identifies the item"
            raise fatal("invalid-pointer", message, "name the other fields, or the whole item")
        case ["rows", row, *rest]:
            return ("rows", resource.row_ids.get(row, row), *rest)
    return steps if steps[0] in _FIELDS else ("configuration", *steps)
