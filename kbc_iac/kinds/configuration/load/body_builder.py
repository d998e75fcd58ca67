"""Builds the JSON body of a configuration or a row. Short forms such as `blocks:` add keys to it."""

from dataclasses import dataclass

from kbc_iac.engine.load.resource_file import ResourceFile
from kbc_iac.engine.load.source_lines import SourceLines
from kbc_iac.model.address import Address
from kbc_iac.model.diagnostics import error
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, without_keys
from kbc_iac.templates.address_book import AddressBook
from kbc_iac.templates.collect_file_errors import FileReport

MAX_BODY_BYTES = 4 * 2**20
TOO_LARGE = error(
    "too-large",
    f"this body is over the {MAX_BODY_BYTES // 2**20} MB that Keboola stores",
    "split it into rows, or keep data in a table",
)


@dataclass(frozen=True)
class BodyBuilder:
    file: ResourceFile
    addresses: AddressBook
    lines: SourceLines
    address: Address
    path: JsonPath  # () for the configuration, or ("rows", 0) for a row
    json: JsonObject

    @property
    def report(self) -> FileReport:
        return self.file.report

    def compiled_path(self, *steps: str | int) -> JsonPath:
        return (*self.path, "configuration", *steps)

    def put(self, key: str, value: Json, source: JsonPath) -> None:
        """Adds a top-level key to the JSON, and notes its place in the file. Reports a key that is already set."""
        if key in self.json:
            self.report.conflict(source, key)
        else:
            self.json[key] = value
            self.lines[self.compiled_path(key)] = source

    def written_fields(self, source: JsonPath, *leave_out: str) -> JsonObject:
        """Returns the mapping at a path in the file, as it is written there, without the given keys."""
        return without_keys(dig(self.file.data, *source), *leave_out)
