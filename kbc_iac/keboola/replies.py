"""Models for the fields of Keboola's replies that kbc-iac reads. They are lenient, because the API's types vary."""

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
    """Turns a list back into an object, since Keboola's PHP sends `{}` as `[]`, and `{"0": "a"}` as `["a"]`."""
    return {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value or {}


# Field types that accept null, and read it as "", False, (), {} and None.
Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Flag = Annotated[bool, BeforeValidator(lambda value: value or False)]
Many = Annotated[tuple[Shape, ...], BeforeValidator(lambda value: value or ())]
Body = Annotated[JsonObject, BeforeValidator(_as_object)]
Maybe = Annotated[Shape | None, BeforeValidator(lambda value: value or None)]


class Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True, defer_build=True)


def parse_reply(shape: type[Shape], reply: Json, what: str) -> Shape:
    """Parses a reply's JSON into the given type. Raises `ApiError` if the JSON does not fit that type."""
    try:
        value: Shape = _adapter(shape).validate_python(reply)
    except ValidationError as mismatch:
        first = mismatch.errors(include_input=False)[0]  # the input may contain a token or a secret
        cause = f"the reply is not what Keboola sends ({'/'.join(map(str, first['loc']))}: {first['msg']})"
        raise ApiError(f"read {what}", cause, transient=False) from None
    return value


_adapter: Callable[[Json], TypeAdapter[Json]] = cache(TypeAdapter)


def in_utc(time: str) -> str | None:
    """Rewrites a time from Keboola in UTC. Returns None if it cannot be read."""
    with suppress(ValueError):
        return datetime.fromisoformat(time).astimezone(UTC).isoformat()
    return None


class VersionDetails(Reply):
    """Who made a version of a configuration, when and why."""

    created: Text = ""
    creator_token: Body = {}
    change_description: Text = ""

    def as_version(self, number: int) -> Version:
        at = in_utc(self.created) or ""  # the time is only displayed, so an unreadable one is left blank
        return Version(number, str(dig(self.creator_token, "description") or ""), at, self.change_description)


class VersionReply(VersionDetails):
    version: int


class RowReply(Reply):
    id: str
    name: Text = ""
    description: Text = ""
    is_disabled: Flag = False
    configuration: Body = {}


class ConfigReply(Reply):
    id: str = ""  # the reply for a past version has no id
    name: Text = ""
    description: Text = ""
    is_disabled: bool | None = None
    folder: Text = ""
    configuration: Body = {}
    rows: Many[RowReply] = ()
    rows_sort_order: list[str] | None = None
    version: int
    current_version: Maybe[VersionDetails] = None

    def has_fields(self, *fields: str) -> bool:
        """Whether the reply included all these fields. A field that was left out is unknown, not empty."""
        return self.model_fields_set.issuperset(fields)

    @property
    def has_certain_row_order(self) -> bool:
        """Whether the rows' order in this reply can be trusted. A listing of the whole branch may lose the order."""
        ids = [row.id for row in self.rows]
        is_in_default_order = self.rows_sort_order == [] and ids == sorted(ids)
        return len(ids) < 2 or bool(self.rows_sort_order) or is_in_default_order

    def config(self, key: ResourceKey, *, folder: str = "", disabled: bool = False) -> Config:
        """Converts the reply to a `Config`. `folder` and `disabled` are used only if the reply lacks that field."""
        positions = {row_id: position for position, row_id in enumerate(self.rows_sort_order or ())}
        rows = sorted(self.rows, key=lambda row: positions.get(row.id, len(positions)))
        return Config(
            key,
            self.name,
            self.description,
            disabled if self.is_disabled is None else self.is_disabled,
            self.folder if self.has_fields("folder") else folder,
            self.configuration,
            tuple(Row(row.id, row.name, row.description, row.is_disabled, row.configuration) for row in rows),
        )

    def version_info(self) -> Version:
        return (self.current_version or VersionDetails()).as_version(self.version)


class ComponentReply(Reply):
    id: str
    configurations: Many[ConfigReply] = ()
    configuration_schema: Json = None
    configuration_row_schema: Json = None
    empty_configuration: Json = None
    empty_configuration_row: Json = None
    name: Text = ""
    flags: Many[str] = ()


class MetadataEntry(Reply):
    id: str = ""
    key: str
    value: Text = ""
    provider: Text = ""  # only on buckets, tables and columns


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
    features: Many[str] = ()


class Registration(Reply):
    configuration_id: str
    schedule: Body = {}
    target: Body = {}
