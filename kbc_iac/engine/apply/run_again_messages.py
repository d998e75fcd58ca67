"""What an apply or a rollback says when it has to be run again."""

from kbc_iac.model.diagnostics import KbcIacError, fatal


def how_to_retry(*, is_rollback: bool) -> str:
    return "run rollback again" if is_rollback else "plan again"


def changed_meanwhile(what: str, *, is_rollback: bool, edit: int | None = None) -> KbcIacError:
    """Builds the error that says somebody changed a resource in Keboola while an apply or rollback was running."""
    message = f"{what} while {'rollback' if is_rollback else 'apply'} ran"
    if edit is not None:
        message += f"; their edit is version {edit}"
    return fatal("changed-meanwhile", message, how_to_retry(is_rollback=is_rollback))
