"""Selects environments by name, glob or group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import chain

from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, did_you_mean, error, fatal


@dataclass(frozen=True)
class EnvironmentFilter:
    environments: Sequence[str]
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def select(self, patterns: Sequence[str]) -> list[str]:
        """Returns the environments that match names, globs or groups, in declared order. `!dev` leaves dev out."""
        named = [self._matching(pattern) for pattern in patterns if not pattern.startswith("!")]
        left_out = [self._matching(pattern[1:]) for pattern in patterns if pattern.startswith("!")]
        chosen = set(chain(*named) if named else self.environments).difference(*left_out)
        if not chosen:
            message = f"no environment is left of {', '.join(patterns)}"
            raise fatal("no-environment", message, "leave out fewer of them")
        return [name for name in self.environments if name in chosen]

    def _matching(self, pattern: str) -> Sequence[str]:
        """Returns the environments that match one pattern. Raises if none do, so that a typo deletes nothing."""
        if pattern in self.environments:
            return [pattern]
        if members := self.groups.get(pattern):
            return members
        if names := [name for name in self.environments if fnmatchcase(name, pattern)]:
            return names
        raise KbcIacError(unknown_environment(pattern, [*self.environments, *self.groups]))


def unknown_environment(name: str, known: Sequence[str]) -> Diagnostic:
    message = f'there is no environment "{name}"; there are: {", ".join(known)}'
    hint = did_you_mean(name, known, "choose one of them, or add it to kbc-iac.toml")
    return error("unknown-environment", message, hint)
