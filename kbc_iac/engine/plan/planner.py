"""Makes a plan: selects resources, decides about each, runs the guards, sorts the changes and masks them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from kbc_iac.engine.kind import Kinds
from kbc_iac.engine.plan.before_and_after import BeforeAndAfter, Contents
from kbc_iac.engine.plan.decide import decide
from kbc_iac.engine.plan.decision import Decision
from kbc_iac.engine.plan.describe_changes import Describer
from kbc_iac.engine.plan.destroy import DestroyOptions, sparing_data
from kbc_iac.engine.plan.guards import find_refusals
from kbc_iac.engine.plan.only_filter import about_selected, select_with_link_targets
from kbc_iac.engine.plan.order_changes import in_apply_order
from kbc_iac.model.content import ResourceKey, of_kind
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, error, in_order, note, warning
from kbc_iac.model.impact import Consequences
from kbc_iac.model.json_values import digest
from kbc_iac.model.live import LiveProject, LiveResource
from kbc_iac.model.plan import BOOKKEEPING, Change, Plan, PlanOptions, Unmanaged
from kbc_iac.model.progress import with_progress
from kbc_iac.model.secrets import is_plaintext
from kbc_iac.model.strict_mode import as_strict
from kbc_iac.syntax.printable_text import short_list


def make_plan(
    kinds: Kinds,
    desired: Desired,
    live: LiveProject,
    options: PlanOptions,
    check: Callable[[Sequence[Change]], Iterable[Diagnostic]] = lambda _: (),  # gives more findings
    within: Collection[ResourceKey] | None = None,  # plan only these resources
    trace: Callable[[Sequence[Change]], Consequences] = lambda _: Consequences(),
) -> Plan:
    """Compares the desired resources with the live project, and returns the changes, drift and findings as a plan."""
    as_written = desired
    for name, own in live.by_kind.items():
        desired = kinds[name].with_live_ids(desired, own)
    rules = {name: kinds[name].rules(desired, own, options) for name, own in live.by_kind.items()}
    live_resources = {key: existing for own in rules.values() for key, existing in own.live.resources.items()}
    # A kind that has no branches is not read in a branch. Links to its resources are taken on trust.
    unread = {key: resource.content for key, resource in desired.resources.items() if key.kind not in rules}
    before = unread | {key: existing.content for key, existing in live_resources.items()}
    addresses = {
        key: own.live.address_of(key)
        for own in rules.values()
        for key in own.live.managed()
        if key not in desired.resources
    }
    addresses |= {key: resource.address for key, resource in desired.resources.items()}
    project = BeforeAndAfter(kinds, desired, rules, addresses, before, after=before)
    if within is None:
        within = select_with_link_targets(options.only, project) if options.only else addresses
    foreign = _owned_elsewhere(desired, live_resources, options, within)

    replaced = {key for own in rules.values() for key in own.replaces.values()}

    def decide_each(keys: Iterable[ResourceKey]) -> list[Decision]:
        return [
            decide(rules[key.kind], key)
            for key in sorted(keys, key=addresses.__getitem__)
            if key not in unread and key not in replaced
        ]

    decisions = decide_each(key for key in addresses if key in within and key not in foreign)
    if isinstance(options, DestroyOptions):
        decisions = list(map(sparing_data, decisions))
    acting = [decision for decision in decisions if decision.action]
    project = replace(project, after=_after(acting, before))
    # One of two swapped files looks like an ordinary edit, so `--only` must not hide the other from the guards.
    unselected = decide_each(key for key in addresses if key not in within) if options.only else []
    refusals = find_refusals(acting, unselected, project, options)
    describer = Describer(project, decisions)
    ordered = with_progress("Describing the changes", in_apply_order(acting, project))
    changes = tuple(describer.change(decision, refusals[decision.key]) for decision in ordered)

    def shown(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
        selected = about_selected(diagnostics, desired, within) if options.only else diagnostics
        return in_order(describer.masker.diagnostics(selected))

    waiting = [diagnostic for own in rules.values() for diagnostic in own.waiting]
    diagnostics = [*desired.warnings, *check(changes), *foreign.values()]
    diagnostics += _left_alone_in_branch({addresses[key].root for key in unread if key in within})
    diagnostics += _live_plaintext(decisions, desired)
    for name, own in rules.items():
        diagnostics += own.warnings(of_kind(name, decisions))
    diagnostics += _unmatched_rotations(decisions, options)
    # These are not filtered by `--only`: a selected change may break a resource that is not selected.
    consequences = trace(changes)
    findings = in_order([*shown(diagnostics), *describer.masker.diagnostics(consequences.diagnostics)])
    target, is_strict = live.target, desired.strict if options.strict is None else options.strict
    reviewed = sorted(change.digest for change in changes if change.action not in BOOKKEEPING)
    return Plan(
        environment=desired.environment,
        target=target,
        digest=digest([target.host, target.project_id, target.branch_id, reviewed])[:16],
        changes=changes,
        drift=tuple(describer.drift(decision, decision.drift) for decision in decisions if decision.drift),
        diagnostics=as_strict(findings) if is_strict else findings,
        impact=tuple(impact.masked(describer.masker.text) for impact in consequences.impact),
        unmanaged=tuple(
            Unmanaged(key.component, key.id, describer.masker.text(existing.content.name), existing.owner)
            for key, existing in sorted(live_resources.items())
            if key not in addresses and key not in replaced and rules[key.kind].can_be_managed(key)
        ),
        waiting=list(shown(waiting)) if waiting else [],
        overwrites_drift=options.overwrite_drift or desired.overwrite_drift,
        has_unread_parts=any(own.has_unread_parts for own in rules.values()),
        desired=as_written,
        options=options,
        journal=live.journal,
    )


def _after(decisions: Iterable[Decision], before: Contents) -> Contents:
    after = dict(before)
    for decision in decisions:
        if decision.action == "delete":
            del after[decision.key]
        elif decision.intent.wanted is not None:
            after[decision.key] = decision.intent.wanted
        if replaced := decision.intent.replaces:
            del after[replaced.content.key]
    return after


def _owned_elsewhere(
    desired: Desired,
    live_resources: Mapping[ResourceKey, LiveResource],
    options: PlanOptions,
    within: Collection[ResourceKey],
) -> dict[ResourceKey, Diagnostic]:
    return {
        key: error(
            "owned-elsewhere",
            f'{resource.address} is {key}, which another directory manages (owner "{owner}")',
            f"give this one another id, or pass --take-over {owner} to manage it from here",
            resource.place(()),
        )
        for key, resource in desired.resources.items()
        if key in within
        and key in live_resources
        and (owner := live_resources[key].owner) not in (None, desired.owner, *options.take_over)
    }


def _left_alone_in_branch(addresses: Collection[str]) -> Iterator[Diagnostic]:
    if addresses:
        verb = "is" if len(addresses) == 1 else "are"
        message = f"{short_list(sorted(addresses))} {verb} left alone in a branch"
        yield note("production-only", message, "a merge does not bring them either: apply without --branch")


def _live_plaintext(decisions: Iterable[Decision], desired: Desired) -> Iterator[Diagnostic]:
    for decision in decisions:
        before, resource = decision.intent.before, desired.resources.get(decision.key)
        if before is None or resource is None or "live-plaintext" in resource.allow:
            continue
        for path, value in before.secrets.items():
            if is_plaintext(value):
                yield warning(
                    "live-plaintext",
                    f"{decision.address} holds a secret unencrypted, at /{'/'.join(map(str, path))}",
                    "the next write encrypts it, but old versions keep it: change the secret and rotate it",
                    resource.place(()),
                )


def _unmatched_rotations(decisions: Iterable[Decision], options: PlanOptions) -> Iterator[Diagnostic]:
    names = {use.name for decision in decisions for use in decision.intent.secrets}
    for glob in options.rotate_secrets:
        if not any(fnmatchcase(name, glob) for name in names):
            hint = f"secrets in use: {', '.join(sorted(names)) or 'none'}"
            yield error("unknown-secret", f'--rotate-secrets "{glob}" matches no secret', hint)
