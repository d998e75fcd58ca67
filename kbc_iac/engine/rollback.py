"""Undoing applies: the journal and the versions stand in for the files, and the ordinary planner does the rest."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from kbc_iac.compare.ignored_paths import OAUTH_POINTERS
from kbc_iac.engine.plan import make_plan
from kbc_iac.engine.plan.decide import TWO_WAYS_OUT
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.fetch import fetch_live
from kbc_iac.kinds.configuration.fetch.cross_check_listings import disagreement
from kbc_iac.kinds.configuration.fetch.read_branch import READERS
from kbc_iac.kinds.configuration.fetch.version_history import History
from kbc_iac.kinds.configuration.normal_form import fingerprint
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error, warning
from kbc_iac.model.live import Baseline, Live, LiveConfig
from kbc_iac.model.plan import BOOKKEEPING, Change, Plan, PlanOptions
from kbc_iac.model.records import JournalEntry, Run

_ADDING = ("create", "restore")
_WAY_OUT = (
    "Revert the commit and run `kbc-iac pull` to keep that change, or pass --overwrite-drift to lose it."
)


def runs_to_undo(journal: Sequence[Run], commit: str | None) -> list[Run]:
    """Every run after that of `commit`, or else the last apply that has not been undone."""
    if commit is not None:
        start = _after_commit(journal, commit)
    else:
        undone = {number for run in journal if run.finished for number in run.undoes}
        standing = [index for index, run in enumerate(journal) if not run.undoes and run.number not in undone]
        if not standing:
            raise KbcIacError(
                error("nothing-to-roll-back", "the journal holds no apply that could be undone")
            )
        start = standing.pop()
        while standing and standing[-1] == start - 1 and _continues(journal[start], journal[start - 1]):
            start = standing.pop()
    return list(journal[start:])


def plan_rollback(
    session: Session, base: Desired, options: PlanOptions, runs: Collection[int], live: Live | None = None
) -> Plan:
    """Of `base`, only the settings are read."""
    live = live or fetch_live(session, base.owner, confirming=())
    since = min(runs, default=None)
    window = [run for run in live.journal if since is not None and run.number >= since]
    earliest = {entry.key: entry for run in reversed(window) for entry in run.entries}
    history = History(session, base.owner)
    with ThreadPoolExecutor(READERS) as pool:
        looked_up = dict(
            zip(earliest, pool.map(partial(_look_up, live, history), earliest.values()), strict=True)
        )
    starts = {key: start for key, (start, _) in looked_up.items()}
    rebased = {key: found for key, (_, found) in looked_up.items() if found}

    returning = {key: start for key, start in starts.items() if start and earliest[key].action not in _ADDING}
    adding = {key for key, entry in earliest.items() if entry.action in _ADDING}
    desired = replace(
        base, resources={key: _resource(earliest[key], start, live) for key, start in returning.items()}
    )
    # With a number here, neither an emptied project nor a seeming rename is refused: undoing is meant.
    options = (
        options if options.allow_deletes is not None else replace(options, allow_deletes=base.max_deletes)
    )
    plan = make_plan(
        desired,
        replace(live, configs={**live.configs, **rebased}),
        options,
        [*_losses(earliest, returning, live), *_lost_tokens(map(earliest.__getitem__, returning), live)],
        within=returning.keys() | adding,
    )
    changes = tuple(
        _undoing(one, earliest[one.key]) for one in plan.changes if _is_due(one, earliest[one.key])
    )
    return replace(plan, changes=changes, undoes=tuple(run.number for run in window))


def _continues(run: Run, earlier: Run) -> bool:
    """An apply that broke off, and the one that took up its work, are one."""
    begun = {} if earlier.finished else {entry.key: entry for entry in earlier.entries}
    return any(_takes_up(entry, begun[entry.key]) for entry in run.entries if entry.key in begun)


def _takes_up(entry: JournalEntry, earlier: JournalEntry) -> bool:
    """Whether the earlier change was still open. A record closes it, also one that no run journalled."""
    if earlier.action == "delete":
        return entry.action == "delete"
    if earlier.action == "restore" and entry.record and earlier.record:  # the delete stripped its attachments
        return entry.record.version == earlier.record.version
    return entry.record == earlier.record


def _after_commit(journal: Sequence[Run], commit: str) -> int:
    matching = [
        index for index, run in enumerate(journal) if commit and (run.commit or "").startswith(commit)
    ]
    matching = [index for index in matching if not journal[index].undoes]
    if len({journal[index].commit for index in matching}) != 1:
        known = ", ".join(dict.fromkeys(run.commit[:12] for run in reversed(journal) if run.commit))
        hint = (
            f"the journal knows, newest first: {known}" if known else "no apply here ran in a git repository"
        )
        message = f'"{commit}" is not the start of exactly one commit that was applied here'
        raise KbcIacError(error("unknown-commit", message, hint))
    return matching[-1] + 1


def _look_up(live: Live, history: History, entry: JournalEntry) -> tuple[Config | None, LiveConfig | None]:
    """The configuration before the runs, or as they first made it; and the live one, measured from there.

    So any later change by someone else counts as outside, also one that was since pulled and recorded.
    """
    found, number = live.configs.get(entry.key), entry.version or 1
    if found is None:  # in the trash, versions cannot be read
        trashed = live.trash.get(entry.key)
        return replace(trashed.content, folder=entry.folder) if trashed else None, None
    if found.baseline is None:  # forgotten or taken over since
        return None, None
    start = history.version(entry.key, number, entry.folder, disabled=entry.disabled)
    if start is not None and entry.fingerprint not in (None, fingerprint(start, ())):
        if not any(later.action == "create" for later in live.entries_for(entry.key)[1:]):
            raise disagreement(f"version {number} of {entry.key} is not what the journal says it was")
        start = None  # it was purged and created again, and its versions started over
    if start is None:
        return None, replace(found, baseline=Baseline(None))
    folder = found.record.folder if found.record else entry.folder
    return start, replace(found, baseline=history.since(found, number, replace(start, folder=folder)))


def _resource(entry: JournalEntry, config: Config, live: Live) -> Resource:
    """Only what was ignored all along is left alone: the runs may have overwritten anything else."""
    found = live.configs.get(entry.key)
    ignore = entry.record.ignore if entry.record else OAUTH_POINTERS
    if found and found.record:
        ignore = tuple(pointer for pointer in ignore if pointer in found.record.ignore)
    protect = bool(entry.record and entry.record.protect)
    config = replace(config, triggers=entry.triggers, notifications=entry.notifications)
    return Resource(entry.address, config, lambda _: Place(""), protect=protect, ignore=ignore)


def _losses(
    earliest: dict[ResourceKey, JournalEntry], returning: Collection[ResourceKey], live: Live
) -> Iterator[Diagnostic]:
    for key, entry in earliest.items():
        if entry.action not in _ADDING and key not in returning:
            yield warning(
                "beyond-rollback",
                f"{entry.address} cannot come back: its history is gone, or it is no longer ours",
                "revert the commits and plan, to see what the files can bring back",
            )
        elif entry.action == "update" and key in live.trash:
            message = f"{entry.address} can only come back as it was when it was deleted"
            yield warning("beyond-rollback", message, "revert the commits and apply to finish the job")


def _lost_tokens(entries: Iterable[JournalEntry], live: Live) -> Iterator[Diagnostic]:
    listed = live.surroundings.triggers
    for entry in entries:
        is_remade = listed is not None and len(entry.triggers) > len(listed.get(entry.key, ()))
        if is_remade and any("token_id" not in one for one in entry.triggers):
            message = (
                f"a trigger of {entry.address} comes back running with this token, whichever it had before"
            )
            yield warning("beyond-rollback", message, "to choose its token, give it a `token_id` in the file")


def _is_due(change: Change, entry: JournalEntry) -> bool:
    """Bookkeeping is due where the apply lifted `protect`, or a rollback died before it put the record back."""
    intent, record = change.intent, change.intent.found.record if change.intent.found else None
    if change.action not in BOOKKEEPING:
        return True
    return (
        bool(record and record.protect != intent.protect) if intent.leaves_drift else record != entry.record
    )


def _undoing(change: Change, entry: JournalEntry) -> Change:
    blocked = change.blocked and change.blocked.replace(TWO_WAYS_OUT, _WAY_OUT).replace(
        "both in the files", "both by the apply"
    )
    return replace(change, blocked=blocked, intent=replace(change.intent, undoing=entry))
