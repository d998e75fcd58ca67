"""Rewrites legacy flows in memory, and makes sure that each result is valid and has the same jobs."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from kbc_iac.compare.equality import same
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.flows.checks import check_flow
from kbc_iac.flows.flow_graph import Flow, Task
from kbc_iac.flows.migration.lost_features import VALUE_FIELDS, gives_values
from kbc_iac.flows.simulator.legacy_flow import reasons_to_refuse
from kbc_iac.kinds.configuration.migrate.legacy_files import LegacyFile, LegacyFlow, flow_of
from kbc_iac.kinds.configuration.migrate.new_steps import NewSteps
from kbc_iac.kinds.configuration.migrate.repoint_callers import calls_in, repointed
from kbc_iac.kinds.configuration.migrate.rewrite_flow import FlowRewriter, layers_of
from kbc_iac.kinds.configuration.migrate.rewrite_tests import rewritten_tests
from kbc_iac.model.component_ids import FLOW, LEGACY_FLOW, other_form
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import Json, JsonObject, dig, map_leaves, with_entry, with_value
from kbc_iac.model.triggers_and_notifications import WARNING_EVENTS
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
    converted_earlier: Collection[
        ResourceKey
    ] = (),  # legacy flows whose callers may still need pointing anew
    *,
    adds_phases: bool = True,
) -> Conversion:
    result = Conversion(environments)
    result.failures = {
        file: reason for file in files if (reason := next(_obstacles(file, environments[0]), None))
    }
    if result.failures:
        return result
    flows = {*converted_earlier, *(flow.key for file in files for flow in file.flows)}
    edits: dict[Document, Json] = {}
    for directory in environments:
        for document, path, text in repointed(directory, flows):
            edits[document] = with_value(edits.get(document, document.data), path, text)
    for file in files:
        result.steps[file] = NewSteps(file, adds_phases=adds_phases)
        rewriter = FlowRewriter(file, result.steps[file])
        for document, path in layers_of(file):
            data = edits.get(document, document.data)
            if written := dig(data, *path):
                edits[document] = with_entry(
                    data, path, rewriter.layer(written, is_override=bool(path)) or None
                )
    try:
        result.texts = {
            document.file: _text(document, data) for document, data in edits.items() if data != document.data
        }
        edited = environments[0].with_texts(result.texts)
        result.after = [replace(edited, environment_name=there.environment_name) for there in environments]
        result.failures = dict(_wrong_results(result, files))
    except KbcIacError as failure:
        cause = next(found for found in failure.diagnostics if found.severity == "error")
        blamed = [
            file for file in files if any(document.file == cause.file for document, _ in layers_of(file))
        ]
        if not files:
            raise
        result.failures = dict.fromkeys(
            blamed or files, f"rewritten, it would have a mistake: {cause.message}"
        )
    return result


def _text(document: Document, data: JsonObject) -> str:
    return with_lost_comments(document, rewrite(document, data))


def _obstacles(file: LegacyFile, directory: Directory) -> Iterator[str]:
    module = directory.sources.modules.get(directory.sources.module_of(file.document.file) or "")
    if module and module.download:
        yield "its module is a copy from git, which an update would replace; migrate it at its source"
    for legacy in file.flows:
        yield from (f"Keboola would refuse to run it: {reason}" for reason in reasons_to_refuse(legacy.flow))
        phases = legacy.written_phases
        lists = [
            phases,
            *(dig(phase, "tasks") or [] for phase in (phases if isinstance(phases, list) else ())),
        ]
        is_written_out = all(
            isinstance(items, list) and all(isinstance(item, dict) for item in items) for items in lists
        )
        body = legacy.flow.body
        counts = [len(legacy.flow.phases), len(legacy.flow.tasks)]
        if (
            not is_written_out
            or counts != [len(phases), sum(map(len, lists[1:]))]
            or counts != [len(body.get(group) or ()) for group in ("phases", "tasks")]
        ):
            yield "its phases and tasks are not all written out in the file, each with an id"


def _wrong_results(result: Conversion, files: Sequence[LegacyFile]) -> Iterator[tuple[LegacyFile, str]]:
    """Finds the files whose rewriting went wrong. That is never written, whatever the user accepts."""
    for before, after in zip(result.before, result.after, strict=True):
        here = {
            flow.key: (file, flow)
            for file in files
            for flow in file.flows
            if flow.environment == before.environment_name
        }
        resources = after.desired.resources
        for key, (file, legacy) in here.items():
            if other_form(key) not in resources:
                yield file, "a variable or an override that cannot be rewritten makes it a legacy flow"
            elif reason := next(_mistakes(legacy, flow_of(resources[other_form(key)])), None):
                yield file, reason
            elif _recipients(legacy.resource.content.notifications) != _recipients(
                resources[other_form(key)].content.notifications
            ):
                yield file, "its `notifications` are written in a way that cannot be rewritten"
        for caller, link in calls_in(after):
            if link.target in here:
                yield (
                    here[link.target][0],
                    f"{caller.address} names {LEGACY_FLOW} through a variable; write `run:` with its address",
                )
        started = {link.target for _, link in calls_in(before)}
        for caller, link in calls_in(after):
            if link.target not in started and link.target not in resources:
                reason = f"the line by which {caller.address} starts it also starts {other_form(link.target)}"
                yield from ((file, reason) for key, (file, _) in here.items() if key in started)


def _mistakes(legacy: LegacyFlow, new: Flow) -> Iterator[str]:
    for finding in check_flow(new):
        if finding.severity == "error" or finding.code in ("legacy-field", "unreachable-phase"):
            yield f"rewritten, it would have a mistake in {legacy.environment}: {finding.message}"
    ignored = ("type", "mode", "previousJobId", *(VALUE_FIELDS if gives_values(legacy.flow.body) else ()))

    def job(task: Task | None) -> Json:
        spec = task and {key: value for key, value in task.spec.items() if key not in ignored and value != {}}
        return task and [task.enabled, map_leaves(spec, lambda leaf: FLOW if leaf == LEGACY_FLOW else leaf)]

    old_jobs, new_jobs = (
        {task.id: task for task in flow.tasks if task.kind == "job"} for flow in (legacy.flow, new)
    )
    for task in old_jobs | new_jobs:
        if not same(job(old_jobs.get(task)), job(new_jobs.get(task))):
            yield f'rewritten, the task "{legacy.flow.names.task_key(task)}" would change in {legacy.environment}'


def _recipients(subscriptions: Sequence[JsonObject]) -> set[tuple[str, str]]:
    return {(item["event"], item["to"]) for item in subscriptions if item["event"] not in WARNING_EVENTS}
