"""Compiles `kind: table` files, and reports what Keboola would refuse or rewrite."""

import re
import unicodedata

from kbc_iac.engine.load.file_kind import FileKind
from kbc_iac.engine.load.resource_file import ResourceFile
from kbc_iac.engine.load.source_lines import SourceLines
from kbc_iac.kinds.storage.content import COLUMNS, SettingPath, Settings
from kbc_iac.kinds.storage.file_form import (
    BUCKET_ID,
    NAME_RULE,
    TABLE_ID,
    check_name,
    common_settings,
    ignored_path,
    refuse_fields,
    text_or_none,
)
from kbc_iac.kinds.table.column_types import (
    BACKEND_NAMES,
    ColumnType,
    InvalidTypeError,
    native_type,
    spellings,
)
from kbc_iac.kinds.table.content import ALIAS, PRIMARY_KEY, SAFE_COLUMN_NAME, TableContent, TableResource
from kbc_iac.kinds.table.file_form import AliasForm, ColumnForm, TableForm
from kbc_iac.model.check_findings import Findings, error_at
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import Json, JsonObject, JsonPath
from kbc_iac.model.storage_ids import TABLE, table_key
from kbc_iac.templates.address_book import AddressBook, Definition, RefTarget
from kbc_iac.templates.expandable_lists import FileLayout

_RESERVED_COLUMNS = ("oid", "tableoid", "xmin", "xmax", "cmin", "cmax", "ctid")
_TABLE_NAME = re.compile(r"[\w-]{1,96}", re.ASCII)
_NAME_HINT = f"{NAME_RULE}, and at most 96 of them"
_ID_HINT = f"write it as in.c-BUCKET.NAME or out.c-BUCKET.NAME; in NAME, {_NAME_HINT}"


def _register_ids(file: Definition, form: TableForm, book: AddressBook) -> None:
    report = file.report
    name = file.key if form.name is None else form.name
    if form.id is not None:
        if not report.instance_file(("id",)):  # an instance's `id` wins over its module's `bucket` and `name`
            refuse_fields(report, form, ("bucket", "name"), "`id` says it already")
    elif form.bucket is None:
        report.error(("bucket",), "missing-key", "`bucket` is missing", "add `bucket`, or the table's `id`")
        report.is_usable = False
    else:
        hint = "write ${ref.bucket.KEY.id}, or an id such as out.c-reporting"
        report.is_usable &= check_name(report, ("bucket",), form.bucket, BUCKET_ID, "a bucket's id", hint)
        hint = f"rename the file, or write a `name`: {_NAME_HINT}" if form.name is None else _NAME_HINT
        report.is_usable &= check_name(report, ("name",), name, _TABLE_NAME, "a table's name", hint)
    if report.is_usable:
        default = f"{form.bucket}.{name}" if form.id is None else form.id
        table_id = book.add(file, RefTarget(table_key(default)), id_fields=("name",)).id
        report.is_usable &= check_name(report, ("id",), table_id, TABLE_ID, "a table's id", _ID_HINT)


def _compile(file: ResourceFile, form: TableForm, book: AddressBook) -> list[TableResource]:
    report = file.report
    if form.alias:
        reason = "an alias takes it from its source"
        refuse_fields(report, form, ("description", "primary_key", "columns"), reason)
        check_name(report, (*ALIAS, "source"), form.alias.source, TABLE_ID, "a table's id", _ID_HINT)
    else:
        for finding in (*_check_columns(form), *_check_primary_key(form)):
            report.error(finding.path, finding.code, finding.message, finding.hint)
    settings: dict[SettingPath, Json] = {**common_settings(form, report), PRIMARY_KEY: form.primary_key}
    settings[ALIAS] = form.alias and _alias(form.alias)
    lines = SourceLines(report)
    for index, column in enumerate(form.columns):
        lines[COLUMNS, column.name] = (COLUMNS, index)
        if not column.drop:
            settings |= _column_settings(column)
    dropped = [column.name for column in form.columns if column.drop]
    content = TableContent.of(book[file.address].key, settings)
    table = TableResource(file.address, content, lines, report.document.file, drop=form.drop, dropped=dropped)
    return [table]


def _column_settings(column: ColumnForm) -> Settings:
    path = (COLUMNS, column.name)
    return {
        path: True,
        (*path, "type"): column.type,
        (*path, "basetype"): column.basetype if column.type is None else None,
        (*path, "nullable"): column.nullable,
        (*path, "description"): text_or_none(column.description),
    }


def _alias(form: AliasForm) -> JsonObject:
    """Returns the setting, with each column and each value of the filter only once."""
    alias = form.model_dump(exclude_none=True)
    if form.columns:
        alias["columns"] = list(dict.fromkeys(form.columns))
    if form.filter:
        alias["filter"]["values"] = list(dict.fromkeys(form.filter.values))
    return alias


def _check_columns(form: TableForm) -> Findings:
    seen: set[str] = set()
    first = next((column for column in form.columns if not column.drop), None)
    for index, column in enumerate(form.columns):
        path, name = (COLUMNS, index), column.name
        yield from _check_column_name(name, (*path, "name"))
        if name.lower() in seen:
            message = f'two columns are called "{name}"; Keboola ignores case here'
            yield error_at("duplicate-key", message, "rename or remove one of them", (*path, "name"))
        seen.add(name.lower())
        if column.drop or first is None:
            continue
        if column.is_typed != first.is_typed:
            typed, untyped = (name, first.name) if column.is_typed else (first.name, name)
            message = f'the column "{typed}" has a type, and "{untyped}" has none'
            hint = "give every column a `type` or a `basetype`, or none"
            yield error_at("mixed-columns", message, hint, path)
        elif column.nullable is not None and not column.is_typed:
            message = f'the column "{name}" has `nullable`, but no type'
            hint = "give it a type, or remove `nullable`"
            yield error_at("mixed-columns", message, hint, (*path, "nullable"))
        if column.type is not None:
            yield from _check_type(column.type, (*path, "type"))


def _check_column_name(name: str, path: JsonPath) -> Findings:
    if name.lower() in _RESERVED_COLUMNS:
        yield error_at("invalid-name", f'Keboola reserves the column name "{name}"', "choose another", path)
    elif not SAFE_COLUMN_NAME.fullmatch(name):
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        safe = re.sub(r"\W+", "_", plain)[:64].strip("_")
        rule = "use up to 64 letters A to Z, digits and _, with no _ at either end"
        hint = f'write "{safe}": {rule}' if safe else rule
        message = f'Keboola would rewrite or refuse the column name "{name}"'
        yield error_at("invalid-name", message, hint, path)


def _check_type(written: str, path: JsonPath) -> Findings:
    """Reports a type that no backend has. Only a plan knows which backend the bucket is on."""
    name = ColumnType.parse(written).name
    failures = []
    for backend in (backend for backend in BACKEND_NAMES if name in spellings(backend)):
        try:
            native_type(backend, written)
        except InvalidTypeError as failure:
            failures.append(str(failure))
        else:
            return
    if failures:
        yield error_at("invalid-type", f'"{written}" is not valid: {"; ".join(failures)}', "correct it", path)
    else:
        known = [spelling for backend in BACKEND_NAMES for spelling in spellings(backend)]
        message = f'neither Snowflake nor BigQuery has the type "{written}"'
        hint = did_you_mean(name, known, "write a type such as DATE")
        if "NULL" in written.upper():
            hint = "write only the type here, and NOT NULL as `nullable: false`"
        yield error_at("invalid-type", message, hint, path)


def _check_primary_key(form: TableForm) -> Findings:
    key = form.primary_key or []
    columns = {column.name: column for column in form.columns if not column.drop}
    for index, name in enumerate(key):
        path: JsonPath = (*PRIMARY_KEY, index)
        if name in key[:index]:
            yield error_at("invalid-primary-key", f'the primary key has "{name}" twice', "remove one", path)
        elif name not in columns:
            message = f'the primary key has "{name}", which is not among the columns, or is dropped'
            hint = did_you_mean(name, columns, "add it to `columns`, or take it out of the key")
            yield error_at("invalid-primary-key", message, hint, path)
        elif columns[name].nullable:
            message = f'the column "{name}" is in the primary key, so it cannot be nullable'
            yield error_at("invalid-primary-key", message, "remove its `nullable: true`", path)


_LAYOUT = FileLayout(
    part_lists={"": (COLUMNS,)}, merge_by={COLUMNS: "name"}, bare_names=(COLUMNS,), user_named=("metadata",)
)
FILE_KIND = FileKind(
    TABLE, TableForm, _register_ids, _compile, _LAYOUT, ignored_path, id_references=("bucket", "id")
)
