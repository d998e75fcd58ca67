"""Writes the results of flow tests as JUnit XML. Control characters are escaped, since XML cannot contain them."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.flow_tests.results import CaseResult, Results
from kbc_iac.flow_tests.terminal_report import ASSUMED, assumptions_of, failure_lines
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.render.indented_lines import Line, masked_lines


def results_xml(results: Results, masker: Masker) -> str:
    root = Element("testsuites", _counts(len(results.cases), failures=results.failed), name="kbc-iac")
    for file, cases in results.by_file().items():
        counts = _counts(len(cases), failures=sum(bool(case.failures) for case in cases))
        suite = SubElement(root, "testsuite", counts, name=_text([Line(file)], masker))
        suite.extend([_case(case, masker) for case in cases])
    return _document(root)


def mistakes_xml(mistakes: Sequence[Diagnostic]) -> str:
    """Builds a failing JUnit report for files that are invalid, so that CI cannot mistake an old report for a pass."""
    root = Element("testsuites", _counts(1, errors=1), name="kbc-iac")
    suite = SubElement(root, "testsuite", _counts(1, errors=1), name="kbc-iac")
    case = SubElement(suite, "testcase", classname="kbc-iac", name="the files can be read")
    problem = SubElement(case, "error", message="the files are not valid")
    problem.text = _text((Line(str(mistake)) for mistake in mistakes), Masker({}))  # already masked
    return _document(root)


def _case(case: CaseResult, masker: Masker) -> Element:
    fields = {"classname": case.flow, "name": case.name, "file": case.place.file}
    element = Element("testcase", {key: _text([Line(text)], masker) for key, text in fields.items()})
    element.set("line", str(case.place.line))
    if case.failures:
        message = _text([Line(case.failures[0].message)], masker).partition("\n")[0]
        SubElement(element, "failure", message=message).text = _text(failure_lines(case), masker)
    if assumed := [Line(assumption.value, 1) for assumption in assumptions_of(case)]:
        SubElement(element, "system-out").text = _text([Line(ASSUMED), *assumed], masker)
    return element


def _counts(tests: int, *, failures: int = 0, errors: int = 0) -> dict[str, str]:
    return {"tests": str(tests), "failures": str(failures), "errors": str(errors)}


def _text(lines: Iterable[Line], masker: Masker) -> str:
    return "\n".join(text for text, _ in masked_lines(lines, masker))


def _document(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
