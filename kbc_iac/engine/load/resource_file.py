"""One resource file in one environment: placeholders filled in, secrets and shape checked."""

import json
import re
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from kbc_iac.kinds.configuration.load.file_forms import ConfigForm, FlowForm
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, by_index, dig, leaves
from kbc_iac.model.secrets import is_plaintext, secret_name, secrets_in_document
from kbc_iac.syntax.form_errors import Form, describe_errors, dotted
from kbc_iac.templates.file_report import FileReport
from kbc_iac.templates.fill_placeholders import MISPLACED_SECRET, Interpolator, Scope
from kbc_iac.templates.find_placeholders import EACH_KEY
from kbc_iac.templates.sensitive_id_warning import is_key_or_id, sensitive_id_warning

_Form = TypeVar("_Form", bound=Form)
_CONTAINERS = (dict, list)


class FilledFile:
    """Any of our files that may hold placeholders. Its data must be a mapping."""

    def __init__(self, report: FileReport, scope: Scope) -> None:
        self.report = report
        report.diagnostics += report.document.warnings
        self.interpolator = Interpolator(scope, report.document.file, report.diagnostics)
        self.unquoted: dict[JsonPath, Json] = {}  # numbers and booleans that stood where text belongs
        self.has_dropped_keys = False
        self._made_text: set[JsonPath] = set()
        self._secrets: set[JsonPath] = set()
        self._waiting: dict[JsonPath, str] = {}  # texts with references, as written
        self._is_key_waiting = False
        self.data: JsonObject = self._filled(report.unfilled_data, ())  # a copy, so ours to change
        self._check_secrets()

    def as_written(self, path: JsonPath, value: Json) -> str:
        """A number or boolean as the user typed it: `1.10`, and not `1.1`."""
        self._made_text.add(path)
        written = self.report.document.written(self.report.source_path(path))
        return json.dumps(value) if written is None or "${" in written else written

    def check_numbers(self) -> None:
        """Once it is known which of them stand where text belongs."""
        report = self.report
        if report.document.has_ambiguous_numbers:
            paths = (
                path
                for path, value in leaves(self.data)
                if type(value) is float and path not in self._made_text
            )
            report.diagnostics += report.document.warn_of_ambiguous_numbers(map(report.source_path, paths))

    def fill_references(self) -> None:
        """Once every id is known. Only the texts that waited for it are filled in again."""
        if self._is_key_waiting:  # every path below such a key changes
            self._secrets.clear()
            self.data = self._filled(self.report.unfilled_data, ())
            self._check_secrets()
            return
        for path, text in self._waiting.items():
            value = self._filled_text(text, path)
            if holder := dig(self.data, *path[:-1]):  # gone, if it was under an unknown key
                holder[path[-1]] = value

    def _filled(self, value: Json, path: JsonPath) -> Json:
        if isinstance(value, str):
            return self._filled_text(value, path) if "${" in value else value
        if isinstance(value, list):
            return [self._filled(item, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        filled = {}
        for written, item in value.items():
            key = self._filled_key(written, path) if "${" in written else written
            if key in filled:
                message = "two keys of this mapping are the same once their placeholders are filled in"
                self.report.error((*path, key), "duplicate-key", message, "remove one of them")
            is_plain = "${" not in item if isinstance(item, str) else not isinstance(item, _CONTAINERS)
            filled[key] = item if is_plain else self._filled(item, (*path, key))
        return filled

    def _filled_key(self, written: str, path: JsonPath) -> str:
        key, postponed = written, self.interpolator.postponed
        with self.report.at(*path, written):
            key = self.interpolator.text(written, self.report.each(path))
        self._is_key_waiting |= self.interpolator.postponed > postponed
        self.report.written_keys[(*path, key)] = written
        for _, warning in self.interpolator.near_misses(written, self.report.each(path)):
            self.report.add((*path, key), warning)
        return key

    def _filled_text(self, text: str, path: JsonPath) -> Json:
        each = self.report.each(path)
        if each and text.startswith("${secret."):
            text = text.replace(EACH_KEY, re.sub("[^A-Za-z0-9]", "_", each.key))
        if secret_name(text):
            self._secrets.add(path)
            return text
        for _, warning in () if path in self._waiting else self.interpolator.near_misses(text, each):
            self.report.add(path, warning)
        postponed, reads = self.interpolator.postponed, len(self.interpolator.sensitive_reads)
        try:
            return self.interpolator.value(text, each, is_expression=_is_expression(path))
        except KbcIacError as failure:
            for diagnostic in failure.diagnostics:
                self.report.add(path, diagnostic)
            self.report.failed.add(path)
            return text
        finally:
            for variable in self.interpolator.sensitive_reads[reads:]:
                if is_key_or_id(path):
                    self.report.add(path, sensitive_id_warning(variable))
            if self.interpolator.postponed > postponed:
                self.report.references.add(path)
                self._waiting[path] = text

    def _check_secrets(self) -> None:
        found = secrets_in_document(self.data, json.dumps(self.data, check_circular=False))
        places = {by_index(self.data, path): value for path, value in found.items()}
        for path in self._secrets - places.keys():
            self.report.add(path, MISPLACED_SECRET)
            self.report.failed.add(path)
        for path, value in places.items():
            # Only a file can name a secret: a variable or an escape that spells one is plain text.
            if path not in self._secrets and (is_plaintext(value) or secret_name(value)):
                hint = "write ${secret.NAME} here, and give apply the value in KBC_SECRET_NAME"
                self.report.error(
                    path, "plaintext-secret", f"`{dotted(path)}` holds a secret in plain text", hint
                )

    def validated(self, model: type[_Form]) -> _Form | None:
        """Goes on past unknown keys, so that one run finds the mistakes behind them too."""
        while True:
            try:
                return model.model_validate(self.data)
            except ValidationError as failure:
                errors = [details for details in failure.errors() if not self._make_text(details)]
            for found in describe_errors(errors, model):
                self.report.error(found.path, found.code, found.message, found.hint)
            if not all(map(self._can_go_without, errors)):
                return None
            for details in errors:
                self.has_dropped_keys = True
                del dig(self.data, *details["loc"][:-1])[details["loc"][-1]]

    def _can_go_without(self, details: ErrorDetails) -> bool:
        is_unfilled_flag = details["type"] == "bool_type" and details["loc"] in self.report.failed
        return is_unfilled_flag or details["type"] == "extra_forbidden"

    def _make_text(self, details: ErrorDetails) -> bool:
        path, value = details["loc"], details["input"]
        if details["type"] != "string_type" or not isinstance(value, int | float):
            return False
        self.unquoted[path] = value
        dig(self.data, *path[:-1])[path[-1]] = self.as_written(path, value)
        return True


class ResourceFile(FilledFile):
    def __init__(self, report: FileReport, scope: Scope) -> None:
        super().__init__(report, scope)
        self.form = self._form()
        report.is_usable = self.form is not None  # without a form, the file gets no id to compile with

    def fill_references(self) -> None:
        super().fill_references()
        if self._is_key_waiting or not all(_is_unchecked(self.form, self.data, at) for at in self._waiting):
            self.form = self._form()

    @property
    def is_alike_everywhere(self) -> bool:
        """Once it is compiled: whether nothing but ids could make it differ in another environment."""
        report = self.report
        return report.unfilled_data is report.document.data and not (
            report.diagnostics or self.interpolator.reads_environment
        )

    def _form(self) -> ConfigForm | FlowForm | None:
        return self.validated(FlowForm) if self.data["kind"] == "flow" else self.validated(ConfigForm)


def _is_unchecked(form: Json, data: Json, path: JsonPath) -> bool:
    """Whether the value lies in free-form JSON, which pydantic neither checks nor copies into the form."""
    for step in path[:-1]:
        form, data = dig(vars(form) if isinstance(form, Form) else form, step), dig(data, step)
        if form is not None and form is data:
            return True
    return False


def _is_expression(path: JsonPath) -> bool:
    match path:
        case ("phases", _, "next", _, "if") | ("phases", _, "tasks", _, "from"):
            return True
    return False
