"""Simulates the job tasks of one phase: what each job receives, its retries, and how long it takes."""

from collections.abc import Iterable
from itertools import count

from kbc_iac.flows.flow_graph import DEFAULT_RETRY_PARAMS, Phase, Task, as_number
from kbc_iac.flows.prepare_job import Job, key_run_by, merge_over, task_jobs
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.flows.simulator.job_start_errors import job_creation_error, job_start_error
from kbc_iac.flows.simulator.nested_flow import run_nested_flow
from kbc_iac.flows.simulator.run_results import Run, TaskRun, TaskStatus
from kbc_iac.flows.simulator.run_state import RunState
from kbc_iac.flows.simulator.scenario import JobOutcome, OutcomeStatus
from kbc_iac.model.component_ids import FLOWS
from kbc_iac.model.json_values import Json, JsonObject, dig, objects_in

MAX_ATTEMPTS = 1000

_ERROR_TYPES = {"user_error": "user", "application_error": "application"}
_TASK_STATUSES: dict[OutcomeStatus, TaskStatus] = {
    "success": "success",
    "warning": "success",
    "user_error": "user_error",
    "application_error": "application_error",
    "terminated": "terminated",
    "cancelled": "terminated",
    "not_created": "user_error",
}


def run_jobs(phase: Phase, state: RunState) -> list[TaskRun]:
    """Runs a phase's enabled jobs. They all start at once, so the clock advances by the time of the slowest."""
    runners = [_JobRunner(task, phase, state) for task in state.flow.enabled_tasks(phase, "job")]
    runs = [runner.run() for runner in runners]
    state.elapsed = max((runner.elapsed for runner in runners), default=state.elapsed)
    return runs


class _JobRunner:
    def __init__(self, task: Task, phase: Phase, state: RunState) -> None:
        self._task = task
        self._state = state
        self._key = key_run_by(task.spec)
        self._spec = state.values.laid_over(task.spec)
        self._nested_runs: dict[int, Run] = {}
        task_retry, phase_retry = task.spec.get("retry"), dig(state.flow.body, *phase.path, "retry")
        retry = phase_retry if task_retry is None else task_retry
        self._retry = None if state.flow.legacy else retry
        self.elapsed = state.elapsed + _non_negative(task.spec.get("delay"), 0)

    def run(self) -> TaskRun:
        state, spec = self._state, self._spec
        jobs_by_row = task_jobs(spec, state.configs, state.run.variables)
        jobs = jobs_by_row.values()
        if self._key.component in FLOWS and state.run.variables:
            state.assume(Assumption.NESTED_FLOW)
        for prepared in jobs:
            self._note_assumptions(prepared)
        refusal = job_creation_error(spec, state.configs.get(self._key)) or self._empty_variable(jobs)
        failure = next(filter(None, (job_start_error(job, spec, state.configs) for job in jobs)), None)
        attempts: list[JobOutcome] = []
        for number in count():
            outcome = state.scenario.outcome(self._task.id, state.visit_counts[self._task.phase], number)
            if refusal or outcome.status == "not_created":
                if self._retry is not None:
                    state.assume(Assumption.ONLY_ERRORS_RETRY)
                message = refusal or outcome.message
                return TaskRun(
                    self._task, "user_error", message, attempts=tuple(attempts), nested_runs=self._nested_runs
                )
            if inside := outcome.inside:
                outcome, nested_run = run_nested_flow(self._task, inside, outcome, state, self.elapsed)
                self._nested_runs[number] = nested_run
                if number:
                    state.assume(Assumption.NESTED_RETRY)
            attempts.append(JobOutcome("user_error", failure) if failure else outcome)
            job = self._run_attempt(attempts[-1])
            if not self._waits_to_retry(attempts):
                break
        last = attempts[-1]
        if last.status in ("warning", "cancelled"):
            state.assume(Assumption.JOB_STATUS)
        status = _TASK_STATUSES[last.status]
        return TaskRun(
            self._task,
            status,
            last.message,
            attempts=tuple(attempts),
            job=job,
            bodies=jobs_by_row,
            has_run_values=bool(state.values.fields),
            nested_runs=self._nested_runs,
        )

    def _note_assumptions(self, job: Job) -> None:
        state = self._state
        if job.declared is not None:
            state.run.assumptions |= state.values.assumptions
        for name in _flow_variables_in(job):
            if name in state.set_in_this_phase:
                state.assume(Assumption.OWN_PHASE)
            if (replaced := job.values[name].replaces) and replaced.origin != "default":
                over_run = bool(state.values.fields)
                state.assume(Assumption.FLOW_VARIABLE_OVER_RUN if over_run else Assumption.FLOW_VARIABLE_WINS)
            if isinstance(state.run.variables[name], bool | list | dict):
                state.assume(Assumption.NOT_TEXT)
        is_inline = dig(self._spec, "variableValuesData", "values")
        if is_inline and not state.flow.legacy and set(job.declared or ()) - job.values.keys():
            state.assume(Assumption.NO_FILLING)

    def _empty_variable(self, jobs: Iterable[Job]) -> str | None:
        for name in (name for job in jobs for name in _flow_variables_in(job)):
            if self._state.run.variables[name] in (None, ""):
                self._state.assume(Assumption.EMPTY_VARIABLE)
                return f'The value of "{name}" is empty.'
        return None

    def _run_attempt(self, outcome: JobOutcome) -> JsonObject:
        """Simulates one attempt at a job: advances the clock, and returns the job's details for conditions to read."""
        state, started = self._state, self.elapsed
        self.elapsed += outcome.duration
        state.jobs_created += 1
        result = {"message": outcome.message, "input": {"tables": []}, "output": {"tables": []}}
        is_error = outcome.status in _ERROR_TYPES
        job = {
            "id": str(state.jobs_created),
            "componentId": self._key.component,
            "configId": self._key.id or None,
            "status": "error" if is_error else outcome.status,
            "startTime": state.moment(started).isoformat(timespec="seconds"),
            "endTime": state.moment(self.elapsed).isoformat(timespec="seconds"),
            "duration": outcome.duration,
            "result": {**result, "error": {"type": _ERROR_TYPES[outcome.status]}} if is_error else result,
        }
        return dict(merge_over(job, outcome.job))

    def _waits_to_retry(self, attempts: list[JobOutcome]) -> bool:
        state, last = self._state, attempts[-1]
        if _TASK_STATUSES[last.status] == "success" or state.flow.legacy:
            return False
        if last.inside and not state.run.is_complete:
            return False
        if self._retry is None:
            state.assume(Assumption.NO_RETRY)
            return False
        if last.status not in _ERROR_TYPES:
            state.assume(Assumption.ONLY_ERRORS_RETRY)
            return False
        if last.inside and dig(self._retry, "retryOn"):
            state.assume(Assumption.NESTED_RESULT)
        retries = _retry_parameter(self._retry, "maxRetries")
        if len(attempts) > retries or not _matches_retry_on(dig(self._retry, "retryOn"), last.message):
            return False
        if len(attempts) == MAX_ATTEMPTS:
            key = state.flow.names.task_key(self._task.id)
            state.run.abandon(f'the task "{key}" is still failing after {MAX_ATTEMPTS} attempts')
            return False
        self.elapsed += _retry_parameter(self._retry, "delay")
        state.has_repeated_delays |= len(attempts) > 1
        return True


def _flow_variables_in(job: Job) -> list[str]:
    return [name for name, value in job.values.items() if value.origin == "flow"]


def _matches_retry_on(retry_on: Json, message: str) -> bool:
    def matches(test: JsonObject) -> bool:
        if test.get("type") == "errorMessageContains":
            return str(test.get("value")).lower() in message.lower()
        return test.get("type") == "errorMessageExact" and test.get("value") == message

    return not retry_on or any(matches(test) for _, test in objects_in(retry_on))


def _retry_parameter(retry: Json, name: str) -> float:
    return _non_negative(dig(retry, "strategyParams", name), DEFAULT_RETRY_PARAMS[name])


def _non_negative(written: Json, default: float) -> float:
    number = as_number(written)
    return default if number is None else max(float(number), 0)
