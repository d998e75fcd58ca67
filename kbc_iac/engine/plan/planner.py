"""Makes a plan: selects resources, decides about each, runs the guards, sorts the changes and masks them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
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
from kbc_iac.model.live import LiveProject, Target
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
    project = _before_any_change(kinds, desired, live, options)
    addresses = project.addresses
    if within is None:
        within = select_with_link_targets(options.only, project) if options.only else addresses
    selected = [key for key in addresses if key in within]
    foreign = _owned_elsewhere(selected, project, options)
    decisions = _decide_each((key for key in selected if key not in foreign), project)
    if isinstance(options, DestroyOptions):
        decisions = list(map(sparing_data, decisions))
    acting = [decision for decision in decisions if decision.action]
    project = replace(project, after=_after(acting, project.before))

    # One of two swapped files looks like an ordinary edit, so `--only` must not hide the other from the guards.
    left_out = (key for key in addresses if key not in within)
    unselected = _decide_each(left_out, project) if options.only else []
    refusals = find_refusals(acting, unselected, project, options)
    describer = Describer(project, decisions)
    masker = describer.masker
    ordered = with_progress("Describing the changes", in_apply_order(acting, project))
    changes = tuple(describer.change(decision, refusals[decision.key]) for decision in ordered)

    def shown(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
        if options.only:
            diagnostics = about_selected(diagnostics, project.desired, within)
        return in_order(masker.diagnostics(diagnostics))

    waiting = [diagnostic for rules in project.rules.values() for diagnostic in rules.waiting]
    diagnostics = [*desired.warnings, *check(changes), *foreign.values()]
    diagnostics += _findings(selected, decisions, project, options)
    consequences = trace(changes)  # not filtered by `--only`: a selected change may break any other resource
    findings = in_order([*shown(diagnostics), *masker.diagnostics(consequences.diagnostics)])
    is_strict = desired.strict if options.strict is None else options.strict
    return Plan(
        environment=desired.environment,
        target=live.target,
        digest=_plan_digest(live.target, changes),
        changes=changes,
        drift=tuple(describer.drift(decision, decision.drift) for decision in decisions if decision.drift),
        diagnostics=as_strict(findings) if is_strict else findings,
        impact=tuple(impact.masked(masker.text) for impact in consequences.impact),
        unmanaged=tuple(_unmanaged(project, masker.text)),
        waiting=list(shown(waiting)) if waiting else [],
        overwrites_drift=options.overwrite_drift or desired.overwrite_drift,
        has_unread_parts=any(rules.has_unread_parts for rules in project.rules.values()),
        desired=desired,
        options=options,
        journal=live.journal,
    )


def _before_any_change(
    kinds: Kinds, desired: Desired, live: LiveProject, options: PlanOptions
) -> BeforeAndAfter:
    """Puts the files and the live project together. Nothing is decided yet, so `after` is `before`."""
    for name, own in live.by_kind.items():
        desired = kinds[name].with_live_ids(desired, own)
    rules = {name: kinds[name].rules(desired, own, options) for name, own in live.by_kind.items()}
    resources = {key: existing for own in rules.values() for key, existing in own.live.resources.items()}
    replaced = {key for own in rules.values() for key in own.replaces.values()}
    addresses = {
        key: own.live.address_of(key)
        for own in rules.values()
        for key in own.live.managed()
        if key not in desired.resources
    }
    addresses |= {key: resource.address for key, resource in desired.resources.items()}
    # A kind that has no branches is not read in a branch. Links to its resources are taken on trust.
    unread = {key: resource.content for key, resource in desired.resources.items() if key.kind not in rules}
    before = unread | {key: existing.content for key, existing in resources.items()}
    return BeforeAndAfter(kinds, desired, rules, addresses, resources, replaced, before, after=before)


def _decide_each(keys: Iterable[ResourceKey], project: BeforeAndAfter) -> list[Decision]:
    return [
        decide(rules, key)
        for key in sorted(keys, key=project.addresses.__getitem__)
        if (rules := project.rules.get(key.kind)) and key not in project.replaced
    ]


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


def _plan_digest(target: Target, changes: Iterable[Change]) -> str:
    reviewed = sorted(change.digest for change in changes if change.action not in BOOKKEEPING)
    return digest([target.host, target.project_id, target.branch_id, reviewed])[:16]


def _unmanaged(project: BeforeAndAfter, mask: Callable[[str], str]) -> Iterator[Unmanaged]:
    for key in sorted(project.live.keys() - project.addresses.keys() - project.replaced):
        if project.rules[key.kind].can_be_managed(key):
            existing = project.live[key]
            yield Unmanaged(key.component, key.id, mask(existing.content.name), existing.owner)


def _owned_elsewhere(
    selected: Iterable[ResourceKey], project: BeforeAndAfter, options: PlanOptions
) -> dict[ResourceKey, Diagnostic]:
    allowed_owners = (None, project.desired.owner, *options.take_over)
    errors = {}
    for key in selected:
        owner = project.live[key].owner if key in project.live else None
        if owner not in allowed_owners and (resource := project.desired.resources.get(key)):
            message = f'{resource.address} is {key}, which another directory manages (owner "{owner}")'
            hint = f"give this one another id, or pass --take-over {owner} to manage it from here"
            errors[key] = error("owned-elsewhere", message, hint, resource.place(()))
    return errors


def _findings(
    selected: Iterable[ResourceKey],
    decisions: Sequence[Decision],
    project: BeforeAndAfter,
    options: PlanOptions,
) -> Iterator[Diagnostic]:
    unread = {project.addresses[key].root for key in selected if key.kind not in project.rules}
    yield from _left_alone_in_branch(unread)
    yield from _live_plaintext(decisions, project.desired)
    for name, rules in project.rules.items():
        yield from rules.warnings(of_kind(name, decisions))
    yield from _unmatched_rotations(decisions, options)


def _left_alone_in_branch(addresses: Collection[str]) -> Iterator[Diagnostic]:
    if addresses:
        verb = "is" if len(addresses) == 1 else "are"
        message = f"{short_list(sorted(addresses))} {verb} left alone in a branch"
        yield note("production-only", message, "a merge does not bring them either: apply without --branch")


def _live_plaintext(decisions: Iterable[Decision], desired: Desired) -> Iterator[Diagnostic]:
    for decision in decisions:
        before = decision.intent.before
        resource = desired.resources.get(decision.key)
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
