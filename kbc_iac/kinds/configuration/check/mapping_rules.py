"""The keys and values that Keboola's job runner accepts under `storage`, and the keys that it refuses together.

The facts are from `input-mapping` and `output-mapping` in keboola/platform-libraries, and from
keboola/job-queue-job-configuration. Where their versions differ, whatever one of them accepts is accepted.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias, TypeGuard

from kbc_iac.model.check_findings import quoted
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, objects_in

_TEMPLATE_KEYS = ("for_each", "environments", "overrides")  # `ineffective-key` has a better hint for these


class Problem(NamedTuple):
    text: str  # ends a sentence that starts with the mapping, such as "has no `source`"
    hint: str
    path: JsonPath = ()


Problems: TypeAlias = Iterator[Problem]
Shape: TypeAlias = Callable[[Json, JsonPath], Problems]


def is_literal(value: Json) -> TypeGuard[str]:
    """Says whether a value is text that the job sees as it is written. A placeholder may become anything."""
    return isinstance(value, str) and "{{" not in value


def _value(wanted: str, accepts: Callable[[Json], bool]) -> Shape:
    def check(value: Json, path: JsonPath) -> Problems:
        if not accepts(value):
            yield from _wrong_value(value, wanted, path)

    return check


def _one_of(*choices: str, fold: Callable[[str], str] = str) -> Shape:
    return _value(f"one of {quoted(choices)}", lambda value: fold(str(value)) in choices)


def _list_of(item_shape: Shape) -> Shape:
    def check(value: Json, path: JsonPath) -> Problems:
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield from item_shape(item, (*path, index))
        elif isinstance(value, dict):  # PHP does not tell an object from a list of its values
            if any(check(list(value.values()), path)):
                yield from _wrong_value(value, "a list", path)
        elif value is not True:  # which Keboola reads as empty
            yield from _wrong_value(value, "a list", path)

    return check


def _object(*, needs: tuple[str, ...] = (), **shapes: Shape) -> Shape:
    def check(value: Json, path: JsonPath) -> Problems:
        if isinstance(value, dict):
            for key, item in value.items():
                if shape := shapes.get(key.replace("-", "_")):
                    yield from shape(item, (*path, key))
                elif is_literal(key) and key not in _TEMPLATE_KEYS:
                    hint = did_you_mean(key, shapes, "remove it")
                    yield Problem(f"has the unknown key `{_name((*path, key))}`", hint, (*path, key))
            for key in needs:
                if key not in value:
                    yield Problem(f"has no `{_name((*path, key))}`", f"add `{key}`", path)
        elif value is not True and value != []:  # which Keboola reads as empty
            yield from _wrong_value(value, "an object", path)

    return check


def _wrong_value(value: Json, wanted: str, path: JsonPath) -> Problems:
    # Nearly every key takes null, and `placeholder-in-typed-field` reports a placeholder.
    if value is not None and (is_literal(value) or not isinstance(value, str)):
        text = f"has a value at `{_name(path)}` that is not {wanted}" if path else f"is not {wanted}"
        yield Problem(text, f"write {wanted}", path)


def _name(path: JsonPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


_ANYTHING = _value("anything", lambda _: True)
_TEXT = _value("text", lambda value: not isinstance(value, dict | list))  # numbers and booleans will do
_TEXTS = _list_of(_TEXT)
_BOOLEAN = _value("true or false, without quotes", lambda value: isinstance(value, bool))
_INTEGER = _value(
    "a whole number without quotes", lambda value: type(value) in (int, float) and not value % 1
)
_OPERATOR = _one_of("eq", "ne", fold=lambda text: text or "eq")

INPUT_TABLE = _object(
    source=_TEXT,
    source_search=_ANYTHING,
    source_branch_id=_TEXT,
    destination=_TEXT,
    columns=_TEXTS,
    column_types=_list_of(
        _object(
            needs=("source",),
            source=_TEXT,
            destination=_TEXT,
            type=_TEXT,
            length=_TEXT,
            nullable=_TEXT,
            convert_empty_values_to_null=_TEXT,
            compression=_TEXT,
        )
    ),
    where_column=_TEXT,
    where_values=_TEXTS,
    where_operator=_OPERATOR,
    changed_since=_TEXT,
    days=_INTEGER,
    limit=_INTEGER,
    load_type=_one_of("COPY", "CLONE", "VIEW", "AUTO", fold=str.upper),
    use_view=_BOOLEAN,
    overwrite=_BOOLEAN,
    keep_internal_timestamp_column=_BOOLEAN,
    file_type=_TEXT,
)
_DELETE_FILTER = _object(
    needs=("column",),
    column=_TEXT,
    operator=_OPERATOR,
    values_from_set=_TEXTS,
    values_from_workspace=_object(needs=("table",), workspace_id=_TEXT, table=_TEXT, column=_TEXT),
    values_from_storage=_object(needs=("bucket_id", "table"), bucket_id=_TEXT, table=_TEXT, column=_TEXT),
)
OUTPUT_TABLE = _object(
    source=_TEXT,
    destination=_TEXT,
    incremental=_BOOLEAN,
    write_always=_BOOLEAN,
    unload_strategy=_TEXT,
    deduplication_strategy=_one_of("insert", "upsert"),
    primary_key=_TEXTS,
    distribution_key=_TEXTS,
    columns=_TEXTS,
    schema=_list_of(
        _object(
            needs=("name",),
            name=_TEXT,
            data_type=_ANYTHING,
            nullable=_BOOLEAN,
            primary_key=_BOOLEAN,
            distribution_key=_BOOLEAN,
            description=_TEXT,
            metadata=_ANYTHING,
        )
    ),
    delete_where_column=_TEXT,
    delete_where_values=_TEXTS,
    delete_where_operator=_OPERATOR,
    delete_where=_list_of(
        _object(changed_since=_TEXT, changed_until=_TEXT, where_filters=_list_of(_DELETE_FILTER))
    ),
    delimiter=_TEXT,
    enclosure=_TEXT,
    has_header=_BOOLEAN,
    manifest_type=_TEXT,
    description=_TEXT,
    tags=_TEXTS,
    metadata=_list_of(_object(key=_TEXT, value=_TEXT)),
    column_metadata=_ANYTHING,
    table_metadata=_ANYTHING,
)
_INPUT_FILE = _object(
    tags=_TEXTS,
    source=_object(tags=_list_of(_object(needs=("name",), name=_TEXT, match=_one_of("include", "exclude")))),
    file_ids=_TEXTS,
    query=_TEXT,
    changed_since=_TEXT,
    limit=_INTEGER,
    overwrite=_BOOLEAN,
    processed_tags=_TEXTS,
)
_OUTPUT_FILE = _object(
    needs=("source",),
    source=_TEXT,
    tags=_TEXTS,
    is_public=_BOOLEAN,
    is_permanent=_BOOLEAN,
    is_encrypted=_BOOLEAN,
    notify=_BOOLEAN,
)
# The tables are left out here and checked one by one, so that a finding can name its table.
STORAGE = _object(
    input=_object(tables=_ANYTHING, files=_list_of(_INPUT_FILE), read_only_storage_access=_BOOLEAN),
    output=_object(
        tables=_ANYTHING,
        files=_list_of(_OUTPUT_FILE),
        table_files=_object(tags=_TEXTS, is_permanent=_BOOLEAN),
        default_bucket=_TEXT,
        data_type_support=_one_of("authoritative", "hints", "none"),
        table_modifications=_one_of("none", "non-destructive", "all"),
        treat_values_as_null=_ANYTHING,
    ),
)

_INPUT_RIVALS = (("days", "changed_since"),)
_REPLACED_BY_SCHEMA = ("columns", "primary_key", "distribution_key", "metadata", "column_metadata")
_OUTPUT_RIVALS = (*((key, "schema") for key in _REPLACED_BY_SCHEMA), ("delete_where_column", "delete_where"))


def input_conflicts(table: JsonObject) -> Problems:
    """Finds the keys of an input table that do not go together."""
    yield from _rivals(table, _INPUT_RIVALS)
    yield from _unpaired(table, "where_column", "where_values")
    yield from _unpaired(table, "where_values", "where_column")
    yield from _unequal_columns(table)


def output_conflicts(table: JsonObject) -> Problems:
    """Finds the keys of an output table that do not go together."""
    yield from _rivals(table, _OUTPUT_RIVALS)
    yield from _unpaired(table, "delete_where_column", "delete_where_values")


def _rivals(table: JsonObject, pairs: tuple[tuple[str, str], ...]) -> Problems:
    for older, newer in pairs:
        if is_set(table.get(older)) and is_set(table.get(newer)):
            hint = f"remove `{older}`, and say it in `{newer}`"
            yield Problem(f"has both `{older}` and `{newer}`", hint, (older,))


def _unpaired(table: JsonObject, key: str, partner: str) -> Problems:
    if is_set(table.get(key)) and table.get(partner) in (None, "", [], {}):
        yield Problem(f"has `{key}` but no `{partner}`", f"add `{partner}`, or remove `{key}`", (key,))


def _unequal_columns(table: JsonObject) -> Problems:
    typed = [column.get("source") for _, column in objects_in(table.get("column_types"))]
    listed = table.get("columns")
    can_compare = typed and listed and isinstance(listed, list) and all(map(is_literal, typed + listed))
    if can_compare and (in_one := set(typed) ^ set(table["columns"])):
        text = f"has {quoted(sorted(map(str, in_one)))} in only one of `columns` and `column_types`"
        yield Problem(text, "list the same columns in both, or remove `columns`", ("columns",))


def is_set(value: Json) -> bool:
    """Says whether a key is surely in use. The UI stores unused ones empty, and a placeholder may become so."""
    if isinstance(value, str):
        return is_literal(value) and bool(value.strip())
    return bool(value) and value is not True
