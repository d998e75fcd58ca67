"""The result of an apply, and of each change in it."""

from dataclasses import dataclass
from typing import Literal

from kbc_iac.model.journal import Action


@dataclass(frozen=True)
class Result:
    address: str
    action: Action
    status: Literal["done", "failed", "skipped"]
    reason: str = ""
    code: str = ""  # of the error, if it failed
    note: str = ""  # what the user should keep, such as the id of a snapshot


@dataclass(frozen=True)
class Outcome:
    results: tuple[Result, ...] = ()  # one for each change, in the plan's order

    @property
    def succeeded(self) -> bool:
        return all(result.status == "done" for result in self.results)
