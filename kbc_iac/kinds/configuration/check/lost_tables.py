"""Tables that a plan leaves with no writer. They stay in Storage, so no job fails: their data just grows old."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from kbc_iac.flows.prepare_job import bodies_to_run
from kbc_iac.kinds.configuration.check.output_tables import names_for_bucket_of, outputs_of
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
    given_up: list[tuple[ConfigChange, set[str]]] = []
    for change in changes:
        before = after.get(change.key)
        if change.action == "delete":
            del after[change.key]
        elif change.intent.wanted:
            after[change.key] = change.intent.wanted
        if (
            before
            and change.action in ("update", "delete")
            and (names := _given_up(before, after.get(change.key)))
        ):
            given_up.append((change, names))
    if not given_up:
        return
    written = set[str]().union(*map(_written_by, after.values()))
    users = _users(after, desired, live)
    for change, names in given_up:
        resource = desired.resources.get(change.key)
        if resource and "table-loses-writer" in resource.allow:
            continue
        for table in sorted(users.keys() - written):
            bucket = names_for_bucket_of(table)
            if table in names or (bucket & names and not bucket & written):
                yield warning(
                    "table-loses-writer",
                    f"{change.address} stops writing {table}, so no new data reaches "
                    + ", ".join(sorted(users[table])),
                    "keep writing the table, or change what uses it",
                    resource.place(()) if resource else None,
                )


def _given_up(before: Config, after: Config | None) -> set[str]:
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
    return (
        set() if config.disabled else {bucket_name(config.key)}.union(*map(outputs_of, _job_bodies(config)))
    )


def _guessed_tables(key: ResourceKey, rows: Iterable[Row]) -> set[str]:
    """A row that names no output mostly writes to the default bucket, under its name or a parameter's value."""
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
    """For each table, the configurations that read it and the triggers that watch it."""
    users: dict[str, set[str]] = {}
    for key, config in configs.items():
        if config.disabled:
            continue
        resource = desired.resources.get(key)
        name = resource.address if resource else f'{key} ("{config.name}", not managed here)'
        for body in _job_bodies(config):
            for _, mapping in objects_in(dig(body, "storage", "input", "tables")):
                users.setdefault(str(mapping.get("source")), set()).add(name)
        for trigger in _triggers(key, desired, live):
            for table in trigger["tables"]:
                users.setdefault(table, set()).add(f"the trigger of {name}")
    return users


def _triggers(key: ResourceKey, desired: DesiredConfigs, live: LiveConfigs) -> list[Json]:
    """Those of its file, and those that were made in the UI."""
    resource, found = desired.resources.get(key), live.resources.get(key)
    applied = (
        {trigger["id"] for trigger in found.record.triggers} if resource and found and found.record else ()
    )
    listed = (live.services.triggers or {}).get(key, ())
    in_file = resource.content.triggers if resource else ()
    return [*in_file, *(trigger for trigger in listed if trigger["id"] not in applied)]
