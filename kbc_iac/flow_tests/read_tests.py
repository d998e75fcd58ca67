"""Reads and validates a project's `*.test.yaml` files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from kbc_iac.engine.load.filled_file import FilledFile
from kbc_iac.flow_tests.file_schema import SuiteForm
from kbc_iac.flow_tests.flow_under_test import TestedFlow
from kbc_iac.flow_tests.validate_tests import check_suite
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, did_you_mean, fatal, has_errors, located
from kbc_iac.model.json_values import dig
from kbc_iac.settings.settings_schema import Settings
from kbc_iac.syntax.read.document import parse_document
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.fill_placeholders import Scope
from kbc_iac.templates.instance import full_address


@dataclass(frozen=True)
class Suite:
    tested: TestedFlow
    form: SuiteForm
    report: FileReport  # finds the line of any path in the file


class SkippedSuite(NamedTuple):
    file: str
    flow: str | None  # None if the address cannot be told without filling in the file


def read_suites(
    files: Iterable[str], scope: Scope, settings: Settings, flows: Mapping[str, TestedFlow]
) -> tuple[list[Suite], list[SkippedSuite]]:
    """Reads the test files. Returns those for this environment, and those skipped.

    A module's file gives one suite for each instance. Raises one KbcIacError that lists every mistake in every file.
    """
    suites: list[Suite] = []
    skipped: list[SkippedSuite] = []
    mistakes: list[Diagnostic] = []
    for file in files:
        if not (scopes := scope.instances.scopes_of_file(file)):
            continue  # its module has no instance here
        try:
            document = parse_document(scopes[0].text(file), file)
            for own_scope in scopes:
                report = FileReport(document, instance=own_scope.instance)
                if _is_for_other_environments(report, scope, settings):
                    skipped.append(SkippedSuite(file, _written_address(report, own_scope)))
                elif suite := _read(report, own_scope, flows):
                    suites.append(suite)
        except KbcIacError as failure:
            mistakes += (located(mistake, Place(file)) for mistake in failure.diagnostics)
    if mistakes:
        raise KbcIacError(*mistakes)
    return suites, skipped


def find_flow(address: str, flows: Mapping[str, TestedFlow]) -> TestedFlow:
    if normalize_accents(address) in flows:
        return flows[normalize_accents(address)]
    hint = did_you_mean(address, flows, "a flow's address is its kind and its file's name: flow.nightly")
    raise fatal("unknown-address", f'no file defines a flow "{address}"', hint)


def _is_for_other_environments(report: FileReport, scope: Scope, settings: Settings) -> bool:
    """Says whether a test file is limited to other environments. If so, its placeholders may have no value here."""
    patterns = dig(report.document.data, "environments")
    if patterns and isinstance(patterns, list):
        with report.at("environments"):
            selected = settings.environment_filter.select([str(pattern) for pattern in patterns])
            return scope.environment not in selected
    return False


def _written_address(report: FileReport, scope: Scope) -> str | None:
    written = dig(report.document.data, "flow")
    is_plain = isinstance(written, str) and "${" not in written
    return normalize_accents(full_address(scope.instance, written)) if is_plain else None


def _read(report: FileReport, scope: Scope, flows: Mapping[str, TestedFlow]) -> Suite | None:
    if not isinstance(report.document.data, dict):
        message, hint = "the file has no tests", "start it with `flow: flow.KEY`, and list its `cases`"
        raise fatal("invalid-value", message, hint, Place(report.document.file, 1))
    filled = FilledFile(report, scope)
    if form := filled.validate(SuiteForm):
        with report.at("flow"):
            address = filled.address_at(("flow",))
            if scope.addresses and address not in flows:
                if scope.instance and scope.addresses.is_explained(address):
                    return None  # this instance has left the flow out
                scope.addresses.refuse_absent(address, address)
            suite = Suite(find_flow(address, flows), form, report)
            check_suite(form, suite.tested, report, has_all_keys=not filled.has_dropped_keys)
            if not has_errors(report.diagnostics):
                return suite
    raise KbcIacError(*report.findings())
