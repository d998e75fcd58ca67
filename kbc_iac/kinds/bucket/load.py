"""Describes `kind: bucket` files to the loader."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from kbc_iac.engine.load.file_kind import FileKind
from kbc_iac.engine.load.resource_file import ResourceFile
from kbc_iac.kinds.bucket.content import LINK, NAME, SHARE, BucketContent
from kbc_iac.kinds.storage.file_form import (
    ANY_NAME,
    BUCKET_ID,
    NAME_RULE,
    StorageForm,
    check_name,
    common_settings,
    ignored_path,
    refuse_fields,
)
from kbc_iac.model.desired import Resource
from kbc_iac.model.json_values import Json
from kbc_iac.model.storage_ids import BUCKET, bucket_key
from kbc_iac.syntax.schema_errors import Form, FormError
from kbc_iac.templates.address_book import AddressBook, Definition, RefTarget
from kbc_iac.templates.expandable_lists import FileLayout

_ID_HINT = f"write it as in.c-NAME or out.c-NAME; in NAME, {NAME_RULE}"


def _as_number(value: Json) -> Json:
    return int(value) if isinstance(value, str) and value.isdecimal() else value  # as from --var


def _with_one_message(value: Json, validate: ValidatorFunctionWrapHandler) -> Json:
    try:
        return validate(value)
    except ValidationError:
        choices = "organization, organization-project, or {projects: [2001, 2002]}"
        hint = f"write exactly {choices}; to stop sharing, remove it"
        raise FormError("does not say who may link the bucket", hint) from None


_ProjectId = Annotated[int, Field(ge=1), BeforeValidator(_as_number, json_schema_input_type=int | str)]


class SharedWith(Form):
    projects: list[_ProjectId] = Field(min_length=1, description="The ids of the projects that may link it.")


class LinkForm(Form):
    project: _ProjectId = Field(description="The id of the project that shares the bucket.")
    bucket: str = Field(description="The bucket's id in that project.")


_Share = Literal["organization", "organization-project"] | SharedWith | None


class BucketForm(StorageForm):
    """A Storage bucket, or a link to one that another project shares."""

    kind: Literal["bucket"]
    id: str | None = Field(None, description="Such as out.c-reporting. By default, from `stage` and the key.")
    stage: Literal["in", "out"] | None = None
    name: str | None = Field(None, description="The display name.")
    share: Annotated[_Share, WrapValidator(_with_one_message)] = Field(None, description="Who may link it.")
    link: LinkForm | None = Field(None, description="The shared bucket that this one shows.")


def _register_ids(file: Definition, form: BucketForm, book: AddressBook) -> None:
    report = file.report
    if form.id is None and form.stage is None:
        hint = "add `stage: in` or `stage: out`, or an `id`"
        report.error(("stage",), "missing-key", "`stage` is missing", hint)
    elif form.id and form.stage and not form.id.startswith(f"{form.stage}."):
        report.error(("stage",), "conflicting-keys", "`stage` is not the one in `id`", "remove `stage`")
    default = f"{form.stage or 'in'}.c-{file.key}"
    bucket_id = book.add(file, RefTarget(bucket_key(default if form.id is None else form.id))).id
    hint = f"rename the file, or write an `id`: {NAME_RULE}" if bucket_id == default else _ID_HINT
    report.is_usable &= check_name(report, ("id",), bucket_id, BUCKET_ID, "a bucket's id", hint)


def _compile(file: ResourceFile, form: BucketForm, book: AddressBook) -> list[Resource]:
    report, share = file.report, form.share
    if form.name is not None:
        check_name(report, NAME, form.name, ANY_NAME, "a display name", NAME_RULE)
    if form.link:
        check_name(report, ("link", "bucket"), form.link.bucket, BUCKET_ID, "a bucket's id", _ID_HINT)
        reason = "a linked bucket takes it from its source"
        refuse_fields(report, form, ("description", "metadata", "share"), reason)
    settings = {
        NAME: form.name,
        **common_settings(form, report),
        SHARE: {"projects": list(dict.fromkeys(share.projects))} if isinstance(share, SharedWith) else share,
        LINK: form.link and form.link.model_dump(),
    }
    return [replace(file.resource(BucketContent.of(book[file.address].key, settings)), drop=form.drop)]


_LAYOUT = FileLayout(user_named=("metadata",))
FILE_KIND = FileKind(BUCKET, BucketForm, _register_ids, _compile, _LAYOUT, ignored_path)
