"""Makes the plan for `destroy`."""

from dataclasses import replace

from kbc_iac.commands.make_plan import plan_in_session
from kbc_iac.engine.plan.destroy import DestroyOptions
from kbc_iac.keboola.session import Session
from kbc_iac.model.desired import Desired
from kbc_iac.model.plan import Plan


def plan_destroy(
    session: Session, files: Desired, *, allow_deletes: int | None, overwrite_drift: bool
) -> Plan:
    """Plans to remove all that the owner manages. Of the resource files, only `protect` counts."""
    protected = {key for key, resource in files.resources.items() if resource.protect}
    # Never strict, as a rollback is not: no file is left in which `allow` could accept a warning.
    options = DestroyOptions(
        allow_deletes=allow_deletes, overwrite_drift=overwrite_drift, strict=False, protected=protected
    )
    plan = plan_in_session(session, replace(files, resources={}, warnings=(), pulled={}), options)
    # That note is about a removed file. `destroy` lists what stays by itself.
    return replace(plan, diagnostics=tuple(found for found in plan.diagnostics if found.code != "data-stays"))
