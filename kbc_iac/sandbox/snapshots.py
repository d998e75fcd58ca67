"""Loads and dumps snapshots. A snapshot is Storage's JSON listing of all configurations, with rows and state."""

from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter, ValidationError

from kbc_iac.sandbox.active_schedules import SCHEDULER_COMPONENT, activate_schedule
from kbc_iac.sandbox.component_catalog import add_component, describe_component
from kbc_iac.sandbox.errors import ApiError, SandboxError
from kbc_iac.sandbox.projects import Project
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.sqlite_store import Document, Node
from kbc_iac.sandbox.stored_configurations import CONTENT, Configs, ordered_rows, pick

_AUTHOR = {"id": 0, "description": "snapshot"}
_FIELDS = ("id", *CONTENT, "state")

_Id = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
_Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
_Body = Annotated[Document, BeforeValidator(lambda value: {} if value == [] else value)]


class _Row(BaseModel):
    id: _Id
    name: _Text = ""
    description: _Text = ""
    disabled: bool = Field(default=False, alias="isDisabled")
    configuration: _Body = {}
    state: _Body = {}

    def content(self) -> Document:
        return self.model_dump(by_alias=True, exclude={"id", "rows"})


class _Config(_Row):
    name: str
    rows: list[_Row] = []


class _Component(BaseModel):
    id: _Id
    type: str | None = None
    name: str | None = None
    configurations: list[_Config]


_SNAPSHOT = TypeAdapter(list[_Component])


def load(root: Node, project: Project, snapshot: Any, quirks: Quirks) -> None:
    configs = Configs(project.branch(), _AUTHOR, quirks)
    for component in _parse(snapshot):
        add_component(root, component.model_dump(exclude={"configurations"}, exclude_none=True))
        for entry in component.configurations:
            config = _create(configs, component.id, entry)
            if component.id == SCHEDULER_COMPONENT:
                # An invalid schedule stays inactive. It cannot have been active in the source project either.
                with suppress(ApiError):
                    activate_schedule(project, entry.id, config, quirks)


def dump(root: Node, project: Project, quirks: Quirks) -> list[Document]:
    by_component: dict[str, list[Document]] = {}
    for config in Configs(project.branch(), _AUTHOR, quirks).all():
        rows = [pick(row, *_FIELDS) for row in ordered_rows(config)]
        by_component.setdefault(config["component"], []).append(pick(config, *_FIELDS) | {"rows": rows})
    return [
        pick(describe_component(root, component), "id", "type", "name") | {"configurations": configs}
        for component, configs in by_component.items()
    ]


def _parse(snapshot: Any) -> list[_Component]:
    try:
        return _SNAPSHOT.validate_python(snapshot)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        problem = "Input should be an object" if first["type"] == "model_type" else first["msg"]
        hint = 'A snapshot is a list of components, each with an "id" and a list of "configurations".'
        # `from None`, because pydantic's own message quotes the input, which may contain secrets.
        raise SandboxError(f"The snapshot is malformed at {place or 'the top'}: {problem}. {hint}") from None


def _create(configs: Configs, component: str, entry: _Config) -> Document:
    try:
        config = configs.new(component, entry.id, entry.content())
        for row in entry.rows:
            configs.add_row(config, row.id, row.content())
    except ApiError as error:
        hint = "Load it into an empty sandbox, with each id listed once."
        raise SandboxError(f"Cannot load {component}/{entry.id} from the snapshot: {error} {hint}") from None
    order = list(config["rows"])
    if order != sorted(order):
        config["rowsSortOrder"] = order
    configs.commit(config, "Configuration created")
    return config
