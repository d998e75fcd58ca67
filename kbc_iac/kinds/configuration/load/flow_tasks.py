"""What a task does: `run`, `set` and `notify` become Keboola's inner `task` object."""

from collections.abc import Callable

from kbc_iac.flows.expressions import ExpressionError, FlowNames, parse_source
from kbc_iac.kinds.configuration.load.body_builder import BodyBuilder
from kbc_iac.kinds.configuration.load.file_forms import Task
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.json_values import Json, JsonObject, JsonPath
from kbc_iac.model.triggers_and_notifications import channel_of

WRAPPER_KEYS = ("key", "id", "name", "enabled", "continue_on_failure", "continueOnFailure")

_COMPANIONS = {"run": (), "set": ("value", "from"), "notify": ("title", "message"), "task": ()}
# For each short form: Keboola's keys that it fills, and ours that they come from.
_WRITTEN_AS = {
    "run": {"componentId": "run", "configId": "run"},
    "set": {"name": "set", "source": "from"},
    "notify": {"recipients": "notify"},
}


def parse_expression(written: Json, parse: Callable[[str, FlowNames], JsonObject], names: FlowNames) -> Json:
    """The tree of an expression. Anything but text is a tree already."""
    try:
        return parse(written, names) if isinstance(written, str) else written
    except ExpressionError as failure:
        raise KbcIacError(error("invalid-expression", failure.message, failure.hint)) from None


class TaskCompiler:
    def __init__(self, body: BodyBuilder, names: FlowNames, *, legacy: bool) -> None:
        self._body = body
        self._report = body.report
        self._names = names
        self._legacy = legacy

    def inner(self, task: Task, source: JsonPath, compiled: JsonPath) -> JsonObject:
        written = self._body.written_fields(source, *WRAPPER_KEYS)
        verb = self._verb(written, source)
        if verb is None or verb == "task":
            return task.task or {}
        others = {key: value for key, value in written.items() if key not in (verb, "from")}
        defaults: JsonObject = {}
        made: JsonObject = {}
        with self._report.at(*source, verb):
            if verb == "run":
                defaults = {"mode": "run"} if self._legacy else {"type": "job", "mode": "run"}
                made = self._job(str(task.run), others)
            elif verb == "set":
                defaults, made = {"type": "variable"}, self._variable(task, source)
            else:
                defaults, made = {"type": "notification"}, {"recipients": _recipients(task.notify)}
        self._body.origins[compiled] = source
        for theirs, ours in _WRITTEN_AS[verb].items():
            if theirs in made:
                self._body.origins[(*compiled, theirs)] = (*source, ours)
                if theirs in others:
                    self._report.conflict((*source, ours), theirs)
        inner = {**defaults, **made, **others}
        optional = (*defaults, *_COMPANIONS[verb])
        return {key: value for key, value in inner.items() if value is not None or key not in optional}

    def _verb(self, written: JsonObject, source: JsonPath) -> str | None:
        verbs = [verb for verb in _COMPANIONS if written.get(verb) is not None]
        if len(verbs) != 1:
            message = "a task needs exactly one of `run`, `set`, `notify` and `task`"
            self._report.error(source, "invalid-value", message, "most tasks have `run: config.KEY`")
            return None
        for verb, companions in _COMPANIONS.items():
            for key in companions:
                if key in written and verb != verbs[0]:
                    self._report.error(
                        (*source, key), "misplaced-key", f"`{key}` goes with `{verb}`", "remove it"
                    )
        if self._legacy and verbs[0] in ("set", "notify"):
            message = f"a legacy flow has no `{verbs[0]}` tasks"
            self._report.error((*source, verbs[0]), "misplaced-key", message, "use a conditional flow")
        return verbs[0]

    def _job(self, run: str, others: JsonObject) -> JsonObject:
        component, slash, config_id = run.partition("/")
        if slash and component and config_id:
            return {"componentId": component, "configId": config_id}
        if not slash and "configData" in others and not run.startswith(("config.", "flow.")):
            return {"componentId": component}
        key, row = self._body.addresses[run]
        if row is not None:
            message = f"{run} is a row, and a task runs a configuration"
            hint = "run its configuration, with `configRowIds: [KEY]`"
            raise KbcIacError(error("invalid-reference", message, hint))
        if isinstance(others.get("configRowIds"), list):
            others["configRowIds"] = [self._id_in(run, "rows", item) for item in others["configRowIds"]]
        if "variableValuesId" in others:
            others["variableValuesId"] = self._id_in(f"{run}.variables", "sets", others["variableValuesId"])
        return {"componentId": key.component, "configId": key.id}

    def _id_in(self, owner: str, group: str, item: Json) -> Json:
        """What is not a key is an id."""
        return self._body.addresses.part_id(owner, group, str(item)) or item

    def _variable(self, task: Task, source: JsonPath) -> JsonObject:
        if (task.value is None) == (task.from_ is None):
            hint = "`value` is literal, and `from` takes an expression"
            raise KbcIacError(error("invalid-value", "`set` needs exactly one of `value` and `from`", hint))
        made = {"name": task.set_}
        if task.from_ is not None:
            with self._report.at(*source, "from"):
                made["source"] = parse_expression(task.from_, parse_source, self._names)
        return made


def _recipients(written: Json) -> list[Json]:
    items = written if isinstance(written, list) else [written]
    if not all(isinstance(item, str | dict) for item in items):
        message = "`notify` must list e-mail addresses and URLs"
        raise KbcIacError(error("invalid-value", message, "write `notify: [data@example.com]`"))
    return [
        item if isinstance(item, dict) else {"channel": channel_of(item), "address": item} for item in items
    ]
