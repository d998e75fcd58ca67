"""Rewrites the files of legacy flows in memory, with their callers and their tests."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.flows.flow_graph import Flow
from kbc_iac.kinds.configuration.migrate.check_files import obstacles, wrong_results
from kbc_iac.kinds.configuration.migrate.legacy_files import LegacyFile, LegacyFlow, flow_of
from kbc_iac.kinds.configuration.migrate.new_steps import NewSteps
from kbc_iac.kinds.configuration.migrate.repoint_callers import repointed
from kbc_iac.kinds.configuration.migrate.rewrite_flow import FlowRewriter, layers_of
from kbc_iac.kinds.configuration.migrate.rewrite_tests import rewritten_tests
from kbc_iac.model.component_ids import other_form
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import Json, JsonObject, dig, with_entry, with_value
from kbc_iac.syntax.read.document import Document
from kbc_iac.syntax.write.keep_comments import with_lost_comments
from kbc_iac.syntax.write.rewrite import rewrite


@dataclass
class Conversion:
    """Some legacy files rewritten together. If any of them has failed, convert the others again without it."""

    before: Sequence[Directory]  # one for each environment
    after: Sequence[Directory] = ()
    texts: dict[str, str] = field(default_factory=dict)
    steps: dict[LegacyFile, NewSteps] = field(default_factory=dict)
    failures: dict[LegacyFile, str] = field(default_factory=dict)

    def conditional(self, legacy: LegacyFlow) -> Flow:
        directory = next(there for there in self.after if there.environment_name == legacy.environment)
        return flow_of(directory.desired.resources[other_form(legacy.key)])

    def with_tests(self) -> dict[str, str]:
        tests = rewritten_tests(self.before, self.after) if self.steps else ()
        return self.texts | {test.file: _text(test, data) for test, data in tests}


def convert(
    environments: Sequence[Directory],
    files: Sequence[LegacyFile],
    converted_by_hand: Collection[ResourceKey] = (),
    *,
    adds_phases: bool = True,
) -> Conversion:
    """Rewrites the files, and the callers of their flows and of those that are converted already."""
    result = Conversion(environments)
    for file in files:
        if reason := next(obstacles(file, environments[0]), None):
            result.failures[file] = reason
    if result.failures:
        return result
    result.steps = {file: NewSteps(file, adds_phases=adds_phases) for file in files}
    try:
        result.texts = _new_texts(result, converted_by_hand)
        edited = environments[0].with_texts(result.texts)
        result.after = [replace(edited, environment_name=there.environment_name) for there in environments]
        for before, after in zip(result.before, result.after, strict=True):
            for file, reason in wrong_results(files, before, after):
                result.failures.setdefault(file, reason)
    except KbcIacError as failure:
        if not files:
            raise
        cause = next(found for found in failure.diagnostics if found.severity == "error")
        blamed = [file for file in files if cause.file in {document.file for document, _ in layers_of(file)}]
        reason = f"rewritten, it would have a mistake ({cause.message})"
        result.failures = dict.fromkeys(blamed or files, reason)
    return result


def _new_texts(conversion: Conversion, converted_by_hand: Collection[ResourceKey]) -> dict[str, str]:
    flows = {*converted_by_hand, *(legacy.key for file in conversion.steps for legacy in file.flows)}
    edits: dict[Document, Json] = {}
    for directory in conversion.before:
        for document, path, text in repointed(directory, flows):
            edits[document] = with_value(edits.get(document, document.data), path, text)
    for file, steps in conversion.steps.items():
        rewriter = FlowRewriter(file, steps)
        for document, path in layers_of(file):
            data = edits.get(document, document.data)
            if written := dig(data, *path):
                layer = rewriter.layer(written, is_override=bool(path))
                edits[document] = with_entry(data, path, layer or None)
    return {document.file: _text(document, data) for document, data in edits.items() if data != document.data}


def _text(document: Document, data: JsonObject) -> str:
    return with_lost_comments(document, rewrite(document, data))
