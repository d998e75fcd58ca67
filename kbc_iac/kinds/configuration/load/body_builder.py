"""The JSON of a configuration or a row, while the short forms add to it."""

from dataclasses import dataclass

from kbc_iac.engine.load.resource_file import ResourceFile
from kbc_iac.engine.load.source_lines import SourceLines
from kbc_iac.model.diagnostics import error
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig
from kbc_iac.templates.address_book import AddressBook
from kbc_iac.templates.file_report import FileReport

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
    origins: SourceLines
    address: str
    path: JsonPath  # of its holder, the same in the file and in the document: () or ("rows", 0)
    json: JsonObject

    @property
    def report(self) -> FileReport:
        return self.file.report

    def compiled(self, *steps: str | int) -> JsonPath:
        return (*self.path, "configuration", *steps)

    def put(self, key: str, value: Json, source: JsonPath) -> None:
        """Sets a root key for the short form at `source`, unless the file has it in raw form too."""
        if key in self.json:
            self.report.conflict(source, key)
        else:
            self.json[key] = value
            self.origins[self.compiled(key)] = source

    def written_fields(self, source: JsonPath, *ours: str) -> JsonObject:
        """The keys of a short form that are Keboola's."""
        return {key: value for key, value in dig(self.file.data, *source).items() if key not in ours}
