"""The things that read and write tables: mostly jobs, but also triggers and aliases."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from kbc_iac.lineage.columns import Columns, as_loaded
from kbc_iac.lineage.sql.analysis import Backend, SqlLine
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import LinesDown
from kbc_iac.model.json_values import Json, JsonPath


class NamedColumn(NamedTuple):
    name: str
    path: JsonPath  # every path here leads into the document of the job's resource


@dataclass(frozen=True)
class Input:
    table: str
    path: JsonPath
    name: str = ""  # what the SQL calls it
    selected: Mapping[str, str] | None = None  # the only columns that arrive, each with its name in the job
    filtered_by: tuple[NamedColumn, ...] = ()
    listed: tuple[NamedColumn, ...] = ()  # the columns that the mapping selects, or that a writer writes
    is_mapped: bool = True  # if not, the SQL may read it straight from Storage: "in.c-shop"."orders"
    mapping: Json = None


@dataclass(frozen=True)
class Output:
    table: str
    path: JsonPath  # of the mapping
    source: str | None = None  # the table that the SQL must leave in the workspace
    listed: tuple[NamedColumn, ...] = ()  # all its columns, if the configuration lists them
    primary_key: tuple[NamedColumn, ...] = ()
    deletes_by: tuple[NamedColumn, ...] = ()
    mapping: Json = None

    @cached_property
    def listed_columns(self) -> Columns:
        return as_loaded(dict(self.listed))


class Script(NamedTuple):
    text: str  # with variables filled in
    path: JsonPath
    is_shared: bool  # then `path` leads to the placeholder of the shared code


class JobId(NamedTuple):
    key: ResourceKey
    kind: Literal["job", "task", "trigger", "alias"] = "job"  # a task is a job with its own `configData`
    part: str | None = None  # the id of the row, task or trigger


@dataclass(frozen=True, eq=False)
class Job:
    """One configuration or row as Keboola runs it. Each is compared by identity, since many are dictionary keys."""

    id: JobId
    inputs: tuple[Input, ...] = ()
    outputs: tuple[Output, ...] = ()
    buckets: frozenset[str] = frozenset()  # where it may write tables that it does not name
    backend: Backend | None = None  # set if it runs SQL that can be analysed
    scripts: tuple[Script, ...] = field(default=(), repr=False)
    body: Json = field(default=None, repr=False)
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)  # the values that were filled in
    # What the SQL calls the inputs whose table is not known, as with `source_search`.
    other_inputs: tuple[str, ...] = ()

    @property
    def key(self) -> ResourceKey:
        return self.id.key

    @property
    def row(self) -> str | None:
        return self.id.part if self.id.kind == "job" else None

    def differs_from(self, other: "Job | None") -> bool:
        return other is None or (self is not other and self.body != other.body)

    def output_to(self, table: str) -> Output | None:
        return next((output for output in self.outputs if output.table == table), None)

    def path_of(self, line: SqlLine) -> JsonPath:
        script = self.scripts[line.script]
        return script.path if script.is_shared else (*script.path, LinesDown(line.lines_down))
