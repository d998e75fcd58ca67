"""Runs the steps of an apply: stage by stage, and within a stage as many at once as their links allow."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from graphlib import TopologicalSorter
from queue import SimpleQueue
from typing import Literal

from kbc_iac.kinds.configuration.apply.steps import Stage, Steps
from kbc_iac.model.apply_outcome import Outcome, Result
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError


class StoppedError(Exception):
    """The user asked for the apply to stop."""


class Stages:
    def __init__(
        self, steps: Sequence[Steps], stop: threading.Event, report: Callable[[Result], None]
    ) -> None:
        self._steps = {one.change.key: one for one in steps}
        self._stop = stop
        self._report = report
        self._results: dict[ResourceKey, Result] = {}
        self._users: dict[ResourceKey, set[ResourceKey]] = {key: set() for key in self._steps}
        for key, one in self._steps.items():
            for target in one.change.intent.needed & self._steps.keys():
                self._users[target].add(key)

    def run(self, parallelism: int) -> Outcome:
        with ThreadPoolExecutor(parallelism) as pool:
            try:
                for stage in Stage:
                    self._run_stage(stage, pool)
            except BaseException:
                self._stop.set()  # so that leaving the pool waits only for the writes in flight
                raise
        return Outcome(tuple(self._results[key] for key in self._steps))

    def _run_stage(self, stage: Stage, pool: Executor) -> None:
        waits_for = {
            key: self._users[key] if stage is Stage.REMOVE else one.change.intent.needs & self._steps.keys()
            for key, one in self._steps.items()
        }
        order = TopologicalSorter(waits_for)
        order.prepare()
        finished: SimpleQueue[Future[None]] = SimpleQueue()
        running: dict[Future[None], ResourceKey] = {}
        while order.is_active():
            ready = order.get_ready()
            for key in ready:
                if self._is_due(key, stage, [self._results.get(other) for other in sorted(waits_for[key])]):
                    future = pool.submit(self._steps[key].run, stage)
                    running[future] = key
                    future.add_done_callback(finished.put)
                else:
                    order.done(key)
            if not ready:
                future = finished.get()
                self._collect(running[future], stage, future)
                order.done(running.pop(future))

    def _is_due(self, key: ResourceKey, stage: Stage, awaited: Sequence[Result | None]) -> bool:
        if key in self._results or stage not in self._steps[key].stages:
            return False
        obstacle = next((result for result in awaited if result and result.status != "done"), None)
        if self._stop.is_set():
            self._finish(key, "skipped", "interrupted")
        elif obstacle:
            self._finish(key, "skipped", f"it waits for {obstacle.address}, which was not applied")
        return key not in self._results

    def _collect(self, key: ResourceKey, stage: Stage, future: Future[None]) -> None:
        try:
            future.result()
        except StoppedError:
            self._finish(key, "skipped", "interrupted before it was finished")
        except KbcIacError as failure:
            cause = failure.diagnostics[0]
            self._finish(key, "failed", "; ".join(filter(None, [cause.message, cause.hint])), cause.code)
        else:
            if stage is self._steps[key].stages[-1]:
                self._finish(key, "done")

    def _finish(
        self, key: ResourceKey, status: Literal["done", "failed", "skipped"], reason: str = "", code: str = ""
    ) -> None:
        change = self._steps[key].change
        self._results[key] = Result(change.address, change.action, status, reason, code)
        self._report(self._results[key])
