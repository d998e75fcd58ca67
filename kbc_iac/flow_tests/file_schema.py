"""The keys and types of a `*.test.yaml` file. Editors show each field's description."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from kbc_iac.model.json_values import Json, JsonObject, JsonPath
from kbc_iac.model.time_zone_hint import time_zone_hint
from kbc_iac.syntax.schema_errors import Form, FormError


def _check_time(text: str) -> str:
    try:
        year = datetime.fromisoformat(text).year
    except ValueError:
        raise FormError("is not a date and time", "write it as 2026-01-31 05:15") from None
    if not 1970 <= year < 9000:
        raise FormError("is too far from today", "use a year from 1970 to 8999")
    return text


def _check_zone(name: str) -> str:
    if name not in (zones := available_timezones()):
        raise FormError("is not a time zone", time_zone_hint(name, zones, "write one such as Europe/Prague"))
    return name


def _check_filled(value: Json) -> Json:
    if not value or (isinstance(value, str) and value.isspace()):
        raise FormError("is empty", "fill it in, or remove it")
    return value


def _check_job(job: JsonObject) -> JsonObject:
    if "status" in job:
        raise FormError("cannot set the status", "write `status` beside `job`")
    return job


def _check_value(text: str) -> str:
    if not text:
        raise FormError("is empty, which Keboola refuses", "give it a value; a single space will do")
    return text


_FILLED = AfterValidator(_check_filled)
_Text = Annotated[str, _FILLED]
_Time = Annotated[
    Annotated[str, AfterValidator(_check_time)] | None,
    Field(description="When the flow starts, such as 2026-01-31 05:15."),
]
_Texts = Annotated[
    list[_Text],
    BeforeValidator(
        lambda given: [given] if isinstance(given, str) else given, json_schema_input_type=str | list[str]
    ),
    _FILLED,
]


class _Form(Form):
    @field_validator("*", mode="before")
    @classmethod
    def _refuse_blank(cls, value: Json) -> Json:
        """Rejects a key with no value, such as `phases:`, which would otherwise check nothing."""
        if value is None:
            raise FormError("has no value", "give it one, or remove it; an empty list is written []")
        return value


class Table(_Form):
    id: str = Field(description="Such as in.c-shop.orders.")
    name: str | None = Field(None, description="By default, the last part of the id.")
    display_name: str | None = Field(None, alias="displayName")
    columns: list[Json] = Field([])
    imported_rows: int = Field(0, ge=0, alias="importedRowsCount")


class GivenAttempt(_Form):
    status: Literal[
        "success", "warning", "error", "application_error", "terminated", "cancelled", "not_created"
    ] = Field("success", description="`error` means a user error: the task's status is user_error.")
    message: str = Field("", description="job.result.message, which `retryOn` reads.")
    duration: int = Field(0, ge=0, description="In seconds.")
    tables: list[Table] = Field([], description="job.result.output.tables.")
    artifacts: JsonObject | None = Field(None, description="job.result.artifacts.")
    error_message: str | None = Field(None, alias="errorMessage", description="job.result.errorMessage.")
    config_version: str | None = Field(None, alias="configVersion", description="job.result.configVersion.")
    images: list[Json] | None = Field(None, description="job.result.images.")
    job: Annotated[JsonObject, AfterValidator(_check_job)] = Field({}, description="Other fields of `job`.")
    inside: "dict[str, Given] | None" = Field(
        None, description="For a task that runs a flow: simulate that flow, whose jobs end like this."
    )

    @property
    def ending_keys(self) -> list[str]:
        """Lists the keys given that a nested run would decide. With any of them, a nested flow is one job."""
        return [key for key in ("status", "duration") if key in self.model_fields_set]

    @model_validator(mode="after")
    def _refuse_an_ending_beside_inside(self) -> Self:
        if self.inside is not None and self.ending_keys:
            hint = "the nested run decides that; remove it, or give it to a task under `inside`"
            raise FormError(f"has `{self.ending_keys[0]}` beside `inside`", hint)
        return self


class GivenVisit(GivenAttempt):
    attempts: Annotated[list[GivenAttempt], _FILLED] = Field([], description="The last attempt repeats.")

    @property
    def each_attempt(self) -> Sequence[GivenAttempt]:
        return self.attempts or [self]

    @model_validator(mode="after")
    def _refuse_other_keys_beside_a_list(self) -> Self:
        for key in ("attempts", "visits"):  # `visits` is a field of the subclass
            if key in self.model_fields_set and (others := sorted(self.model_fields_set - {key})):
                other = type(self).model_fields[others[0]].alias or others[0]
                raise FormError(f"has `{other}` beside `{key}`", f"move it into the items of `{key}`")
        return self


class Given(GivenVisit):
    visits: Annotated[list[GivenVisit], _FILLED] = Field([], description="In a loop. The last one repeats.")

    @property
    def each_visit(self) -> Sequence[GivenVisit]:
        return self.visits or [self]

    def insides(self) -> Iterator[tuple[JsonPath, "dict[str, Given]"]]:
        """Yields the `inside` of each attempt that has one, with its path from here."""
        for index, visit in enumerate(self.each_visit):
            to_visit = ("visits", index) if self.visits else ()
            for number, attempt in enumerate(visit.each_attempt):
                to_attempt = ("attempts", number) if visit.attempts else ()
                if attempt.inside is not None:
                    yield (*to_visit, *to_attempt, "inside"), attempt.inside


class ExpectedBody(_Form):
    variables: Annotated[dict[str, str], _FILLED] = Field({}, description="Values that the job receives.")
    code: _Texts = Field([], description="Pieces of the code as it would run. White space is not compared.")
    configuration: Annotated[JsonObject, _FILLED] = Field(
        {}, description="A part of the body as it would run."
    )


class ExpectedVisit(ExpectedBody):
    status: Literal["success", "user_error", "application_error", "terminated"] | None = None
    attempts: int | None = Field(None, ge=0, description="How many jobs ran, retries included.")
    message: _Text | None = Field(None, description="A piece of the job's or the notification's message.")
    rows: Annotated[dict[str, ExpectedBody], _FILLED] = Field({}, description="Expectations by row key.")
    notification_title: str | None = Field(None, alias="title", description="The notification's title.")
    to: _Texts = Field([], description="All the recipients of the notification, in any order.")
    inside: "Expected | None" = Field(None, description="For a task that runs a flow: what happens in it.")


class ExpectedTask(ExpectedVisit):
    visits: Annotated[list[ExpectedVisit], _FILLED] = Field([], description="One for each run of the task.")


class Expected(_Form):
    status: Literal["success", "warning", "error", "terminated"] | None = Field(
        None, description="How the flow ends."
    )
    phases: list[str] | None = Field(None, description="All the phases visited, in order.")
    jobs: list[str] | None = Field(None, description="All the tasks that start a job, in any order.")
    notifications: list[str] | None = Field(None, description="All the notifications sent, in order.")
    variables: Annotated[JsonObject, _FILLED] = Field(
        {}, description="Flow variables, as they are at the end."
    )
    tasks: Annotated[dict[str, ExpectedTask], _FILLED] = Field({}, description="Tasks that run, by key.")


# These name a class that comes after them. Until that is resolved, a misspelt key gets the wrong hint.
for _recursive in (GivenAttempt, GivenVisit, Given, ExpectedVisit, ExpectedTask):
    _recursive.model_rebuild()


class Case(_Form):
    name: _Text
    time: _Time = None
    given: dict[str, Given] = Field({}, description="How jobs end, by task key. The others succeed.")
    values: dict[str, Annotated[str, AfterValidator(_check_value)]] | None = Field(
        None, description="Variable values that the run is given. With {}, those at the flow's root apply."
    )
    value_set: _Text | None = Field(
        None, description="The key of a stored set of values that the run is given."
    )
    expect: Expected

    @model_validator(mode="after")
    def _refuse_two_sources_of_values(self) -> Self:
        if self.values is not None and self.value_set:
            raise FormError("has both `values` and `value_set`, which Keboola refuses", "keep one")
        return self


class SuiteForm(_Form):
    """Tests of one flow."""

    flow: str = Field(description="The flow's address, such as flow.nightly.")
    environments: Annotated[list[str], _FILLED] = Field(
        [], description="Run only in these environments: names, globs or groups."
    )
    time: _Time = None
    timezone: Annotated[str, AfterValidator(_check_zone)] = Field("UTC", description="For `time` and date().")
    cases: Annotated[list[Case], _FILLED]
