"""Blocks the changes to tables that Keboola would refuse halfway, or make only with `force`.

The planner itself finds whatever still names a dropped table or column.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from kbc_iac.engine.plan.decision import Decision
from kbc_iac.engine.plan.kind_rules import Refusals
from kbc_iac.kinds.storage.content import is_same
from kbc_iac.kinds.storage.rules import still_linked
from kbc_iac.kinds.table.content import PRIMARY_KEY, TableContent, dropped_columns
from kbc_iac.model.json_values import dig
from kbc_iac.model.refusal import Refusal

if TYPE_CHECKING:  # that module talks to Keboola, and the planner does not
    from kbc_iac.kinds.storage.live import LiveStorage

_KEEP_COLUMN = "remove `drop: true`"


def find_refusals(changes: Sequence[Decision[Any]], live: LiveStorage[TableContent]) -> Refusals:
    after = {key: existing.actual for key, existing in live.resources.items()}
    after |= {decision.key: decision.intent.wanted for decision in changes}
    aliases = defaultdict(list)  # by their source
    for table in filter(None, after.values()):
        aliases[table.alias.get("source")].append(table)
    for decision in (decision for decision in changes if decision.intent.before):
        actual, wanted = live.resources[decision.key].actual, decision.intent.wanted
        dropped = dropped_columns(decision.intent.before, wanted) if wanted else []
        is_deleted = not wanted or actual.alias.get("source") != wanted.alias.get("source")
        is_shared = "columns" not in actual.alias  # Keboola does not share an alias that lists its columns
        projects = live.listing.projects_that_link(actual.bucket_id)
        if projects and is_shared and (dropped or is_deleted):
            yield decision.key, still_linked("Its bucket", projects)
        if wanted:
            for refusal in _for_update(actual, wanted, dropped, aliases[actual.key.id]):
                yield decision.key, refusal


def _for_update(
    actual: TableContent, wanted: TableContent, dropped: Sequence[str], aliases: Sequence[TableContent]
) -> Iterator[Refusal]:
    key = wanted.settings.get(PRIMARY_KEY, actual.primary_key)
    for name in sorted(set(dropped).intersection(key)):
        reason = f"Its column {name} is in the primary key."
        yield _still_used(reason, "write a `primary_key` without it", _KEEP_COLUMN)
    if dropped and {*actual.part_ids, *wanted.part_ids}.issubset(dropped):
        yield _still_used("A table cannot lose its last column.", "drop the whole table", _KEEP_COLUMN)
    is_key_new = not is_same(key, actual.primary_key)
    for alias in aliases:
        if not is_same(actual.alias, wanted.alias):
            reason = f"An alias cannot change while it has an alias of its own, here {alias.key.id}."
            yield _still_used(reason, "point that one at the source table first", "undo the change")
        if dropped and "columns" not in alias.alias:
            reason = f"The alias {alias.key.id} shows all its columns."
            yield _still_used(reason, "give the alias `columns`", _KEEP_COLUMN)
        if is_key_new and dig(alias.alias, "filter", "column") in actual.primary_key:
            reason = f"Its primary key cannot change while the alias {alias.key.id} filters on it."
            yield _still_used(reason, "remove that filter first", "keep the key")


def _still_used(reason: str, *ways_out: str) -> Refusal:
    return Refusal("still-used", reason, ways_out)
