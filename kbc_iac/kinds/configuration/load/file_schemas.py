"""The forms of `kind: config` and `kind: flow` files, with placeholders filled in. Editors show the descriptions."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from kbc_iac.engine.load.file_kind import Copies, ForEach, ResourceForm, WithEnvironments
from kbc_iac.model.component_ids import FLOW, LEGACY_FLOW
from kbc_iac.model.content import KIND_PREFIX
from kbc_iac.model.derived_ids import KEY_RULE, is_key
from kbc_iac.model.json_values import Json, JsonObject
from kbc_iac.syntax.schema_errors import Form, FormError, must_match

EVENTS = tuple(
    f"{scope}-{outcome}"
    for scope in ("job", "phase-job")
    for outcome in ("failed", "succeeded", "succeeded-with-warning", "processing-long")
)


def _check_key(key: str) -> str:
    if not is_key(key):
        raise FormError("cannot be part of an address", KEY_RULE)
    return key


_NonEmpty = Annotated[str, Field(min_length=1)]
_Id = Annotated[_NonEmpty | None, Field(description="Keboola's id. Without one, it derives from the key.")]
_Name = Annotated[str | None, Field(description="The name that Keboola shows.")]
_Description = Annotated[str | None, Field(description="The description that Keboola shows.")]
_Body = Annotated[JsonObject, Field(description="Keboola's JSON, as it is.")]
_Disabled = Annotated[bool, Field(description="A disabled one does not run.")]
_Split = Annotated[bool, Field(description="false keeps the file as one script element.")]
_Values = Annotated[dict[str, str], Field(description="Each variable's value, for {{ name }}.")]
_Component = Annotated[  # ResourceKey gives this prefix to other kinds
    _NonEmpty,
    must_match(f"(?s)(?!{KIND_PREFIX}).*", f'cannot start with "{KIND_PREFIX}"', "write a component's id"),
]
_ALLOW_EXTRA = ConfigDict(extra="allow")  # other keys go to Keboola


class Keyed(Form):
    key: _NonEmpty | None = Field(None, description="Its name in the files. The default is the id.")
    id: _Id = None
    name: _Name = None

    @property
    def key_or_id(self) -> str:
        return self.key or self.id or ""

    @property
    def display_name(self) -> str:
        return self.key_or_id if self.name is None else self.name

    @model_validator(mode="after")
    def _check_key_or_id(self) -> Self:
        if not self.key_or_id:
            raise FormError("needs a `key`", "give it a short name of your own, such as `key: orders`")
        return self


class Part(Keyed):
    """A row, schedule or set of values. Its key is part of its address."""

    key: Annotated[str, AfterValidator(_check_key)] | None = Field(
        None, description="Its name in addresses. The default is the id."
    )
    description: _Description = None


class ValueSet(Part):
    values: _Values = Field(default_factory=dict)


class Declaration(Form):
    name: str
    type: str = "string"


def _as_declaration(item: Json) -> Json:
    return {"name": str(item)} if type(item) in (str, int) else item


_Declared = Annotated[Declaration, BeforeValidator(_as_declaration, json_schema_input_type=str | Declaration)]


class Variables(Form):
    """Keboola's own variables, which it fills in when a job runs."""

    id: _Id = None
    name: _Name = None
    description: _Description = None
    values: _Values | None = Field(None, description="Short for one set with the key `default`.")
    sets: list[ValueSet] = Field(default_factory=list, description="Sets of values. A job uses exactly one.")
    default: str | None = Field(
        None, description="The key of the default set, or null for none. Left out, it is the first set."
    )
    declare: list[_Declared] | None = Field(None, description="Left out, the variables of the first set.")

    @cached_property
    def all_sets(self) -> list[ValueSet]:
        return self.sets if self.values is None else [ValueSet(key="default", values=self.values)]

    @model_validator(mode="after")
    def _check_one_form(self) -> Self:
        if self.values is not None and self.sets:
            raise FormError("has both `values` and `sets`", "move the values into a set")
        return self


class Code(WithEnvironments):
    model_config = _ALLOW_EXTRA

    name: str
    file: _NonEmpty | None = Field(None, description="The code's file, relative to this file.")
    split: _Split = True
    script: list[Json] | None = Field(None, description="The script's elements, kept as they are.")
    shared: str | None = Field(None, description="A row of shared code: config.LIBRARY.rows.KEY.")
    spaces: bool = Field(True, description="false writes shared code as {{ID}}, and not {{ ID }}.")


class Block(WithEnvironments):
    model_config = _ALLOW_EXTRA

    name: str
    codes: list[Code] = Field(default_factory=list)


_Blocks = Annotated[list[Block] | None, Field(description="Becomes parameters.blocks.")]


class RowForm(Part, WithEnvironments):
    for_each: ForEach = None
    copies: Copies = None
    disabled: _Disabled = False
    variables: Variables | None = None
    configuration: _Body = Field(default_factory=dict)
    blocks: _Blocks = None
    file: _NonEmpty | None = Field(None, description="In keboola.shared-code: the file of this row's code.")
    split: _Split = True


class Schedule(Part, WithEnvironments):
    for_each: ForEach = None
    copies: Copies = None
    cron: str = Field(description='When it starts, such as "15 5 * * *".')
    timezone: str = Field("UTC", description="Such as Europe/Prague.")
    enabled: bool = True
    rows: list[str] | None = Field(None, description="Run only these rows, by key.")
    tag: str | None = Field(None, description="Run this version of the component.")
    mode: str | None = Field("run", description="The job's mode; null leaves it out.")


_HAS_REFERENCE = r".*\$\{ref\..*"  # such a text is checked again once its reference is filled in
_TableId = Annotated[
    str,
    must_match(
        rf"[\w-]+\.[\w-]+\.[\w-]+|{_HAS_REFERENCE}",
        "is not a table's id",
        "write it as STAGE.BUCKET.TABLE, such as in.c-shop.orders",
    ),
]
_Recipient = Annotated[
    str,
    must_match(
        rf"[^@\s,;:<>]+@[^@\s,;:<>/.]+(\.[^@\s,;:<>/.]+)+|https?://[^\s/]\S*|{_HAS_REFERENCE}",
        "is neither an e-mail address nor a URL",
        "write one address or https:// URL, or a list of them",
    ),
]


def _as_list(value: Json) -> Json:
    return value if isinstance(value, list) else [value if isinstance(value, str) else ""]


class Trigger(WithEnvironments):
    tables: list[_TableId] = Field(min_length=1, description="It starts once all of these have changed.")
    cooldown_minutes: int = Field(5, ge=1, description="The least time between two starts.")
    token_id: _NonEmpty | None = Field(None, description="The id of the token that its jobs run with.")


class Filter(Form):
    field: _NonEmpty = Field(description="A path into the event, such as phase.id.")
    value: str
    operator: Literal["==", "!=", "<", ">", "<=", ">="] = "=="


class Notification(WithEnvironments):
    event: _NonEmpty = Field(description="The event to notify about.", examples=list(EVENTS))
    to: Annotated[
        list[_Recipient],
        Field(min_length=1),
        BeforeValidator(_as_list, json_schema_input_type=str | list[str]),
    ] = Field(description="An e-mail address or a URL, or a list of them.")
    filters: list[Filter] = Field(default_factory=list, description="Only events that pass all of these.")
    every_branch: bool = Field(False, description="Also notify about jobs in development branches.")


class Transition(WithEnvironments):
    model_config = _ALLOW_EXTRA

    id: _NonEmpty | None = Field(None, description="Without one, it derives from the two phases.")
    name: _Name = None
    if_: Json = Field(None, alias="if", description='Such as phase("extract").status == "success".')
    goto: str | None = Field(description="The key of the next phase, or null to finish.")


class Task(Keyed, WithEnvironments):
    model_config = _ALLOW_EXTRA

    for_each: ForEach = None
    copies: Copies = None
    enabled: bool | None = Field(None, description="A disabled task is skipped.")
    continue_on_failure: bool | None = Field(None, description="In a legacy flow: go on if this task fails.")
    run: _NonEmpty | None = Field(None, description="Start a job: config.KEY, flow.KEY or COMPONENT/ID.")
    set_: _NonEmpty | None = Field(None, alias="set", description="Set this flow variable.")
    value: str | None = Field(None, description="With `set`: a literal value.")
    from_: Json = Field(None, alias="from", description="With `set`: an expression.")
    notify: Json = Field(None, description="Send a notification to these e-mail addresses and URLs.")
    subject: str | None = Field(None, alias="title", description="With `notify`: the title.")
    message: str | None = Field(None, description="With `notify`: the text.")
    task: JsonObject | None = Field(None, description="Keboola's JSON for the task, as it is.")


class Phase(Keyed, WithEnvironments):
    model_config = _ALLOW_EXTRA

    for_each: ForEach = None
    copies: Copies = None
    description: _Description = None
    tasks: list[Task] = Field(default_factory=list)
    next: list[Transition] | None = Field(None, description="The first match wins. Without it the flow ends.")
    depends_on: list[str] | None = Field(None, description="In a legacy flow: the keys of earlier phases.")


class _ConfigOrFlow(ResourceForm):
    id: _Id = None
    name: _NonEmpty = Field(description="The name that Keboola shows.")
    description: _Description = None
    folder: str | None = Field(None, description="The folder that Keboola shows it in.")
    disabled: _Disabled = False
    oauth: bool = Field(False, description="It needs authorising in each environment; a plan says where.")
    variables: Variables | None = None
    schedules: list[Schedule] = Field(default_factory=list)
    triggers: list[Trigger] = Field(default_factory=list, description="Start it when tables change.")
    notifications: list[Notification] = Field(
        default_factory=list, description="Notify people or webhooks about its jobs."
    )
    configuration: _Body = Field(default_factory=dict)


class ConfigForm(_ConfigOrFlow):
    """A configuration of any component."""

    kind: Literal["config"]
    component: _Component = Field(description="The component's id, such as keboola.ex-db-mysql.")
    blocks: _Blocks = None
    rows: list[RowForm] = Field(default_factory=list, description="Their order is managed too.")


class FlowForm(_ConfigOrFlow):
    """A flow, in the short form."""

    kind: Literal["flow"]
    legacy: bool = Field(False, description="A keboola.orchestrator flow, whose phases have `depends_on`.")
    generate_task_names: bool = Field(
        False,
        description="Name a job that has no `name` COMPONENT-ID, as Keboola's UI does, and not by its key.",
    )
    phases: list[Phase]

    @property
    def component(self) -> str:
        return LEGACY_FLOW if self.legacy else FLOW
