"""A resource file on its way to being compiled: its references are filled in once every id is known."""

from typing import Any

from kbc_iac.engine.load.filled_file import FilledFile
from kbc_iac.engine.load.source_lines import SourceLines
from kbc_iac.model.address import Address
from kbc_iac.model.content import Content
from kbc_iac.model.desired import Resource
from kbc_iac.model.json_values import dig
from kbc_iac.syntax.schema_errors import Form
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.fill_placeholders import Scope


class ResourceFile(FilledFile):
    def __init__(self, address: Address, model: type[Form], report: FileReport, scope: Scope) -> None:
        super().__init__(report, scope)
        self.address = address
        self._model = model
        self._update_form()

    def _update_form(self) -> None:
        self.form: Any = self.validate(self._model)
        self.report.is_usable &= self.form is not None

    def fill_references(self, only: tuple[str, ...] | None = None) -> None:
        """Replaces each `${ref.…}` with its value and validates again. Can be limited to some top-level fields."""
        if self.has_reference_in_key and only is None:  # every path below such a key changes
            self._fill_and_check_secrets()
            self._update_form()
            return
        paths = [path for path in self.report.references if only is None or path[0] in only]
        for path in paths:
            value = self._fill_text(self.report.references[path], path)
            if parent := dig(self.data, *path[:-1]):  # gone, if it was under an unknown key
                parent[path[-1]] = value
        if paths:
            self._update_form()

    def resource(self, content: Content) -> Resource:
        """Wraps compiled content in a `Resource`. The content's fields must have the same paths as in the file."""
        return Resource(self.address, content, SourceLines(self.report), self.report.document.file)

    @property
    def is_same_everywhere(self) -> bool:
        """Whether this file compiles to the same result in every environment that has the same ids."""
        report = self.report
        return report.is_as_written and not (report.diagnostics or self.interpolator.reads_environment)
