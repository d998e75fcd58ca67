"""What the job runner demands of every body, whatever its component."""

from collections.abc import Iterator

from kbc_iac.flows.code_in_configuration import codes_in
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.configuration import Config
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.findings import Findings, error_at, warning_at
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
_NO_CODE = ('"script":[]', '"script":[""]', '"code_content":[]', '"code_content":[""]')


def stored_bodies(config: Config) -> Iterator[tuple[JsonPath, JsonObject]]:
    """The root body and each row's, with their paths in the document."""
    yield ("configuration",), config.configuration
    for index, row in enumerate(config.rows):
        yield ("rows", index, "configuration"), row.configuration


def check_bodies(config: Config) -> Findings:
    for path, body in stored_bodies(config):
        yield from check_root_keys(body, path)
        if path[0] == "rows" and _has_processors(body) and _has_processors(config.configuration):
            message = "a job fails when both the configuration and its row have processors"
            yield error_at("processors-twice", message, "keep them in one place", (*path, "processors"))


def check_code_files(resource: ConfigResource) -> Findings:
    """An empty `script` is written on purpose, but an empty file is more often an accident."""
    if not any(text in resource.content.text for text in _NO_CODE):
        return
    for root, body in stored_bodies(resource.content):
        for steps in (("code_content",), *(code.path for code in codes_in(body))):
            if (
                dig(body, *steps) in ([], [""])
                and resource.place(path := (*root, *steps)).file != resource.file
            ):
                message = f"the file is empty, so {resource.address} gets no code from it"
                yield warning_at(
                    "empty-code-file", message, "put the code back, or stop naming the file", path
                )


def check_root_keys(body: JsonObject, path: JsonPath) -> Findings:
    for key in body:
        if key not in _ROOT_KEYS:
            hint = did_you_mean(key, _ROOT_KEYS, "a component's own settings belong under `parameters`")
            yield error_at(
                "unknown-root-key", f"`{key}` at the top of a body fails the job", hint, (*path, key)
            )


def _has_processors(body: JsonObject) -> bool:
    return bool(dig(body, "processors", "before") or dig(body, "processors", "after"))
