"""Runs the steps of an apply stage by stage. Steps of one stage run in parallel, unless one depends on another."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from graphlib import TopologicalSorter
from queue import SimpleQueue
from typing import Literal

from kbc_iac.engine.apply.kind_writer import Stage, Steps
from kbc_iac.model.apply_outcome import Outcome, Result
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.output_label import OUTPUT_LABEL
from kbc_iac.model.plan import Change


class StoppedError(Exception):
    """The user asked for the apply to stop."""


class ParallelRunner:
    def __init__(
        self,
        changes: Sequence[Change],
        steps: Mapping[ResourceKey, Steps],
        stop: threading.Event,
        report: Callable[[Result], None],
    ) -> None:
        self._changes = {change.key: change for change in changes}
        self._steps = steps
        self._stop = stop
        self._report = report
        self._results: dict[ResourceKey, Result] = {}

    def run(self, parallelism: int) -> Outcome:
        label = OUTPUT_LABEL.get()  # threads do not inherit it
        with ThreadPoolExecutor(parallelism, initializer=OUTPUT_LABEL.set, initargs=(label,)) as pool:
            try:
                for stage in Stage:
                    self._run_stage(stage, pool)
            except BaseException:
                self._stop.set()  # so that leaving the pool waits only for the writes in flight
                raise
        return Outcome(tuple(self._results[key] for key in self._changes))

    def _waits_for(self, stage: Stage) -> dict[ResourceKey, set[ResourceKey]]:
        """Returns the changes that each change must wait for: a write for its targets, a removal for its users."""
        changes = self._changes
        if stage is not Stage.REMOVE:
            return {key: changes.keys() & change.intent.new_targets for key, change in changes.items()}
        users: dict[ResourceKey, set[ResourceKey]] = {key: set() for key in changes}
        for key, change in changes.items():
            for target in changes.keys() & change.intent.old_targets:
                users[target].add(key)
        return users

    def _run_stage(self, stage: Stage, pool: Executor) -> None:
        waits_for = self._waits_for(stage)
        order = TopologicalSorter(waits_for)
        order.prepare()
        finished: SimpleQueue[Future[str | None]] = SimpleQueue()
        running: dict[Future[str | None], ResourceKey] = {}
        while order.is_active():
            ready = order.get_ready()
            for key in ready:
                awaited = [self._results.get(target) for target in sorted(waits_for[key])]
                if self._should_run(key, stage, awaited):
                    future = pool.submit(self._steps[key][stage])
                    running[future] = key
                    future.add_done_callback(finished.put)
                else:
                    order.done(key)
            if not ready:
                future = finished.get()
                self._collect(running[future], stage, future)
                order.done(running.pop(future))

    def _should_run(self, key: ResourceKey, stage: Stage, awaited: Sequence[Result | None]) -> bool:
        """Whether to run a change's step now. Marks the change as skipped after Ctrl-C or a failed dependency."""
        if key in self._results or stage not in self._steps[key]:
            return False
        obstacle = next((result for result in awaited if result and result.status != "done"), None)
        if self._stop.is_set():
            self._finish(key, "skipped", "interrupted")
        elif obstacle:
            self._finish(key, "skipped", f"it waits for {obstacle.address}, which was not applied")
        return key not in self._results

    def _collect(self, key: ResourceKey, stage: Stage, future: Future[str | None]) -> None:
        try:
            note = future.result()
        except StoppedError:
            self._finish(key, "skipped", "interrupted before it was finished")
        except KbcIacError as failure:
            cause = failure.diagnostics[0]
            self._finish(key, "failed", "; ".join(filter(None, [cause.message, cause.hint])), cause.code)
        else:
            if stage == max(self._steps[key]):
                self._finish(key, "done", note=note or "")

    def _finish(
        self,
        key: ResourceKey,
        status: Literal["done", "failed", "skipped"],
        reason: str = "",
        code: str = "",
        note: str = "",
    ) -> None:
        change = self._changes[key]
        self._results[key] = Result(change.address, change.action, status, reason, code, note)
        self._report(self._results[key])
