"""Compiles a task's `run`, `set` or `notify` to Keboola's inner `task` object."""

from collections.abc import Callable

from kbc_iac.flows.expressions import ExpressionError, FlowNames, parse_source
from kbc_iac.kinds.configuration.load.body_builder import BodyBuilder
from kbc_iac.kinds.configuration.load.file_schemas import Task
from kbc_iac.model.address import Address
from kbc_iac.model.content import CONFIG
from kbc_iac.model.diagnostics import fatal
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, without_keys
from kbc_iac.model.triggers_and_notifications import channel_of

WRAPPER_KEYS = ("key", "id", "name", "enabled", "continue_on_failure", "continueOnFailure")

_KEYS_OF_VERB = {"run": (), "set": ("value", "from"), "notify": ("title", "message"), "task": ()}
# For each short form: the keys that it sets in Keboola's JSON, and the key in the file that each comes from.
_WRITTEN_AS = {
    "run": {"componentId": "run", "configId": "run"},
    "set": {"name": "set", "source": "from"},
    "notify": {"recipients": "notify"},
}


def parse_expression(written: Json, parse: Callable[[str, FlowNames], JsonObject], names: FlowNames) -> Json:
    """Parses a flow expression into Keboola's JSON tree. A value that is not text is returned unchanged."""
    try:
        return parse(written, names) if isinstance(written, str) else written
    except ExpressionError as failure:
        raise fatal("invalid-expression", failure.message, failure.hint) from None


def generated_name(task: JsonObject) -> str | None:
    """Returns the name that Keboola's UI gives to this inner `task` object, if it runs a configuration."""
    match task:
        case {"componentId": str(component), "configId": str() | int() as config_id}:
            return f"{component}-{config_id}"
    return None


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
        extra = without_keys(written, verb, "from")
        defaults: JsonObject = {}
        generated: JsonObject = {}
        with self._report.at(*source, verb):
            if verb == "run":
                defaults = {"mode": "run"} if self._legacy else {"type": "job", "mode": "run"}
                generated = self._job(str(task.run), extra, (*source, verb))
            elif verb == "set":
                generated = self._variable(task, source)
                defaults = {"type": "variable"}
            else:
                generated = {"recipients": _recipients(task.notify)}
                defaults = {"type": "notification"}
        self._body.lines[compiled] = source
        for json_key, file_key in _WRITTEN_AS[verb].items():
            if json_key in generated:
                self._body.lines[(*compiled, json_key)] = (*source, file_key)
                if json_key in extra:
                    self._report.conflict((*source, file_key), json_key)
        inner = {**defaults, **generated, **extra}
        optional = (*defaults, *_KEYS_OF_VERB[verb])
        return {key: value for key, value in inner.items() if value is not None or key not in optional}

    def _verb(self, written: JsonObject, source: JsonPath) -> str | None:
        verbs = [verb for verb in _KEYS_OF_VERB if written.get(verb) is not None]
        if len(verbs) != 1:
            message = "a task needs exactly one of `run`, `set`, `notify` and `task`"
            self._report.error(source, "invalid-value", message, "most tasks have `run: config.KEY`")
            return None
        for verb, companions in _KEYS_OF_VERB.items():
            for key in companions:
                if key in written and verb != verbs[0]:
                    message = f"`{key}` goes with `{verb}`"
                    self._report.error((*source, key), "misplaced-key", message, "remove it")
        if self._legacy and verbs[0] in ("set", "notify"):
            message = f"a legacy flow has no `{verbs[0]}` tasks"
            self._report.error((*source, verbs[0]), "misplaced-key", message, "use a conditional flow")
        return verbs[0]

    def _job(self, run: str, extra: JsonObject, source: JsonPath) -> JsonObject:
        component, slash, config_id = run.partition("/")
        if slash and component and config_id:
            return {"componentId": component, "configId": config_id}
        if not slash and "configData" in extra and not run.startswith(("config.", "flow.")):
            return {"componentId": component}
        address = self._body.file.address_at(source)
        key, row = self._body.addresses.look_up(address, "config", "flow")
        if key.kind != CONFIG:
            message = f"{run} is a {key.kind}, and a task runs a configuration"
            raise fatal("invalid-reference", message, "write `run: config.KEY`")
        if row is not None:
            message = f"{run} is a row, and a task runs a configuration"
            hint = "run its configuration, with `configRowIds: [KEY]`"
            raise fatal("invalid-reference", message, hint)
        if isinstance(extra.get("configRowIds"), list):
            extra["configRowIds"] = [self._id(address, "rows", item) for item in extra["configRowIds"]]
        if "variableValuesId" in extra:
            variables = address.part("variables")
            extra["variableValuesId"] = self._id(variables, "sets", extra["variableValuesId"])
        return {"componentId": key.component, "configId": key.id}

    def _id(self, owner: Address, group: str, item: Json) -> Json:
        """Returns the id of the row or set of values that has the given key. An unknown key is taken to be an id."""
        return self._body.addresses.find_id(owner.part(group, str(item))) or item

    def _variable(self, task: Task, source: JsonPath) -> JsonObject:
        if (task.value is None) == (task.from_ is None):
            hint = "`value` is literal, and `from` takes an expression"
            raise fatal("invalid-value", "`set` needs exactly one of `value` and `from`", hint)
        generated = {"name": task.set_}
        if task.from_ is not None:
            with self._report.at(*source, "from"):
                generated["source"] = parse_expression(task.from_, parse_source, self._names)
        return generated


def _recipients(written: Json) -> list[Json]:
    items = written if isinstance(written, list) else [written]
    if not all(isinstance(item, str | dict) for item in items):
        message = "`notify` must list e-mail addresses and URLs"
        raise fatal("invalid-value", message, "write `notify: [data@example.com]`")
    return [to if isinstance(to, dict) else {"channel": channel_of(to), "address": to} for to in items]
