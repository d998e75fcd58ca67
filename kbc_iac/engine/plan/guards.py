"""Blocks the changes that would lose something or leave a broken link."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any

from kbc_iac.compare.ignored_paths import misplaced_paths
from kbc_iac.engine.plan.before_and_after import BeforeAndAfter
from kbc_iac.engine.plan.decide import how_to_forget
from kbc_iac.engine.plan.decision import Decision
from kbc_iac.engine.plan.destroy import DestroyOptions
from kbc_iac.engine.plan.kind_rules import Refusals, Rules
from kbc_iac.model.content import ResourceKey, of_kind
from kbc_iac.model.desired import Desired
from kbc_iac.model.json_values import pointer_text
from kbc_iac.model.plan import PlanOptions
from kbc_iac.model.refusal import Refusal
from kbc_iac.syntax.printable_text import short_list


def find_refusals(
    decisions: Sequence[Decision],
    unselected: Sequence[Decision],
    project: BeforeAndAfter,
    options: PlanOptions,
) -> defaultdict[ResourceKey, list[Refusal]]:
    changes = [decision for decision in decisions if decision.changes_resource]
    deleting = [decision for decision in decisions if _deletions(decision)]
    count = sum(map(_deletions, deleting))
    guards = [_missing_targets(changes, project), _misplaced_values(changes, project)]
    for kind, rules in project.rules.items():
        guards.append(rules.refusals(of_kind(kind, changes), of_kind(kind, unselected), count))
    if deleting:
        guards.append(_protected(deleting, project, options))
        guards.append(_still_used(deleting, project, options))
        guards.append(_too_many(deleting, count, project.desired, options))
    refusals = defaultdict(list)
    for key, refusal in chain(*guards):
        refusals[key].append(refusal)
    return refusals


def _deletions(decision: Decision) -> int:
    """Counts what a decision deletes: 1 for a whole resource, or else the number of parts, such as rows."""
    before, wanted = decision.intent.before, decision.intent.wanted
    if decision.action == "delete":
        return 1
    return len(set(before.part_ids).difference(wanted.part_ids)) if before and wanted else 0


def _protected(deleting: Sequence[Decision], project: BeforeAndAfter, options: PlanOptions) -> Refusals:
    for decision in deleting:
        record = decision.intent.record
        if (record and record.protect) or _is_protected_in_file(decision.key, project.desired, options):
            ways_out = _how_to_unprotect(decision, project.rules[decision.key.kind], options)
            yield decision.key, Refusal("protected", "It is protected.", ways_out)


def _is_protected_in_file(key: ResourceKey, desired: Desired, options: PlanOptions) -> bool:
    if isinstance(options, DestroyOptions):
        return key in options.protected
    resource = desired.resources.get(key)
    return bool(resource and resource.file and resource.protect)


def _how_to_unprotect(decision: Decision, rules: Rules[Any], options: PlanOptions) -> tuple[str, ...]:
    if isinstance(options, DestroyOptions):
        return "apply it without `protect` and run destroy again", how_to_forget(rules, decision.address.root)
    if decision.data_loss:
        return ("remove `drop` and `protect`, apply, and then write `drop: true` again",)
    what = "it" if decision.action == "delete" else f"the {rules.part_name}"
    return (f"put {what} back in the files, remove `protect`, apply, and then delete {what}",)


def _too_many(deleting: Sequence[Decision], count: int, desired: Desired, options: PlanOptions) -> Refusals:
    if options.allow_deletes is not None:
        cause = f"--allow-deletes is {options.allow_deletes}" if count > options.allow_deletes else None
    elif not desired.resources and not isinstance(options, DestroyOptions):  # destroy means to leave nothing
        cause = "nothing would remain: the directory holds no resource"
    else:
        cause = f"max_deletes is {desired.max_deletes}" if count > desired.max_deletes else None
    if cause:
        way_out = f"if that is meant, pass --allow-deletes {count}"
        refusal = Refusal("too-many-deletes", f"The number of deletions is {count}, and {cause}.", (way_out,))
        yield from ((decision.key, refusal) for decision in deleting)


def _misplaced_values(changes: Sequence[Decision], project: BeforeAndAfter) -> Refusals:
    """Blocks a change to a list if a value under `ignore` could move to the wrong item, unseen in the plan."""
    for decision in changes:
        resource = project.desired.resources.get(decision.key)
        before = decision.intent.before
        if resource and before and (pointers := misplaced_paths(resource.content, before, resource.ignore)):
            reason = (
                f"It is not clear which item of the changed list the ignored {pointer_text(pointers[0])} "
                "belongs to, so its live value could end up on another item."
            )
            pull = project.rules[decision.key.kind].command("pull")
            ways_out = [f"make this change to the list in Keboola and run {pull}"]
            if any(step.isdecimal() for step in pointers[0][2:]):
                ways_out.append("write * in place of the position in `ignore` if you only moved items")
            yield decision.key, Refusal("ambiguous-ignore", reason, tuple(ways_out))


def _still_used(deleting: Sequence[Decision], project: BeforeAndAfter, options: PlanOptions) -> Refusals:
    before, after = project.before, project.after
    shrinking = {decision.key: decision for decision in deleting}
    deleted = {decision.key for decision in deleting if decision.action == "delete"}
    users: defaultdict[tuple[ResourceKey, str], list[str]] = defaultdict(list)
    for key, content in after.items():
        if key.kind in project.rules and project.rules[key.kind].is_retired(key):
            continue
        used = {(target, "It") for target in project.producers(content) & deleted}
        for link in project.links(content, after):
            if link.target in shrinking and link.resolves_in(before) and not link.resolves_in(after):
                part = f"Its {project.rules[link.target.kind].part_name} {link.part}"
                used.add((link.target, part if link.target in after else "It"))
        for thing in used:
            users[thing].append(project.addresses.get(key, f'{key} ("{content.name}", not managed here)'))
    for (key, what), names in sorted(users.items()):
        reason = f"{what} is still used by {short_list(sorted(names))}."
        if isinstance(options, DestroyOptions):
            keep = how_to_forget(project.rules[key.kind], shrinking[key].address.root)
        elif shrinking[key].data_loss:
            keep = "remove `drop: true`"
        else:
            keep = "put back what you took out of the files"
        yield key, Refusal("still-used", reason, ("remove that use first", keep))


def _missing_targets(changes: Sequence[Decision], project: BeforeAndAfter) -> Refusals:
    """Blocks a change that links to something that the files define, but that Keboola would lack after the apply."""
    in_files = project.desired.contents()
    after = project.after
    ways_out = ("pass --overwrite-drift to bring that back", "remove the reference")
    for decision in changes:
        if decision.intent.wanted is None:
            continue
        for link in project.links(decision.intent.wanted, after):
            if link.resolves_in(in_files) and not link.resolves_in(after):
                target = project.addresses[link.target]
                if link.target in after:
                    target = target.part(f"{project.rules[link.target.kind].part_name}s", link.part)
                reason = f"It needs {target}, which was deleted outside."
                yield decision.key, Refusal("missing-target", reason, ways_out)
