"""Fills in one file's placeholders for one environment, then checks its secrets and validates it."""

import json
import re
from collections.abc import Iterable
from functools import partial
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from kbc_iac.files.read_files import included_path
from kbc_iac.model.address import Address
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, by_index, dig, leaves, with_value
from kbc_iac.model.secrets import is_plaintext, secret_name, secrets_in_document
from kbc_iac.syntax.schema_errors import Form, describe_errors, dotted
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.fill_placeholders import MISPLACED_SECRET, Interpolator, Scope
from kbc_iac.templates.find_placeholders import ONLY_REFERENCES, with_key_in_secret
from kbc_iac.templates.included_file import IncludedFile
from kbc_iac.templates.instance import Passed, PassedSecret, Pending
from kbc_iac.templates.sensitive_value_in_id import is_key_or_id, sensitive_id_warning

PLAINTEXT_HINT = "write ${secret.NAME} here, and give apply the value in KBC_SECRET_NAME"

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
        self._sensitive: set[JsonPath] = set()  # the values that use a sensitive variable
        self._made_text: set[JsonPath] = set()
        self.has_reference_in_key = False
        self._fill_and_check_secrets()

    def as_written(self, path: JsonPath, value: Json) -> str:
        """Returns a number or boolean as the user typed it: `1.10`, and not `1.1`."""
        self._made_text.add(path)
        document, source = self.report.written_at(path)
        written = document.written(source)
        return json.dumps(value) if written is None or "${" in written else written

    def address_at(self, path: JsonPath) -> Address:
        """Reads an address, such as the one in `run: config.db`. In a module, it gets the instance's key."""
        scope = self._interpolator_at(path).scope
        written = str(dig(self.data, *path))
        return scope.addresses.seen_from(scope.instance, written) if scope.addresses else Address(written)

    def include(self, path: JsonPath) -> IncludedFile:
        """Reads the code file that the value at this path names."""
        interpolator = self._interpolator_at(path)
        file = included_path(interpolator.file, str(dig(self.data, *path)))
        return interpolator.include(file, self.report.each(path))

    def passed_on(self, *path: str) -> Passed:
        """Returns a value of the file as an input or an output, whose references are filled in when it is read."""
        value = dig(self.data, *path)
        for at in _under(path, self._secrets):
            value = with_value(value, at[len(path) :], PassedSecret(dig(self.data, *at)))
        for at in _under(path, self.report.references):
            if isinstance(text := dig(self.data, *at), str):  # a list that was passed in is marked already
                value = with_value(value, at[len(path) :], Pending.of(text, partial(self._fill_late, at)))
        return Passed(value, sensitive=bool(_under(path, self._sensitive)))

    def check_numbers(self) -> None:
        """Warns of unquoted numbers that lose digits, such as 1.10. Call it after compiling, which makes some text."""
        report = self.report
        if report.document.has_ambiguous_numbers or report.source_map.has_instance_values:
            for path, value in leaves(self.data):
                if type(value) is float and path not in self._made_text:
                    document, source = report.written_at(path)
                    report.diagnostics += document.warn_of_ambiguous_numbers([source])

    def check_references(self) -> None:
        """Reports the mistakes in the references of a file that is not compiled, even if nothing reads them."""
        for path, text in list(self.report.references.items()):
            self._fill_text(text, path)

    def _fill_late(self, path: JsonPath) -> Json:
        value = self._fill_text(self.report.references[path], path)
        if path in self.report.failed:
            raise KbcIacError  # it is reported in this file
        return value

    def _interpolator_at(self, path: JsonPath) -> Interpolator:
        return self.interpolator.for_values_in(self.report.instance_file(path))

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
        origin = self.report.key_origin((*path, written))
        interpolator, each = self._interpolator_at(origin), self.report.each(origin)
        postponed = interpolator.postponed
        key = written  # if it cannot be filled in
        with self.report.at(*path, written):
            key = interpolator.text(written, each)
        self.has_reference_in_key |= interpolator.postponed > postponed
        self.report.written_keys[(*path, key)] = written
        for _, warning in interpolator.find_typos(written, each):
            self.report.add((*path, key), warning)
        return key

    def _fill_text(self, text: str, path: JsonPath) -> Json:
        if self.interpolator.scope.addresses is None and ONLY_REFERENCES.fullmatch(text):
            self.report.references[path] = text  # the usual case, with nothing to do until the ids are known
            return text
        report = self.report
        interpolator, each = self._interpolator_at(path), report.each(path)
        if each and text.startswith("${secret."):
            text = with_key_in_secret(text, each.key)
        if secret_name(text) and not interpolator.scope.instance:
            self._secrets.add(path)
            return text
        if path not in report.references:  # if it is, the first pass has looked already
            for _, warning in interpolator.find_typos(text, each):
                report.add(path, warning)
        postponed, reads = interpolator.postponed, len(interpolator.sensitive_reads)
        try:
            value = interpolator.value(text, each, is_expression=report.layout.is_expression(path))
            if interpolator.last_included and _ONE_FILE.fullmatch(text):
                report.included[path] = interpolator.last_included
            return value if type(value) in (str, int, bool) else self._note_secrets(value, path)
        except KbcIacError as failure:
            for diagnostic in failure.diagnostics:
                report.add(path, diagnostic)
            report.failed.add(path)
            return text
        finally:
            for variable in interpolator.sensitive_reads[reads:]:
                self._sensitive.add(path)
                if is_key_or_id(path, report.layout):
                    report.add(path, sensitive_id_warning(variable))
            if interpolator.postponed > postponed:
                report.references[path] = text

    def _note_secrets(self, value: Json, path: JsonPath) -> Json:
        """Lets the secrets that an instance has passed in count as if this file had named them."""
        passed = {at for at, leaf in leaves(value, path) if isinstance(leaf, PassedSecret)}
        self._secrets |= passed
        for at in passed:
            value = with_value(value, at[len(path) :], str(dig(value, *at[len(path) :])))
        return value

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
                self.report.error(path, "plaintext-secret", message, PLAINTEXT_HINT)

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


def _under(parent: JsonPath, paths: Iterable[JsonPath]) -> list[JsonPath]:
    return [path for path in paths if path[: len(parent)] == parent]
