"""Reads a project's test files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from kbc_iac.engine.load.resource_file import FilledFile
from kbc_iac.flow_tests.file_form import SuiteForm
from kbc_iac.flow_tests.flow_under_test import Subject
from kbc_iac.flow_tests.validate_tests import check_suite
from kbc_iac.model.derived_ids import composed
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, did_you_mean, error, has_errors, located
from kbc_iac.model.json_values import dig
from kbc_iac.settings.settings_form import Settings
from kbc_iac.syntax.read.document import parse_document
from kbc_iac.templates.file_report import Report
from kbc_iac.templates.fill_placeholders import Scope


@dataclass(frozen=True)
class Suite:
    subject: Subject
    form: SuiteForm
    report: Report  # knows the line of each path


def read_suites(
    files: Iterable[str], scope: Scope, settings: Settings, subjects: Mapping[str, Subject]
) -> tuple[list[Suite], list[str]]:
    """This environment's suites, and the files meant for others. Raises with every mistake in every file."""
    suites: list[Suite] = []
    skipped: list[str] = []
    mistakes: list[Diagnostic] = []
    for file in files:
        try:
            report = Report(parse_document(scope.files.text(file), file))
            if _is_for_others(report, scope, settings):
                skipped.append(file)
            else:
                suites.append(_read(report, scope, subjects))
        except KbcIacError as failure:
            mistakes += (located(found, Place(file)) for found in failure.diagnostics)
    if mistakes:
        raise KbcIacError(*mistakes)
    return suites, skipped


def subject_at(address: str, subjects: Mapping[str, Subject]) -> Subject:
    if composed(address) in subjects:
        return subjects[composed(address)]
    hint = did_you_mean(address, subjects, "a flow's address is its kind and its file's name: flow.nightly")
    raise KbcIacError(error("unknown-address", f'no file defines a flow "{address}"', hint))


def _is_for_others(report: Report, scope: Scope, settings: Settings) -> bool:
    """Asked before placeholders are filled in, as they may have no value here."""
    patterns = dig(report.document.data, "environments")
    if patterns and isinstance(patterns, list):
        with report.at("environments"):
            return scope.environment not in settings.roster.select([str(one) for one in patterns])
    return False


def _read(report: Report, scope: Scope, subjects: Mapping[str, Subject]) -> Suite:
    if not isinstance(report.document.data, dict):
        message, hint = "the file holds no tests", "start it with `flow: flow.KEY`, and list its `cases`"
        raise KbcIacError(error("invalid-value", message, hint, Place(report.document.file, 1)))
    filled = FilledFile(report, scope)
    if form := filled.validated(SuiteForm):
        with report.at("flow"):
            if scope.addresses and form.flow not in subjects:
                scope.addresses.refuse_absent(form.flow, form.flow)
            suite = Suite(subject_at(form.flow, subjects), form, report)
            check_suite(form, suite.subject, report, is_whole=not filled.has_dropped_keys)
            if not has_errors(report.diagnostics):
                return suite
    raise KbcIacError(*report.diagnostics)
