"""Applies or rolls back several environments: asks once, and goes wave by wave until one fails."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from threading import Event
from typing import Literal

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
from kbc_iac.model.plan import Plan, PlanAttempt, PlanOptions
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
    ends = Fleet("apply", projects, attempts, flags, rollout, keep_going=keep_going).confirm_and_apply()
    return 0 if all(end.is_success for end in ends.values()) else 1


class Fleet:
    """The planned environments of one apply or rollback. Without waves in the settings, each goes alone."""

    def __init__(
        self,
        command: Literal["apply", "rollback"],
        projects: Sequence[Project],
        attempts: Sequence[PlanAttempt],
        flags: ApplyFlags,
        rollout: Rollout,
        *,
        keep_going: bool,
    ) -> None:
        self._command = command
        self._workspace = projects[0].workspace
        self._projects = {project.environment.name: project for project in projects}
        self._attempts = {attempt.environment: attempt for attempt in attempts}
        self._flags = flags
        self._rollout = rollout
        self._keep_going = keep_going
        self._has_waves = bool(self._workspace.settings.rollout.waves)
        self._waves, self._notes = arrange_waves(self._workspace, attempts, backwards=command == "rollback")

    def confirm_and_apply(self) -> dict[str, End]:
        """Asks, applies the waves, and prints a summary. Returns how it ended for each environment."""
        self._confirm()
        ends = {name: End.NOT_ATTEMPTED for wave in self._waves for name in wave}
        apply_wave = self._apply_side_by_side if self._has_waves else self._apply_alone
        with applying() as stop, Connections() as connections:
            for wave in self._waves:
                if stop.is_set():
                    break
                ends |= apply_wave(wave, connections, stop)
                if not (self._keep_going or all(ends[name].is_success for name in wave)):
                    break
        _print_summary(ends, self._command)
        return ends

    def _confirm(self) -> None:
        """Shows the waves and any shared secret, and asks if anything would be written."""
        if self._has_waves and any(map(self._is_due, self._attempts)):
            print_waves(self._waves, self._notes, console())
        reached = self._waves_reached()
        writing = [names for wave in reached if (names := list(filter(self._will_write, wave)))]
        names = [name for wave in writing for name in wave]
        if not names:
            return
        if shared := list(warn_of_shared_secrets(self._workspace, self._plans(names))):
            say(stderr=True)
            print_diagnostics(shared, console(stderr=True))
        order = counted(len(writing), "wave") if self._has_waves else f"this order: {', '.join(names)}"
        question = f"{QUESTIONS[self._command]} {counted(len(names), 'environment')}, in {order}?"
        warnings = data_loss_warning(self._plans(self._attempts)) + self._failure_warning(reached)
        confirm(warnings + question, auto_approve=self._flags.auto_approve)

    def _waves_reached(self) -> list[list[str]]:
        """Returns the waves that get their turn: up to the first with an environment that is known to fail."""
        for count, wave in enumerate(self._waves, 1):
            if not self._keep_going and any(self._attempts[name].failure for name in wave):
                return self._waves[:count]
        return self._waves

    def _failure_warning(self, reached: Sequence[Sequence[str]]) -> str:
        """Says what becomes of the environments that are known to fail, if any, and of those after them."""
        failing = [name for wave in reached for name in wave if self._attempts[name].failure]
        if not failing:
            return ""
        why = "cannot be applied" if self._plans(failing) else "could not be planned"
        which = f"{', '.join(failing)}, which {why}"
        not_reached = len(self._attempts) - sum(map(len, reached))
        if self._keep_going or (self._has_waves and not not_reached):
            return f"{self._command.title()} will skip {which}. "
        where = "after the wave of" if self._has_waves else "at"
        left = f", and leaves the {not_reached:,} after it alone" if not_reached else ""
        return f"{self._command.title()} will stop {where} {which}{left}. "

    def _apply_alone(self, wave: list[str], connections: Connections, stop: Event) -> dict[str, End]:
        (name,) = wave
        if self._is_due(name):
            say()
            say(f"Environment {name}:")
        return {name: self._apply_one(name, connections, stop)}

    def _apply_side_by_side(self, wave: list[str], connections: Connections, stop: Event) -> dict[str, End]:
        if any(map(self._is_due, wave)):
            say()
            say(f"Wave {self._waves.index(wave) + 1} of {len(self._waves)}: {', '.join(wave)}")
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
        attempt = self._attempts[name]
        failure = attempt.failure
        if attempt.plan and not failure:
            try:
                return self._connect_and_apply(self._projects[name], attempt.plan, connections, stop)
            except EXPECTED_ERRORS as refusal:
                failure = diagnostics_of(refusal)
        print_diagnostics(failure, console(stderr=True))
        return End.INTERRUPTED if failure[0].code == "interrupted" else End.FAILED

    def _connect_and_apply(self, project: Project, shown: Plan, connections: Connections, stop: Event) -> End:
        with connect(project, connections) as session:
            if stop.is_set():
                return End.NOT_ATTEMPTED
            check_target(shown.target, shown.environment, project, session)
            with create_missing_branch(project, session, shown) as (session, plan):
                outcome = apply_with_progress(project, session, plan, self._flags, stop, self._rollout)
        if outcome.succeeded:
            return End.DONE if has_work(shown) else End.NOTHING_TO_DO
        has_failed = any(result.status == "failed" for result in outcome.results)
        return End.FAILED if has_failed else End.INTERRUPTED

    def _plans(self, names: Iterable[str]) -> list[Plan]:
        return [plan for name in names if (plan := self._attempts[name].plan)]

    def _will_write(self, name: str) -> bool:
        attempt = self._attempts[name]
        return attempt.plan is not None and not attempt.failure and has_work(attempt.plan)

    def _is_due(self, name: str) -> bool:
        """Whether an environment's turn writes anything, or has a failure to report."""
        return bool(self._attempts[name].failure) or self._will_write(name) or self._workspace.create_branch


def _print_summary(ends: Mapping[str, End], command: str) -> None:
    say()
    for kind in End:
        if names := [name for name, end in ends.items() if end is kind]:
            title = "Rolled back" if kind is End.DONE and command == "rollback" else kind.value
            say(f"{title} ({len(names):,}): {', '.join(names)}")
    again = "run the same rollback again" if command == "rollback" else "apply again"
    if End.FAILED in ends.values():
        way_round = " Or name only the others in --env." if End.NOT_ATTEMPTED in ends.values() else ""
        say(f"Fix the error and {again}; what is done is not repeated.{way_round}")
    elif not all(end.is_success for end in ends.values()):
        say(f"To finish, {again}; what is done is not repeated.")
