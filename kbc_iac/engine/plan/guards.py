"""Reasons to refuse a change that only the plan as a whole shows."""

from collections.abc import Iterator, Mapping, Sequence

from kbc_iac.compare.ignored_paths import misplacing
from kbc_iac.engine.plan.decide import Decision
from kbc_iac.kinds.configuration.links import Link, Producers, links
from kbc_iac.kinds.configuration.plan.detect_renames import rename_refusals
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.json_values import pointer_text
from kbc_iac.model.live import Live
from kbc_iac.model.plan import BOOKKEEPING, PlanOptions

Refusals = Iterator[tuple[ResourceKey, str]]


def refusals(
    decisions: Sequence[Decision],
    unselected: Sequence[Decision],
    after: Mapping[ResourceKey, Config],
    addresses: Mapping[ResourceKey, str],
    desired: Desired,
    live: Live,
    options: PlanOptions,
) -> Refusals:
    """`after` is the project as it would be once the decisions were carried out."""
    yield from _missing_targets(decisions, after, addresses, desired)
    writing = [decision for decision in decisions if decision.action not in BOOKKEEPING]
    yield from _misplaced_values(writing, desired)
    removing = [decision for decision in decisions if _removals(decision)]
    count = sum(map(_removals, removing))
    yield from rename_refusals(writing, unselected, desired, count if options.allow_deletes is None else None)
    if not removing:
        return
    yield from _protected(removing, desired)
    yield from _still_used(removing, after, addresses, live)
    yield from _too_many(removing, count, desired, options)


def _dropped_rows(decision: Decision) -> list[Row]:
    found, wanted = decision.intent.found, decision.intent.wanted
    if found is None or wanted is None:
        return []
    kept = {row.id for row in wanted.rows}
    return [row for row in found.content.rows if row.id not in kept]


def _removals(decision: Decision) -> int:
    return 1 if decision.action == "delete" else len(_dropped_rows(decision))


def _protected(removing: Sequence[Decision], desired: Desired) -> Refusals:
    for decision in removing:
        record = decision.intent.found.record if decision.intent.found else None
        resource = desired.resources.get(decision.key)
        if (resource and resource.file and resource.protect) or (record and record.protect):
            what = "it" if decision.action == "delete" else "the row"
            way_out = f"Put {what} back in the files, remove `protect`, apply, and then delete {what}."
            yield decision.key, f"It is protected. {way_out}"


def _too_many(removing: Sequence[Decision], count: int, desired: Desired, options: PlanOptions) -> Refusals:
    if options.allow_deletes is not None:
        cause = f"--allow-deletes is {options.allow_deletes}" if count > options.allow_deletes else None
    elif not desired.resources:
        cause = "nothing would remain: the directory holds no resource"
    else:
        cause = f"max_deletes is {desired.max_deletes}" if count > desired.max_deletes else None
    if cause:
        reason = (
            f"The plan deletes {count} in all, and {cause}. If that is meant, pass --allow-deletes {count}."
        )
        yield from ((decision.key, reason) for decision in removing)


def _misplaced_values(decisions: Sequence[Decision], desired: Desired) -> Refusals:
    """An ignored value is not shown in a plan, so nobody would see it land on another item of its list."""
    for decision in decisions:
        resource, before = desired.resources.get(decision.key), decision.intent.before
        pointers = misplacing(resource.content, before, resource.ignore) if resource and before else ()
        if pointers:
            way_out = "Make this change to the list in Keboola and run `kbc-iac pull`"
            if any(step.isdecimal() for step in pointers[0][2:]):
                way_out += "; or, if you only moved items, write * in place of the position in `ignore`"
            yield (
                decision.key,
                f"It is not clear which item of the changed list the ignored {pointer_text(pointers[0])} "
                f"belongs to, so its live value could end up on another item. {way_out}.",
            )


def _still_used(
    removing: Sequence[Decision],
    after: Mapping[ResourceKey, Config],
    addresses: Mapping[ResourceKey, str],
    live: Live,
) -> Refusals:
    before = live.contents()
    losing = {decision.key for decision in removing}
    producers = Producers(decision.key for decision in removing if decision.action == "delete")
    users: dict[tuple[ResourceKey, str], list[str]] = {}
    for key, config in after.items():
        used = {(target, "It") for target in producers.read_by(config)}
        for link in links(config, after):
            if link.target in losing and link.resolves_in(before) and not link.resolves_in(after):
                used.add((link.target, f"Its row {link.row}" if link.target in after else "It"))
        for thing in used:
            users.setdefault(thing, []).append(
                addresses.get(key, f'{key} ("{config.name}", not managed here)')
            )
    for (key, what), names in sorted(users.items()):
        yield key, f"{what} is still used by {', '.join(sorted(names))}. Remove that use first, or keep it."


def _missing_targets(
    decisions: Sequence[Decision],
    after: Mapping[ResourceKey, Config],
    addresses: Mapping[ResourceKey, str],
    desired: Desired,
) -> Refusals:
    """Links that hold in the files, but whose target this plan would not put in place."""
    in_files = desired.configs()

    def breaks(link: Link) -> bool:
        return link.resolves_in(in_files) and not link.resolves_in(after)

    for decision in decisions:
        if decision.action in ("create", "restore", "update") and decision.intent.wanted is not None:
            for link in filter(breaks, links(decision.intent.wanted, after)):
                what = addresses[link.target] + (f".rows.{link.row}" if link.target in after else "")
                yield (
                    decision.key,
                    f"It needs {what}, which was deleted outside. "
                    "Pass --overwrite-drift to bring that back, or remove the reference.",
                )
