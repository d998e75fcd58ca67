"""Puts the plan together."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.engine.plan.decide import Decider, Decision
from kbc_iac.engine.plan.describe_changes import Describer
from kbc_iac.engine.plan.guards import refusals
from kbc_iac.engine.plan.only_filter import about_selected, select
from kbc_iac.engine.plan.order_changes import in_apply_order
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.plan.triggers_and_notifications import with_attachments, within_reach
from kbc_iac.model.component_ids import PERSONAL
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, error, in_order, warning
from kbc_iac.model.json_values import digest
from kbc_iac.model.live import Live
from kbc_iac.model.plan import BOOKKEEPING, Plan, PlanOptions, Unmanaged
from kbc_iac.model.secrets import is_plaintext


def make_plan(
    desired: Desired,
    live: Live,
    options: PlanOptions,
    findings: Iterable[Diagnostic] = (),
    within: Collection[ResourceKey] | None = None,
) -> Plan:
    """`within` limits the plan to these configurations, in place of `options.only`."""
    orphans = {
        key: found for key, found in live.configs.items() if found.baseline and key not in desired.resources
    }
    live = with_attachments(desired, live)
    if live.target.is_production:  # a delete in a branch leaves the triggers and notifications alone
        orphans = {key: live.configs[key] for key in orphans}
    reachable, held_back = within_reach(desired, live)
    decider = Decider(desired, live, options)
    managed = {key: (resource.address, resource.content) for key, resource in desired.resources.items()}
    managed |= {key: (live.address_of(key), found.content) for key, found in orphans.items()}
    addresses = {key: address for key, (address, _) in managed.items()}
    before = live.contents()
    if within is None:
        within = _with_needs(select(options.only, managed), desired, before) if options.only else managed

    foreign = _owned_elsewhere(desired, live, options, within)

    def decide(keys: Iterable[ResourceKey]) -> list[Decision]:
        return [
            decider.for_orphan(orphans[key]) if key in orphans else decider.for_file(reachable.resources[key])
            for key in sorted(keys, key=addresses.__getitem__)
        ]

    decisions = decide(key for key in managed if key in within and key not in foreign)
    acting = [decision for decision in decisions if decision.action]
    after = _applied(acting, before)
    refused: dict[ResourceKey, list[str]] = {}
    # One of two swapped files looks like an ordinary edit, so `--only` must not hide the other.
    unselected = decide(key for key in managed if key not in within) if options.only else []
    for key, reason in refusals(acting, unselected, after, addresses, desired, live, options):
        refused.setdefault(key, []).append(reason)

    masker = _masker(desired, decisions)
    describer = Describer(desired, after, addresses, masker)
    changes = tuple(
        describer.change(one, refused.get(one.key, ()))
        for one in in_apply_order(acting, before, after, live.registrations or {})
    )
    diagnostics = [*desired.warnings, *held_back, *findings, *foreign.values()]
    diagnostics += [
        *_live_plaintext(decisions, desired),
        *_overwritten_edits(decisions),
        *_pulled_and_dropped(desired, live),
        *_idle_rotations(decisions, options),
    ]
    if options.only:
        diagnostics = about_selected(diagnostics, desired, within)
    target = live.target
    reviewed = sorted(change.digest for change in changes if change.action not in BOOKKEEPING)
    return Plan(
        environment=desired.environment,
        target=target,
        digest=digest([target.host, target.project_id, target.branch_id, reviewed])[:16],
        changes=changes,
        drift=tuple(filter(None, map(describer.drift, decisions))),
        diagnostics=in_order(masker.diagnostics(diagnostics)),
        unmanaged=tuple(
            Unmanaged(key.component, key.id, masker.text(found.content.name), found.owner)
            for key, found in sorted(live.configs.items())
            if key not in managed and key.component not in PERSONAL
        ),
        desired=desired,
        options=options,
        journal=live.journal,
    )


def _masker(desired: Desired, decisions: Iterable[Decision]) -> Masker:
    """A former value that one change gives away must be hidden in all the others, and in the drift."""
    masker = Masker(desired.sensitive)
    urls: set[str] = set()
    for one in decisions:
        if one.action not in (None, *BOOKKEEPING) or one.changed_outside_from or one.deleted_outside:
            states = list(filter(None, (one.intent.wanted, one.intent.before, one.changed_outside_from)))
            masker.learn(states)
            urls.update(*(state.webhooks for state in states))
    if urls:  # one that is not in the files may have come from a sensitive variable that has left with it
        in_files = {url for one in desired.resources.values() if one.file for url in one.content.webhooks}
        masker.hide_webhooks(urls, in_files)
    return masker


def _with_needs(
    chosen: set[ResourceKey], desired: Desired, before: Mapping[ResourceKey, Config]
) -> set[ResourceKey]:
    """A selection brings along the targets that its links would otherwise miss."""
    in_files = desired.configs()
    waiting = list(chosen & in_files.keys())
    while waiting:
        for link in links(in_files[waiting.pop()], in_files):
            if link.target in in_files and link.target not in chosen and not link.resolves_in(before):
                chosen.add(link.target)
                waiting.append(link.target)
    return chosen


def _applied(
    decisions: Iterable[Decision], before: Mapping[ResourceKey, Config]
) -> dict[ResourceKey, Config]:
    after = dict(before)
    for decision in decisions:
        if decision.action == "delete":
            del after[decision.key]
        elif decision.intent.wanted is not None:
            after[decision.key] = decision.intent.wanted
    return after


def _owned_elsewhere(
    desired: Desired, live: Live, options: PlanOptions, within: Collection[ResourceKey]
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
        and key in live.configs
        and (owner := live.configs[key].owner) not in (None, desired.owner, *options.take_over)
    }


def _live_plaintext(decisions: Iterable[Decision], desired: Desired) -> Iterator[Diagnostic]:
    for decision in decisions:
        found, resource = decision.intent.found, desired.resources.get(decision.key)
        if found is None or resource is None or "live-plaintext" in resource.allow:
            continue
        for path, value in found.content.secrets.items():
            if is_plaintext(value):
                yield warning(
                    "live-plaintext",
                    f"{decision.address} holds a secret unencrypted, at /{'/'.join(map(str, path))}",
                    "the next write encrypts it, but old versions keep it: change the secret and rotate it",
                    resource.place(()),
                )


def _overwritten_edits(decisions: Iterable[Decision]) -> Iterator[Diagnostic]:
    for decision in decisions:
        found = decision.intent.found
        if found and found.baseline and found.overwritten and decision.changed_outside_from:
            yield warning(
                "edit-overwritten",
                f"an edit of {decision.address} is only in version {found.baseline.overwritten_version}: "
                "a write from an apply landed after it",
                "to get the edit back, run `kbc-iac pull` and apply; to drop it, apply with --overwrite-drift",
            )


def _pulled_and_dropped(desired: Desired, live: Live) -> Iterator[Diagnostic]:
    """Taking something out of the files deletes it only once it is managed."""
    is_first_apply = not any(found.baseline for found in live.configs.values())
    for key in sorted(desired.pulled.keys() - desired.resources.keys()):
        found = live.configs.get(key)
        if found and found.pulled and not found.baseline:
            starts = {link.target for link in links(found.content, {}) if link.kind == "schedule"}
            if is_first_apply or not starts.isdisjoint(desired.resources):
                yield warning(
                    "left-unmanaged",
                    f'{key} ("{found.content.name}") was taken out of the files before its first apply, '
                    f"so it stays in Keboola{' and keeps starting jobs' if starts else ''}",
                    "if it should go, delete it in Keboola; or put it back, apply, and then take it out",
                )


def _idle_rotations(decisions: Iterable[Decision], options: PlanOptions) -> Iterator[Diagnostic]:
    names = {use.name for decision in decisions for use in decision.intent.secrets}
    for glob in options.rotate_secrets:
        if not any(fnmatchcase(name, glob) for name in names):
            known = ", ".join(sorted(names)) or "none"
            yield error(
                "unknown-secret", f'--rotate-secrets "{glob}" matches no secret', f"secrets in use: {known}"
            )
