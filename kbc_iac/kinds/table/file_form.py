"""The keys that a `kind: table` file may have."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from kbc_iac.engine.load.file_kind import WithEnvironments
from kbc_iac.kinds.storage.file_form import StorageForm
from kbc_iac.model.json_values import Json, JsonObject
from kbc_iac.syntax.schema_errors import Form, FormError


def _upper_case(value: Json) -> Json:
    return value.strip().upper() if isinstance(value, str) else value


def _as_column(value: Json) -> Json:
    """Turns a bare name into a column."""
    if isinstance(value, dict) and None in value.values():
        _check_type_is_whole(value)
    return {"name": str(value)} if type(value) in (str, int) else value


def _check_type_is_whole(column: JsonObject) -> None:
    """Explains `{type: NUMBER(12,2)}`, which YAML cuts at the comma: it reads `2)` as a key with no value."""
    rest = [key for key, value in column.items() if value is None and key not in ColumnForm.model_fields]
    start = str(column.get("type"))
    if rest and start.count("(") + start.count("<") > start.count(")") + start.count(">"):
        raise FormError("has a comma in its type", f'write it in quotes: type: "{",".join([start, *rest])}"')


_Basetype = Literal["STRING", "INTEGER", "NUMERIC", "FLOAT", "BOOLEAN", "DATE", "TIMESTAMP"]
_InAnyCase = BeforeValidator(_upper_case, json_schema_input_type=_Basetype | str | None)


class ColumnForm(WithEnvironments):
    name: str
    type: str | None = Field(None, description="The backend's own type, such as NUMBER(12,2).")
    basetype: Annotated[_Basetype | None, _InAnyCase] = Field(
        None, description="Keboola's type, which works on every backend. `type` wins over it."
    )
    nullable: bool | None = Field(
        None, description="A new column is nullable, unless it is in the primary key."
    )
    description: str | None = None
    drop: bool = Field(False, description="DESTROY this column and its values. Removing the line never does.")

    @property
    def is_typed(self) -> bool:
        return self.type is not None or self.basetype is not None


class FilterForm(Form):
    column: str
    operator: Literal["eq", "ne"] = Field(
        "eq", description="Whether to keep the rows that match, or the others."
    )
    values: list[str] = Field(min_length=1)


class AliasForm(Form):
    source: str = Field(description="The id of the table that it shows.")
    columns: Annotated[list[str], Field(min_length=1)] | None = Field(None, description="By default, all.")
    filter: FilterForm | None = None


_Column = Annotated[ColumnForm, BeforeValidator(_as_column, json_schema_input_type=ColumnForm | str)]


class TableForm(StorageForm):
    """A Storage table, or an alias of one."""

    kind: Literal["table"]
    id: str | None = Field(
        None, description="Such as out.c-reporting.revenue, in place of `bucket` and `name`."
    )
    bucket: str | None = Field(None, description="The bucket's id, such as ${ref.bucket.reporting.id}.")
    name: str | None = Field(None, description="By default, the key.")
    primary_key: list[str] | None = Field(None, description="Stays when this line is removed; [] removes it.")
    columns: list[_Column] = Field(default_factory=list, description="All typed, or all untyped.")
    alias: AliasForm | None = None
