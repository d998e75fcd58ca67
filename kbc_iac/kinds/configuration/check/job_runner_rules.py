"""Checks the rules that Keboola's job runner has for the JSON of every configuration and row, of any component."""

from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.kinds.configuration.resource import stored_bodies
from kbc_iac.model.check_findings import Findings, error_at
from kbc_iac.model.configuration import Config
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import JsonObject, JsonPath, dig

_ROOT_KEYS = (
    "parameters",
    "storage",
    "processors",
    "runtime",
    "authorization",
    "artifacts",
    "action",
    "image_parameters",
    "variables_id",
    "variables_values_id",
    "shared_code_id",
    "shared_code_row_ids",
)


def check_bodies(config: Config, project: ProjectAfterApply) -> Findings:
    for path, body in stored_bodies(config):
        yield from check_root_keys(body, path)
        if path[0] == "rows" and _has_processors(body) and _has_processors(config.configuration):
            message = "a job fails when both the configuration and its row have processors"
            yield error_at("processors-twice", message, "keep them in one place", (*path, "processors"))


def check_root_keys(body: JsonObject, path: JsonPath) -> Findings:
    for key in body:
        if key not in _ROOT_KEYS:
            hint = did_you_mean(key, _ROOT_KEYS, "a component's own settings belong under `parameters`")
            message = f"`{key}` at the top of a body fails the job"
            yield error_at("unknown-root-key", message, hint, (*path, key))


def _has_processors(body: JsonObject) -> bool:
    return bool(dig(body, "processors", "before") or dig(body, "processors", "after"))
