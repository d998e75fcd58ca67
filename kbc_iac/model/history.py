"""What one environment's journal says about the runs of one owner."""

from dataclasses import dataclass

from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.journal import Run
from kbc_iac.model.live import Target


@dataclass(frozen=True)
class History:
    environment: str
    target: Target | None = None  # None if the journal could not be read
    runs: tuple[Run, ...] = ()  # oldest first
    failure: tuple[Diagnostic, ...] = ()
