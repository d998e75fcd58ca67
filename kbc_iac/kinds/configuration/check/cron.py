"""Checks a schedule's fields, its cron line and its time zone."""

import re
from datetime import UTC, datetime
from functools import cache

from kbc_iac.flows.checks.json_shapes import ANYTHING, TEXT, fields, non_empty, of_type, one_of, wrong_type
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.model.check_findings import Findings, error_at, warning_at
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonPath, dig
from kbc_iac.model.time_zone_hint import time_zone_hint

_CRON_HINT = 'write minute, hour, day, month and weekday, such as "15 5 * * 1-5"'
_MACROS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
# The Scheduler's rules are not published, so these patterns allow only what Keboola's MCP server accepts.
_ITEM = r"(\*|\d+(-\d+)?)(/\d+)?"
_LIST = rf"{_ITEM}(,{_ITEM})*"
_KNOWN_TO_WORK = re.compile(rf"({_LIST} ){{2}}({_LIST}|L)( {_LIST}){{2}}", re.ASCII)
_FIELD_NAMES = ("minute", "hour", "day", "month", "weekday")
# If the first field of a pair is set, the second must not be a bare *.
_NEEDS = {"hour": "minute", "day": "hour", "month": "day", "weekday": "hour"}
_ANY_MOMENT = datetime(2000, 1, 1, tzinfo=UTC)


def check_schedule(config: Config, project: ProjectAfterApply) -> Findings:
    yield from _SCHEDULE_SHAPE(config.configuration, ("configuration",))
    schedule = dig(config.configuration, "schedule")
    if isinstance(schedule, dict) and "timezone" not in schedule:
        path = ("configuration", "schedule")
        yield warning_at("no-timezone", "the schedule has no time zone", "add `timezone`, such as UTC", path)


def _check_cron(value: Json, path: JsonPath) -> Findings:
    if not isinstance(value, str):
        yield wrong_type(value, path, "text")
        return
    parts = value.split()
    if value not in _MACROS and (problem := _cron_problem(parts)):
        yield error_at("invalid-cron", f'"{value}" is not a cron line: {problem}', _CRON_HINT, path)
    elif not _KNOWN_TO_WORK.fullmatch(" ".join(parts)):
        message = f'Keboola may not understand "{value}"'
        hint = "keep to numbers, *, lists, ranges and steps; the day may also be L, on its own"
        yield warning_at("unusual-cron", message, hint, path)
    elif parts[0] == "*" and set(parts) != {"*"}:
        yield warning_at("unusual-cron", f'"{value}" fires every minute', "set the minute, such as 0", path)
    else:
        yield from _check_wildcards(value, path)


def _check_wildcards(line: str, path: JsonPath) -> Findings:
    parts = dict(zip(_FIELD_NAMES, line.split(), strict=True))
    for name, needed in _NEEDS.items():
        if parts[name] != "*" and parts[needed] == "*":
            message = f'"{line}" sets the {name} but not the {needed}, which Keboola\'s own tools refuse'
            hint = f"set the {needed}, or write `allow: [unusual-cron]` if you mean every {needed}"
            yield warning_at("unusual-cron", message, hint, path)
            return


def _cron_problem(parts: list[str]) -> str | None:
    from cronsim import CronSim, CronSimError

    if len(parts) != 5:
        return f"it has {len(parts)} fields, not 5"
    try:
        CronSim(" ".join("*" if part == "?" else part for part in parts), _ANY_MOMENT)
    except (CronSimError, ValueError) as problem:
        return str(problem).lower()
    return None


def _check_timezone(value: Json, path: JsonPath) -> Findings:
    if not isinstance(value, str):
        yield wrong_type(value, path, "text")
    elif value != "UTC" and value not in _timezones():
        hint = time_zone_hint(value, _timezones(), "write an IANA name, such as Europe/Prague, or UTC")
        yield error_at("unknown-timezone", f'there is no time zone "{value}"', hint, path)


@cache
def _timezones() -> set[str]:
    from zoneinfo import available_timezones

    return available_timezones() - {"localtime"}


_SCHEDULE_SHAPE = fields(
    {
        "schedule": fields(
            {"cronTab": _check_cron}, {"timezone": _check_timezone, "state": one_of("enabled", "disabled")}
        ),
        "target": fields(
            {"componentId": non_empty(TEXT), "configurationId": non_empty(of_type("text", str, int))},
            dict.fromkeys(("mode", "configurationRowIds", "tag"), ANYTHING),
        ),
    }
)
