"""Reads the tables and columns that a job's mappings and parameters name. It skips whatever is malformed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from kbc_iac.lineage.jobs import Input, NamedColumn, Output
from kbc_iac.model.component_ids import bucket_name
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in
from kbc_iac.model.storage_ids import is_table_id

_BUCKET_SETTINGS = (
    ("storage", "output", "default_bucket"),
    ("parameters", "outputBucket"),
    ("parameters", "config", "outputBucket"),
)
_BARE_NAME_PREFIXES = ("in.", "out.", "in.c-", "out.c-", "in.c-ex-api-")


@dataclass(frozen=True)
class Mappings:
    component: str
    body: Json
    locate: Callable[[JsonPath], JsonPath] = tuple  # turns a path in the body into one in the resource

    def inputs(self) -> list[Input]:
        mappings = self._objects("storage", "input", "tables")
        inputs = [self._input(table, path) for path, table in mappings if is_table_id(table.get("source"))]
        if "wr-" in self.component:  # a writer
            for path, export in self._table_settings():
                if is_table_id(table := export.get("tableId")):
                    self._add_export(inputs, table, path)
        return inputs

    def other_inputs(self) -> Iterator[str]:
        for _, mapping in self._objects("storage", "input", "tables"):
            if not is_table_id(mapping.get("source")):
                yield str(mapping.get("destination"))

    def outputs(self) -> Iterator[Output]:
        return (describe(table) for table, describe in self._outputs())

    def output_tables(self) -> Iterator[str]:
        """Yields only the ids of the outputs, which is much less work."""
        return (table for table, _ in self._outputs())

    def _outputs(self) -> Iterator[tuple[str, Callable[[str], Output]]]:
        for path, mapping in self._objects("storage", "output", "tables"):
            if is_table_id(table := self._destination(mapping)):
                yield table, partial(self._mapped_output, mapping, path)
        for path, query in self._table_settings():
            if is_table_id(table := query.get("outputTable")):
                yield table, partial(self._extracted_output, query, path)
        if self.component == "keboola.csv-import" and is_table_id(table := dig(self.body, "destination")):
            yield table, partial(Output, path=self.locate(("destination",)))

    def buckets(self) -> Iterator[str]:
        """Yields the buckets that are named for its output. For a bare name, yields each id that it may stand for."""
        for name in (dig(self.body, *path) for path in _BUCKET_SETTINGS):
            if isinstance(name, str) and name:
                yield from [name] if "." in name else (prefix + name for prefix in _BARE_NAME_PREFIXES)

    def _input(self, mapping: JsonObject, path: JsonPath) -> Input:
        typed = self._names_at("source", *path, "column_types")
        listed = self._names(*path, "columns") or typed
        types = objects_in(mapping.get("column_types"))
        renamed = {str(column.get("source")): column.get("destination") for _, column in types}
        return Input(
            mapping["source"],
            self.locate((*path, "source")),
            name=str(mapping.get("destination") or ""),
            selected={name: str(renamed.get(name) or name) for name, _ in listed} or None,
            filtered_by=self._name(*path, "where_column"),
            listed=listed,
            mapping=mapping,
        )

    def _add_export(self, inputs: list[Input], table: str, path: JsonPath) -> None:
        """Adds the columns that a writer writes to the input that they come from."""
        items = self._objects(*path, "items")
        used = (at for at, item in items if str(item.get("type")).lower() != "ignore")
        written = tuple(name for at in used for name in self._name(*at, "name"))
        for index, mapped in enumerate(inputs):
            if mapped.table == table:
                inputs[index] = replace(mapped, listed=(*written, *mapped.listed))
                return
        inputs.append(Input(table, self.locate((*path, "tableId")), listed=written))

    def _destination(self, mapping: JsonObject) -> Json:
        name = str(mapping.get("destination") or mapping.get("source")).removesuffix(".csv")
        bucket = dig(self.body, "storage", "output", "default_bucket")
        return f"{bucket}.{name}" if bucket and not is_table_id(name) else name

    def _extracted_output(self, query: JsonObject, path: JsonPath, table: str) -> Output:
        listed = self._names(*path, "columns") if query.get("table") and not query.get("query") else ()
        key = self._names(*path, "primaryKey")
        return Output(table, self.locate((*path, "outputTable")), None, self._as_loaded(listed), key)

    def _mapped_output(self, mapping: JsonObject, path: JsonPath, table: str) -> Output:
        schema = self._objects(*path, "schema")
        key = [name for at, column in schema if column.get("primary_key") for name in self._name(*at, "name")]
        deletes = (at for at, _ in self._objects(*path, "delete_where"))
        filters = [name for at in deletes for name in self._names_at("column", *at, "where_filters")]
        source = mapping.get("source") if mapping.get("unload_strategy") != "direct-grant" else None
        return Output(
            table,
            self.locate(path),
            source=source if _is_name(source) else None,
            listed=self._as_loaded(self._names(*path, "columns")),
            primary_key=self._names(*path, "primary_key") or tuple(key),
            deletes_by=(*self._name(*path, "delete_where_column"), *filters),
            mapping=mapping,
        )

    def _as_loaded(self, columns: tuple[NamedColumn, ...]) -> tuple[NamedColumn, ...]:
        return () if dig(self.body, "processors", "after") else columns  # a processor may add columns

    def _table_settings(self) -> Iterator[tuple[JsonPath, JsonObject]]:
        """Yields each table's settings in an extractor or a writer. They are in a row, or else in a list."""
        parameters = dig(self.body, "parameters")
        own = [(("parameters",), parameters)] if isinstance(parameters, dict) else []
        for path, settings in (*own, *self._objects("parameters", "tables")):
            if settings.get("enabled") is not False and settings.get("export") is not False:
                yield path, settings

    def _objects(self, *path: str | int) -> list[tuple[JsonPath, JsonObject]]:
        return [((*path, index), item) for index, item in objects_in(dig(self.body, *path))]

    def _name(self, *path: str | int) -> tuple[NamedColumn, ...]:
        name = dig(self.body, *path)
        return (NamedColumn(name, self.locate(path)),) if _is_name(name) else ()

    def _names(self, *path: str | int) -> tuple[NamedColumn, ...]:
        """Reads a list of names. If a placeholder hides one of them, the list is not known."""
        names = dig(self.body, *path)
        if not (isinstance(names, list) and all(map(_is_name, names))):
            return ()
        return tuple(NamedColumn(name, self.locate((*path, index))) for index, name in enumerate(names))

    def _names_at(self, field: str, *path: str | int) -> tuple[NamedColumn, ...]:
        return tuple(name for at, _ in self._objects(*path) for name in self._name(*at, field))


def default_buckets(key: ResourceKey) -> frozenset[str]:
    """Returns both ids that a configuration's default bucket may have. Its component chooses the stage."""
    return frozenset(f"{stage}.{bucket_name(key)}" for stage in ("in", "out"))


def _is_name(value: Json) -> bool:
    return isinstance(value, str) and value != "" and "{{" not in value
