"""Applies or rolls back several environments: asks once, and goes wave by wave until one fails."""

import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from threading import Event

from kbc_iac.cli.confirm_and_apply import (
    QUESTIONS,
    apply_with_progress,
    applying,
    create_missing_branch,
    data_loss_warning,
)
from kbc_iac.cli.options import ApplyFlags
from kbc_iac.cli.output import EXPECTED_ERRORS, confirm, console, say
from kbc_iac.commands.apply_plan import check_target
from kbc_iac.commands.arrange_waves import arrange_waves
from kbc_iac.commands.connect import connect
from kbc_iac.commands.identify_rollout import rollout_of
from kbc_iac.commands.plan_fleet import plan_fleet
from kbc_iac.commands.project import Project
from kbc_iac.commands.shared_secrets import warn_of_shared_secrets
from kbc_iac.engine.apply.applier import has_work
from kbc_iac.keboola.connection_pool import Connections
from kbc_iac.model.diagnostics import diagnostics_of
from kbc_iac.model.journal import Rollout
from kbc_iac.model.output_label import OUTPUT_LABEL
from kbc_iac.model.plan import PlanAttempt, PlanOptions
from kbc_iac.render.terminal import print_diagnostics
from kbc_iac.render.terminal_fleet import print_fleet_plan, print_waves
from kbc_iac.syntax.printable_text import counted

# How many environments of a wave are applied at a time. Each can open 20 connections, and macOS allows only 256 files.
MAX_SIDE_BY_SIDE = 30 if sys.platform == "linux" else 10


class End(Enum):
    """How an environment's turn ended. The values are the titles in the summary."""

    DONE = "Applied"
    NOTHING_TO_DO = "Nothing to do"
    FAILED = "Failed"
    INTERRUPTED = "Interrupted"
    NOT_ATTEMPTED = "Not attempted"

    @property
    def is_success(self) -> bool:
        return self in (End.DONE, End.NOTHING_TO_DO)


def apply_fleet(
    projects: Sequence[Project], options: PlanOptions, flags: ApplyFlags, *, keep_going: bool, full: bool
) -> int:
    """Plans all the environments, asks once, and applies them. Returns the exit code."""
    attempts = plan_fleet(projects, options, to_apply=True)
    print_fleet_plan(attempts, console(), full=full)
    rollout = rollout_of(projects[0].workspace, attempts)
    ends = Fleet(projects, attempts, flags, rollout, keep_going=keep_going).confirm_and_apply()
    return 0 if all(end.is_success for end in ends.values()) else 1


class Fleet:
    """The planned environments of one apply or rollback."""

    def __init__(
        self,
        projects: Sequence[Project],
        attempts: Sequence[PlanAttempt],
        flags: ApplyFlags,
        rollout: Rollout,
        *,
        keep_going: bool,
        is_rollback: bool = False,
    ) -> None:
        self._workspace = projects[0].workspace
        self._projects = {project.environment.name: project for project in projects}
        self._attempts = {attempt.environment: attempt for attempt in attempts}
        self._flags, self._rollout, self._keep_going = flags, rollout, keep_going
        self._is_rollback = is_rollback
        self._has_waves = bool(self._workspace.settings.rollout.waves)
        self._waves, self._notes = arrange_waves(self._workspace, attempts, backwards=is_rollback)

    def confirm_and_apply(self) -> dict[str, End]:
        """Asks, applies the waves, and prints a summary. Returns how it ended for each environment."""
        self._confirm()
        ends = {name: End.NOT_ATTEMPTED for wave in self._waves for name in wave}
        with applying() as stop, Connections() as connections:
            for number, wave in enumerate(self._waves, 1):
                if stop.is_set():
                    break
                if self._has_waves:
                    ends |= self._apply_wave(number, wave, connections, stop)
                else:
                    ends |= {name: self._apply_one(name, connections, stop) for name in wave}
                if not (self._keep_going or all(ends[name].is_success for name in wave)):
                    break
        self._print_summary(ends)
        return ends

    def _confirm(self) -> None:
        """Shows the waves and any shared secret, and asks if anything would be written."""
        reached, failing = [], list[str]()
        for wave in self._waves:
            if self._keep_going or not failing:
                reached.append(wave)
                failing += [name for name in wave if self._attempts[name].failure]
        writing = [
            [name for name in wave if name not in failing and self._has_work(name)] for wave in reached
        ]
        names = [name for wave in writing for name in wave]
        if self._has_waves and any(map(self._is_due, self._attempts)):
            print_waves(self._waves, self._notes, console())
        if not names:
            return
        plans = [plan for name in names if (plan := self._attempts[name].plan)]
        if shared := list(warn_of_shared_secrets(self._workspace, plans)):
            say(stderr=True)
            print_diagnostics(shared, console(stderr=True))
        order = f"in this order: {', '.join(names)}"
        if self._has_waves:
            order = f"in {counted(sum(map(bool, writing)), 'wave')}"
        opening = QUESTIONS["rollback" if self._is_rollback else "apply"]
        question = f"{opening} {counted(len(names), 'environment')}, {order}?"
        if failing:
            question = f"{self._forecast(failing, len(self._attempts) - sum(map(len, reached)))} {question}"
        warning = data_loss_warning(attempt.plan for attempt in self._attempts.values() if attempt.plan)
        confirm(warning + question, auto_approve=self._flags.auto_approve)

    def _forecast(self, failing: Sequence[str], not_reached: int) -> str:
        """Says what becomes of the environments that are known to fail, and of those after them."""
        is_planned = any(self._attempts[name].plan for name in failing)
        which = f"{', '.join(failing)}, which {'cannot be applied' if is_planned else 'could not be planned'}"
        command = "Rollback" if self._is_rollback else "Apply"
        if self._keep_going or (self._has_waves and not not_reached):
            return f"{command} will skip {which}."
        left = f", and leaves the {not_reached:,} after it alone" if not_reached else ""
        return f"{command} will stop {'after the wave of' if self._has_waves else 'at'} {which}{left}."

    def _apply_wave(
        self, number: int, wave: Sequence[str], connections: Connections, stop: Event
    ) -> dict[str, End]:
        if any(map(self._is_due, wave)):
            say()
            say(f"Wave {number} of {len(self._waves)}: {', '.join(wave)}")
        width = max(map(len, wave)) + len(": ")

        def apply_labelled(name: str) -> End:
            OUTPUT_LABEL.set(f"{name}:".ljust(width))
            try:
                return End.NOT_ATTEMPTED if stop.is_set() else self._apply_one(name, connections, stop)
            except BaseException:
                stop.set()  # so that the others finish their writes in flight, and free their leases
                raise

        with ThreadPoolExecutor(MAX_SIDE_BY_SIDE) as pool:
            return dict(zip(wave, pool.map(apply_labelled, wave), strict=True))

    def _apply_one(self, name: str, connections: Connections, stop: Event) -> End:
        """Applies one environment's plan, or prints why it cannot."""
        if not self._is_due(name):
            return End.NOTHING_TO_DO
        if not self._has_waves:
            say()
            say(f"Environment {name}:")
        project, plan, failure = self._projects[name], self._attempts[name].plan, self._attempts[name].failure
        if plan and not failure:
            try:
                with connect(project, connections) as session:
                    if stop.is_set():
                        return End.NOT_ATTEMPTED
                    check_target(plan.target, plan.environment, project, session)
                    with create_missing_branch(project, session, plan) as (session, plan):
                        outcome = apply_with_progress(
                            project, session, plan, self._flags, stop, self._rollout
                        )
            except EXPECTED_ERRORS as refusal:
                failure = diagnostics_of(refusal)
            else:
                if outcome.succeeded:
                    return End.DONE if self._has_work(name) else End.NOTHING_TO_DO
                has_failed = any(result.status == "failed" for result in outcome.results)
                return End.FAILED if has_failed else End.INTERRUPTED
        print_diagnostics(failure, console(stderr=True))
        return End.INTERRUPTED if failure[0].code == "interrupted" else End.FAILED

    def _print_summary(self, ends: Mapping[str, End]) -> None:
        if not self._has_waves:  # this summary has always counted an interrupted apply as failed
            ends = {name: End.FAILED if end is End.INTERRUPTED else end for name, end in ends.items()}
        say()
        for kind in End:
            if names := [name for name, end in ends.items() if end is kind]:
                title = "Rolled back" if kind is End.DONE and self._is_rollback else kind.value
                say(f"{title} ({len(names):,}): {', '.join(names)}")
        found, again = (
            set(ends.values()),
            "run the same rollback again" if self._is_rollback else "apply again",
        )
        if {End.FAILED, End.NOT_ATTEMPTED} <= found:
            say(f"Fix the error and {again}; what is done is not repeated. Or name only the others in --env.")
        elif End.FAILED in found and (self._has_waves or self._keep_going or self._is_rollback):
            say(f"Fix the error and {again}; what is done is not repeated.")
        elif self._has_waves and found & {End.INTERRUPTED, End.NOT_ATTEMPTED}:
            say(f"To finish, {again}; what is done is not repeated.")

    def _has_work(self, name: str) -> bool:
        plan = self._attempts[name].plan
        return plan is not None and has_work(plan)

    def _is_due(self, name: str) -> bool:
        """Whether an environment's turn writes anything, or has a failure to report."""
        return bool(self._attempts[name].failure) or self._has_work(name) or self._workspace.create_branch
