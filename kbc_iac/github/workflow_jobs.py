"""Says which jobs the workflows need, and which secrets each of them is given."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from kbc_iac.github.targets import PREVIEW_TOKEN, Target

MATRIX_TARGET = "matrix.target"
_CHECK_JOB = "check"


class Secret(NamedTuple):
    """A GitHub secret that a step gets as a variable of the same name."""

    name: str
    only_for: Sequence[str] = ()  # in a job for several environments: those that get it, unless all do

    def line(self, target: str = MATRIX_TARGET) -> str:
        """Returns its line under `env:`. `target` is the expression that names the job's environment."""
        # Not `secrets[matrix.name]`: for that, GitHub sends every secret of the repository to the runner.
        value = f"secrets.{self.name.upper()}"
        if len(self.only_for) == 1:
            value = f"{target} == '{self.only_for[0]}' && {value} || ''"
        elif self.only_for:
            value = f"contains(fromJSON('{json.dumps(self.only_for)}'), {target}) && {value} || ''"
        return f"{self.name}: ${{{{ {value} }}}}"


class ApplyJob(NamedTuple):
    """A job of the apply workflow: one environment, or a matrix of those in a wave."""

    id: str
    previous: str  # the job that must succeed first. A matrix has no order, so jobs are chained with `needs`.
    targets: Sequence[Target]

    @property
    def is_wave(self) -> bool:
        return self.targets[0].has_waves

    @property
    def names(self) -> list[str]:
        return [target.name for target in self.targets]

    @property
    def secrets(self) -> list[Secret]:
        return _secrets(self.targets, lambda target: target.write_tokens)


def apply_jobs(targets: Sequence[Target]) -> Iterator[ApplyJob]:
    """Yields each project's jobs in their order. Projects do not wait for each other."""
    wave_counts = Counter[str]()  # by prefix, since two projects' folders may have the same name
    for _, of_project in groupby(targets, lambda target: target.directory):
        by_name = {target.environment.name: target for target in of_project}
        first, previous = next(iter(by_name.values())), _CHECK_JOB
        for names in first.settings.waves(by_name):
            wave_counts[first.prefix.lower()] += 1
            wave_id = f"wave-{first.prefix}{wave_counts[first.prefix.lower()]}"
            job_id = wave_id if first.has_waves else by_name[names[0]].own_job
            yield ApplyJob(job_id, previous, [by_name[name] for name in names])
            previous = job_id


def reading_secrets(targets: Iterable[Target]) -> list[Secret]:
    """Lists the secrets of the plan, drift and hotfix jobs."""
    return [
        Secret(name, [target.name] if target.has_waves else ())
        for target in targets
        for name in (target.read_token, *target.variable_secrets.values())
    ]


def preview_secrets(targets: Sequence[Target]) -> list[Secret]:
    return _secrets(targets, lambda _: [PREVIEW_TOKEN])


def _secrets(targets: Sequence[Target], tokens: Callable[[Target], Sequence[str]]) -> list[Secret]:
    """Lists the secrets of a job that writes. An environment gets only those that it uses."""
    users: dict[str, list[str]] = {}
    for target in targets:
        for name in (*tokens(target), *target.variable_secrets.values(), *target.config_secrets()):
            users.setdefault(name, []).append(target.name)
    return [Secret(name, names if len(names) < len(targets) else ()) for name, names in users.items()]
