"""A bucket or a table as a flat set of settings, so that a file can declare some and leave the others to jobs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self, TypeAlias, TypeVar

from kbc_iac.compare.ignored_paths import without_ignored
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, Pointer, dig
from kbc_iac.model.plan import Intent

SettingPath: TypeAlias = tuple[str, ...]
# Such as {("metadata", "team"): "finance"}. A setting that has no value is left out.
Settings: TypeAlias = Mapping[SettingPath, Json]

DESCRIPTION: SettingPath = ("description",)
METADATA = "metadata"
# ("columns", "id") is True if the column exists, and ("columns", "id", "type") is its type.
COLUMNS = "columns"


@dataclass(frozen=True)
class StorageContent(Content):
    settings: Settings

    fields: ClassVar[Sequence[str]]  # the keys of its document, in order
    source_path: ClassVar[SettingPath]  # `link` or `alias`, with which it shows another one's data

    @classmethod
    def of(cls, key: ResourceKey, settings: Settings) -> Self:
        present = {path: value for path, value in settings.items() if value is not None}
        return cls(key, key.id.rpartition(".")[2], present)

    def with_settings(self, settings: Settings) -> Self:
        return self.of(self.key, settings)

    def only(self, keeps: Callable[[SettingPath], bool]) -> Self:
        return self.with_settings({path: value for path, value in self.settings.items() if keeps(path)})

    def document(self) -> JsonObject:
        document: JsonObject = {field: {} if field in (METADATA, COLUMNS) else None for field in self.fields}
        for path, value in self.settings.items():
            if path[0] == COLUMNS:
                document[COLUMNS].setdefault(path[1], {}).update(dict.fromkeys(path[2:], value))
            elif path[0] == METADATA:
                document[METADATA][path[1]] = value
            else:
                document[path[0]] = value
        return document

    @classmethod
    def from_document(cls, key: ResourceKey, document: JsonObject) -> Self:
        plain_fields = (field for field in cls.fields if field not in (METADATA, COLUMNS))
        settings: dict[SettingPath, Json] = {(field,): document.get(field) for field in plain_fields}
        settings |= {(METADATA, name): value for name, value in (document.get(METADATA) or {}).items()}
        for name, column in (document.get(COLUMNS) or {}).items():
            settings[COLUMNS, name] = True
            settings |= {(COLUMNS, name, field): column[field] for field in column}
        return cls.of(key, settings)

    def without_ignored(self, pointers: Sequence[Pointer]) -> Self:
        """Returns a copy without the values under `ignore`. A column stays, even if all its settings go."""
        if not pointers:
            return self
        kept = self.from_document(self.key, without_ignored(self.document(), pointers)).settings
        return self.only(lambda path: path in kept or is_column(path))

    @property
    def holds_data(self) -> bool:
        """Whether it is a real bucket or table, and not just a link or an alias that shows another one's data."""
        return self.source_path not in self.settings

    @property
    def search_names(self) -> list[str]:
        return [*super().search_names, self.key.id]


AnyStorage = TypeVar("AnyStorage", bound=StorageContent)


def is_column(path: JsonPath) -> bool:
    return path[0] == COLUMNS and len(path) == 2


def changed_settings(before: Settings, after: Settings) -> dict[SettingPath, Json]:
    """Returns the new value of each setting that differs. It is None for a setting that goes."""
    paths = {**after, **before}
    return {path: after.get(path) for path in paths if not is_same(before.get(path), after.get(path))}


def is_same(first: Json, second: Json) -> bool:
    """Compares two values of a setting. No list in Storage has an order that matters."""
    return bool(first == second or in_order_of(first, second) == first)


def in_order_of(model: Json, value: Json) -> Json:
    """Sorts each list in a value as the model has it, so that another order shows as no difference."""
    if isinstance(value, dict):
        return {field: in_order_of(dig(model, field), item) for field, item in value.items()}
    if isinstance(value, list):
        positions = {item: position for position, item in enumerate(model or ())}
        return sorted(value, key=lambda item: (positions.get(item, len(positions)), item))
    return value


def changes_of(intent: Intent[StorageContent]) -> dict[SettingPath, Json]:
    """Returns the settings that a planned create or update changes."""
    before = intent.before.settings if intent.before else {}
    return changed_settings(before, intent.wanted.settings) if intent.wanted else {}
