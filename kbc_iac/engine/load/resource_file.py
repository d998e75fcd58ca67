"""Fills in one file's placeholders for one environment, then checks its secrets and validates it."""

import json
import re
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from kbc_iac.engine.load.source_lines import SourceLines
from kbc_iac.model.address import Address
from kbc_iac.model.content import Content
from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, by_index, dig, leaves
from kbc_iac.model.secrets import is_plaintext, secret_name, secrets_in_document
from kbc_iac.syntax.schema_errors import Form, describe_errors, dotted
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.fill_placeholders import MISPLACED_SECRET, Interpolator, Scope
from kbc_iac.templates.find_placeholders import EACH_KEY, ONLY_REFERENCES
from kbc_iac.templates.sensitive_value_in_id import is_key_or_id, sensitive_id_warning

_Form = TypeVar("_Form", bound=Form)
_ONE_FILE = re.compile(r"\$\{file\.[^}]+\}")


class FilledFile:
    """A resource file or a flow test, with its placeholders filled in. The file must be a mapping."""

    def __init__(self, report: FileReport, scope: Scope) -> None:
        self.report = report
        report.diagnostics += report.document.warnings
        self.interpolator = Interpolator(scope, report.document.file, report.diagnostics)
        self.unquoted: dict[JsonPath, Json] = {}  # numbers and booleans that were written where text belongs
        self.has_dropped_keys = False  # whether validation removed unknown keys
        self._made_text: set[JsonPath] = set()
        self._has_reference_in_key = False
        self._fill_and_check_secrets()

    def as_written(self, path: JsonPath, value: Json) -> str:
        """Returns a number or boolean as the user typed it: `1.10`, and not `1.1`."""
        self._made_text.add(path)
        written = self.report.document.written(self.report.source_path(path))
        return json.dumps(value) if written is None or "${" in written else written

    def _fill(self, value: Json, path: JsonPath) -> Json:
        if isinstance(value, str):
            return self._fill_text(value, path) if "${" in value else value
        if isinstance(value, list):
            return [self._fill(item, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        filled = {}
        for written, item in value.items():
            key = self._fill_key(written, path) if "${" in written else written
            if key in filled:
                message = "two keys of this mapping are the same once their placeholders are filled in"
                self.report.error((*path, key), "duplicate-key", message, "remove one of them")
            needs_walk = "${" in item if type(item) is str else type(item) in (dict, list)
            filled[key] = self._fill(item, (*path, key)) if needs_walk else item
        return filled

    def _fill_key(self, written: str, path: JsonPath) -> str:
        key, postponed = written, self.interpolator.postponed
        with self.report.at(*path, written):
            key = self.interpolator.text(written, self.report.each(path))
        self._has_reference_in_key |= self.interpolator.postponed > postponed
        self.report.written_keys[(*path, key)] = written
        for _, warning in self.interpolator.find_typos(written, self.report.each(path)):
            self.report.add((*path, key), warning)
        return key

    def _fill_text(self, text: str, path: JsonPath) -> Json:
        if self.interpolator.scope.addresses is None and ONLY_REFERENCES.fullmatch(text):
            self.report.references[path] = text  # the usual case, with nothing to do until the ids are known
            return text
        report, interpolator, each = self.report, self.interpolator, self.report.each(path)
        if each and text.startswith("${secret."):
            text = text.replace(EACH_KEY, re.sub("[^A-Za-z0-9]", "_", each.key))
        if secret_name(text):
            self._secrets.add(path)
            return text
        for _, warning in () if path in report.references else interpolator.find_typos(text, each):
            report.add(path, warning)
        postponed, reads = interpolator.postponed, len(interpolator.sensitive_reads)
        try:
            value = interpolator.value(text, each, is_expression=report.layout.is_expression(path))
            if interpolator.last_included and _ONE_FILE.fullmatch(text):
                report.included[path] = interpolator.last_included
            return value
        except KbcIacError as failure:
            for diagnostic in failure.diagnostics:
                report.add(path, diagnostic)
            report.failed.add(path)
            return text
        finally:
            for variable in interpolator.sensitive_reads[reads:]:
                if is_key_or_id(path, report.layout):
                    report.add(path, sensitive_id_warning(variable))
            if interpolator.postponed > postponed:
                report.references[path] = text

    def _fill_and_check_secrets(self) -> None:
        self._secrets: set[JsonPath] = set()  # where the file has ${secret.NAME}
        self.data: JsonObject = self._fill(self.report.unfilled_data, ())  # a copy, so it may be changed
        by_id = secrets_in_document(self.data, json.dumps(self.data, check_circular=False))
        places = {by_index(self.data, path): value for path, value in by_id.items()}
        for name in self.report.layout.secret_fields:
            values = leaves(self.data.get(name), (name,))
            places |= {path: value for path, value in values if secret_name(value)}
        for path in self._secrets - places.keys():
            self.report.add(path, MISPLACED_SECRET)
            self.report.failed.add(path)
        for path, value in places.items():
            # Only a file can name a secret: `${secret.X}` that comes from a variable or an escape is plain text.
            if path not in self._secrets and (is_plaintext(value) or secret_name(value)):
                message = f"`{dotted(path)}` holds a secret in plain text"
                hint = "write ${secret.NAME} here, and give apply the value in KBC_SECRET_NAME"
                self.report.error(path, "plaintext-secret", message, hint)

    def validate(self, model: type[_Form]) -> _Form | None:
        """Validates the data against a model. Unknown keys are reported and dropped, so that later checks still run."""
        while True:
            try:
                return model.model_validate(self.data)
            except ValidationError as failure:
                errors = [details for details in failure.errors() if not self._make_text(details)]
            for finding in describe_errors(errors, model):
                self.report.error(finding.path, finding.code, finding.message, finding.hint)
            if not all(map(self._can_drop, errors)):
                return None
            for details in errors:
                self.has_dropped_keys = True
                del dig(self.data, *details["loc"][:-1])[details["loc"][-1]]

    def _can_drop(self, details: ErrorDetails) -> bool:
        is_unfilled_flag = details["type"] == "bool_type" and details["loc"] in self.report.failed
        return is_unfilled_flag or details["type"] == "extra_forbidden"

    def _make_text(self, details: ErrorDetails) -> bool:
        """Fixes a validation error that asks for text by converting the number or boolean. Returns whether it did."""
        path, value = details["loc"], details["input"]
        if details["type"] != "string_type" or not isinstance(value, int | float):
            return False
        self.unquoted[path] = value
        dig(self.data, *path[:-1])[path[-1]] = self.as_written(path, value)
        return True


class ResourceFile(FilledFile):
    def __init__(self, address: Address, model: type[Form], report: FileReport, scope: Scope) -> None:
        super().__init__(report, scope)
        self.address, self._model = address, model
        self._update_form()

    def _update_form(self) -> None:
        self.form: Any = self.validate(self._model)
        self.report.is_usable &= self.form is not None

    def fill_references(self, only: tuple[str, ...] | None = None) -> None:
        """Replaces each `${ref.…}` with its value and validates again. Can be limited to some top-level fields."""
        if self._has_reference_in_key and only is None:  # every path below such a key changes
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

    def check_numbers(self) -> None:
        """Warns of unquoted numbers that lose digits, such as 1.10. Call it after compiling, which makes some text."""
        if (report := self.report).document.has_ambiguous_numbers:
            floats = (path for path, value in leaves(self.data) if type(value) is float)
            paths = (report.source_path(path) for path in floats if path not in self._made_text)
            report.diagnostics += report.document.warn_of_ambiguous_numbers(paths)

    @property
    def is_same_everywhere(self) -> bool:
        """Whether this file compiles to the same result in every environment that has the same ids."""
        is_expanded = self.report.unfilled_data is not self.report.document.data
        return not (is_expanded or self.report.diagnostics or self.interpolator.reads_environment)
