"""Warns when a plan stops writing a table that is still used. No job would fail: the table would only go stale."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from kbc_iac.flows.prepare_job import bodies_to_run
from kbc_iac.kinds.configuration.check.table_mappings import input_tables, names_for_bucket_of, outputs_of
from kbc_iac.kinds.configuration.live import ConfigChange, LiveConfigs
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import FLOWS, bucket_name, default_bucket
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, warning
from kbc_iac.model.json_values import Json, dig, leaves, objects_in


def check_lost_tables(
    changes: Sequence[ConfigChange], desired: DesiredConfigs, live: LiveConfigs
) -> Iterator[Diagnostic]:
    after = live.contents()
    losses: list[tuple[ConfigChange, set[str]]] = []
    for change in changes:
        before = after.get(change.key)
        if change.action == "delete":
            del after[change.key]
        elif change.intent.wanted:
            after[change.key] = change.intent.wanted
        may_lose_outputs = change.action in ("update", "delete")
        if before and may_lose_outputs and (names := _lost_outputs(before, after.get(change.key))):
            losses.append((change, names))
    if not losses:
        return
    written = set[str]().union(*map(_written_by, after.values()))
    users = _users(after, desired, live)
    for change, names in losses:
        resource = desired.resources.get(change.key)
        if resource and "table-loses-writer" in resource.allow:
            continue
        for table in sorted(users.keys() - written):
            bucket = names_for_bucket_of(table)
            if table in names or (bucket & names and not bucket & written):
                readers = ", ".join(sorted(users[table]))
                message = f"{change.address} stops writing {table}, so no new data reaches {readers}"
                hint = "keep writing the table, or change what uses it"
                yield warning("table-loses-writer", message, hint, resource.place(()) if resource else None)


def _lost_outputs(before: Config, after: Config | None) -> set[str]:
    """Returns the tables and buckets that a configuration stops writing when it is updated or deleted."""
    if after is None:
        return _written_by(before)
    kept = {row.id for row in after.rows if not row.disabled}
    gone = [row for row in before.rows if not row.disabled and row.id not in kept]
    lost = _written_by(before) - _written_by(after)
    if gone:
        remaining = (row for row in after.rows if row.id in kept)
        lost |= _guessed_tables(before.key, gone) - _guessed_tables(after.key, remaining)
    return lost


def _written_by(config: Config) -> set[str]:
    if config.disabled:
        return set()
    return {bucket_name(config.key)}.union(*map(outputs_of, _job_bodies(config)))


def _guessed_tables(key: ResourceKey, rows: Iterable[Row]) -> set[str]:
    """Guesses which tables some rows write when they name no output, from their ids, names and parameters."""
    words = {
        re.sub(r"[^\w-]+", joiner, word.removesuffix(".csv"))
        for row in rows
        if not outputs_of(row.configuration)
        for word in (row.id, row.name, *(value for _, value in leaves(row.configuration)))
        if isinstance(word, str)
        for joiner in "-_"
    }
    return {f"{default_bucket(key)}.{name}" for word in words for name in (word, word.lower())}


def _job_bodies(config: Config) -> list[Json]:
    if config.key.component not in FLOWS:
        return list(bodies_to_run(config).values())
    tasks = objects_in(config.configuration.get("tasks"))
    return [dig(task, "task", "configData") for _, task in tasks if task.get("enabled") is not False]


def _users(
    configs: Mapping[ResourceKey, Config], desired: DesiredConfigs, live: LiveConfigs
) -> dict[str, set[str]]:
    """Returns, for each table, the configurations that read it and the triggers that watch it."""
    users: dict[str, set[str]] = {}
    for key, config in configs.items():
        if config.disabled:
            continue
        resource = desired.resources.get(key)
        name = resource.address if resource else f'{key} ("{config.name}", not managed here)'
        for body in _job_bodies(config):
            for _, source in input_tables(body):
                users.setdefault(str(source), set()).add(name)
        for trigger in _triggers(key, desired, live):
            for table in trigger["tables"]:
                users.setdefault(table, set()).add(f"the trigger of {name}")
    return users


def _triggers(key: ResourceKey, desired: DesiredConfigs, live: LiveConfigs) -> Sequence[Json]:
    """Returns the triggers that a configuration will have: those in its file, and those made in Keboola's UI."""
    listed = (live.services.triggers or {}).get(key, ())
    if key not in desired.resources:
        return listed
    record = live.resources[key].record if key in live.resources else None
    applied = {trigger["id"] for trigger in record.triggers} if record else ()
    made_in_ui = (trigger for trigger in listed if trigger["id"] not in applied)
    return [*desired.resources[key].content.triggers, *made_in_ui]
