"""The parts of Keboola's replies that we read. Lenient, because the API's types vary."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.model.live import Version

Shape = TypeVar("Shape")


def _as_object(value: Json) -> Json:
    """PHP writes an empty object as `[]`, and one with the keys 0, 1, 2 as a list."""
    return {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value or {}


Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Flag = Annotated[bool, BeforeValidator(lambda value: value or False)]
Many = Annotated[tuple[Shape, ...], BeforeValidator(lambda value: value or ())]
Body = Annotated[JsonObject, BeforeValidator(_as_object)]
Maybe = Annotated[Shape | None, BeforeValidator(lambda value: value or None)]


class Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True, defer_build=True)


def parsed(shape: type[Shape], reply: Json, what: str) -> Shape:
    try:
        value: Shape = _adapter(shape).validate_python(reply)
    except ValidationError as mismatch:
        first = mismatch.errors(include_input=False)[0]  # the input may hold a token or a secret
        cause = f"the reply is not what Keboola sends ({'/'.join(map(str, first['loc']))}: {first['msg']})"
        raise ApiError(f"read {what}", cause, transient=False) from None
    return value


_adapter: Callable[[Json], TypeAdapter[Json]] = cache(TypeAdapter)


class Stamp(Reply):
    """Who made a version, when and why."""

    created: Text = ""
    creator_token: Body = {}
    change_description: Text = ""

    def of_version(self, number: int) -> Version:
        at = ""
        with suppress(ValueError):  # it is only ever shown
            at = datetime.fromisoformat(self.created).astimezone(UTC).isoformat()
        return Version(number, str(dig(self.creator_token, "description") or ""), at, self.change_description)


class VersionReply(Stamp):
    version: int


class RowReply(Reply):
    id: str
    name: Text = ""
    description: Text = ""
    is_disabled: Flag = False
    configuration: Body = {}


class ConfigReply(Reply):
    id: str = ""  # a version has none
    name: Text = ""
    description: Text = ""
    is_disabled: bool | None = None
    folder: Text = ""
    configuration: Body = {}
    rows: Many[RowReply] = ()
    rows_sort_order: list[str] | None = None
    version: int
    current_version: Maybe[Stamp] = None

    def tells(self, *fields: str) -> bool:
        """A field that a reply leaves out is unknown, not empty."""
        return self.model_fields_set.issuperset(fields)

    @property
    def has_certain_row_order(self) -> bool:
        """The bulk listing need not say how rows are ordered, nor list them in that order."""
        ids = [row.id for row in self.rows]
        return (
            len(ids) < 2 or bool(self.rows_sort_order) or (self.rows_sort_order == [] and ids == sorted(ids))
        )

    def config(self, key: ResourceKey, *, folder: str = "", disabled: bool = False) -> Config:
        """The two defaults are for replies that lack the field."""
        positions = {row_id: position for position, row_id in enumerate(self.rows_sort_order or ())}
        rows = sorted(self.rows, key=lambda row: positions.get(row.id, len(positions)))
        return Config(
            key,
            self.name,
            self.description,
            disabled if self.is_disabled is None else self.is_disabled,
            self.folder if self.tells("folder") else folder,
            self.configuration,
            tuple(Row(row.id, row.name, row.description, row.is_disabled, row.configuration) for row in rows),
        )

    def stamp(self) -> Version:
        return (self.current_version or Stamp()).of_version(self.version)


class ComponentReply(Reply):
    id: str
    configurations: Many[ConfigReply] = ()
    configuration_schema: Json = None
    configuration_row_schema: Json = None


class MetadataEntry(Reply):
    id: str = ""
    key: str
    value: Text = ""


class SearchHit(Reply):
    id_component: str
    configuration_id: str
    metadata: Many[MetadataEntry] = ()


class Branch(Reply):
    id: str
    name: Text = ""
    is_default: Flag = False


class Service(Reply):
    id: str
    url: Text = ""


class Index(Reply):
    services: Many[Service] = ()


class Registration(Reply):
    configuration_id: str
    schedule: Body = {}
    target: Body = {}


class Table(Reply):
    id: str


class VaultVariable(Reply):
    key: str  # its value is not kept
