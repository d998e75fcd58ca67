"""What the files of buckets and tables share: descriptions, metadata, `drop`, and the rules for names."""

import re
from collections.abc import Iterable

from pydantic import Field

from kbc_iac.engine.load.file_kind import ResourceForm
from kbc_iac.kinds.storage.content import COLUMNS, DESCRIPTION, METADATA, Settings, StorageContent
from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import did_you_mean, fatal
from kbc_iac.model.json_values import JsonPath, Pointer, pointer_text
from kbc_iac.model.storage_ids import BRANCH_KEY, DESCRIPTION_KEY
from kbc_iac.templates.collect_file_errors import FileReport

NAME_RULE = "use only the letters A to Z, digits, _ and -"
ANY_NAME = re.compile(r"[\w-]+", re.ASCII)
BUCKET_ID = re.compile(r"(?:in|out)\.(?!c-$)[\w-]+", re.ASCII)
TABLE_ID = re.compile(r"(?:in|out)\.(?!c-\.)[\w-]+\.[\w-]{1,96}", re.ASCII)

_RESERVED_METADATA = {
    DESCRIPTION_KEY: "write it as `description`",
    BRANCH_KEY: "remove it: it marks what Keboola drops along with a branch",
}


class StorageForm(ResourceForm):
    description: str | None = Field(None, description="Cleared when this line is removed.")
    metadata: dict[str, str] = Field(default_factory=dict, description="Entries under the provider `user`.")
    drop: bool = Field(False, description="DESTROY it and its data. Removing the file never does.")


def common_settings(form: StorageForm, report: FileReport) -> Settings:
    for key, value in form.metadata.items():
        if key in _RESERVED_METADATA:
            message = f"`metadata` cannot have {key}"
            report.error((METADATA, key), "invalid-value", message, _RESERVED_METADATA[key])
        elif key.startswith("#"):
            hint = "remove the #; a secret belongs in a file with `kind: vault`"
            report.error((METADATA, key), "invalid-value", "metadata cannot hold a secret", hint)
        elif not (key.strip() and value.strip()):
            message = "Keboola may refuse a metadata entry whose key or value is empty"
            report.error((METADATA, key), "invalid-value", message, "fill it in, or remove it")
    metadata: Settings = {(METADATA, key): value for key, value in form.metadata.items()}
    return {DESCRIPTION: text_or_none(form.description), **metadata}


def text_or_none(text: str | None) -> str | None:
    """Trims a description, so that the line break after a YAML block is no difference. An empty one is none."""
    return (text or "").strip() or None


def check_name(
    report: FileReport, path: JsonPath, text: str, rule: re.Pattern[str], what: str, hint: str
) -> bool:
    """Reports a name or an id that Keboola would refuse, and returns whether it is sound."""
    if rule.fullmatch(text):
        return True
    report.error(path, "invalid-name", f'"{text}" cannot be {what}', hint)
    return False


def refuse_fields(report: FileReport, form: StorageForm, fields: Iterable[str], reason: str) -> None:
    for field in fields:
        if getattr(form, field) not in (None, {}, []):
            report.error((field,), "conflicting-keys", f"`{field}` cannot be set here: {reason}", "remove it")


def ignored_path(resource: Resource[StorageContent], pointer: Pointer) -> Pointer:
    fields = resource.content.fields
    if pointer[0] not in fields:
        hint = did_you_mean(pointer[0], fields, f"it must start with one of {', '.join(fields)}")
        raise fatal("invalid-pointer", f"{pointer_text(pointer)} is not a setting that can be ignored", hint)
    if pointer[0] == COLUMNS and len(pointer) != 3:
        hint = "leave the column out of the file, or name one of its settings, as in /columns/total/type"
        raise fatal("invalid-pointer", "a whole column cannot be ignored", hint)
    return pointer
