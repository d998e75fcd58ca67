"""Finds sensitive variables whose GitHub secret is not set. Their fallback in kbc-iac.toml is often a dummy value."""

from collections import Counter
from dataclasses import replace

from kbc_iac.commands.make_plan import plan_project
from kbc_iac.commands.project import Project
from kbc_iac.github.targets import Target
from kbc_iac.model.diagnostics import Diagnostic, error, warning
from kbc_iac.model.json_values import Json, leaves
from kbc_iac.model.plan import Change, Plan, PlanOptions


class UnsetSecrets:
    def __init__(self, target: Target, project: Project) -> None:
        self._target = target
        self._project = project

    @property
    def variables(self) -> list[str]:
        """The names of the sensitive variables that this environment uses and whose secret is not set."""
        environ = self._project.workspace.environ
        unset = [name for name, secret in self._target.variable_secrets.items() if not environ.get(secret)]
        return [name for name in unset if name in self._project.compiled[1].used_variables]

    def warnings(self) -> list[Diagnostic]:
        """Returns a warning for each variable. It is not an error, because the value in kbc-iac.toml may be real."""
        hint = (
            "add the secret to the repository; until then, apply stops if it would replace a value in Keboola"
        )
        return [warning("sensitive-not-set", self._cause(name), hint) for name in self.variables]

    def plan_with_warnings(self) -> Plan:
        plan = plan_project(self._project, PlanOptions())
        return replace(plan, diagnostics=(*self.warnings(), *plan.diagnostics))

    def overwrite_errors(self, plan: Plan, hint: str) -> list[Diagnostic]:
        """Returns an error for each variable whose fallback value the plan would write over a value in Keboola."""
        errors = []
        for name in self.variables:
            value = plan.desired.sensitive[name]
            if addresses := [change.address for change in plan.changes if _overwrites_with(change, value)]:
                message = f"{self._cause(name)}, and Keboola has a different one in {', '.join(addresses)}"
                errors.append(error("sensitive-not-set", message, hint))
        return errors

    def _cause(self, name: str) -> str:
        secret = self._target.variable_secrets[name]
        return f"the secret {secret} is not set, so the variable {name} has its value from kbc-iac.toml"


def _overwrites_with(change: Change, value: Json) -> bool:
    """Whether the change removes some value from a configuration and also adds one that contains `value`."""
    before, wanted = change.intent.before, change.intent.wanted
    if before is None or wanted is None:
        return False
    old, new = (Counter(leaf for _, leaf in leaves(config.document())) for config in (before, wanted))
    return bool(old - new) and any(_contains(added, part) for added in new - old for _, part in leaves(value))


def _contains(whole: Json, part: Json) -> bool:
    return part in whole if part and isinstance(part, str) and isinstance(whole, str) else part == whole
