"""Finds sensitive variables whose GitHub secret is not set. Their fallback in the settings is often a dummy value."""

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
        """Warns of each sensitive variable with no GitHub secret. Not an error: its value in the file may be real."""
        risk = "until then, apply stops if it would replace a value in Keboola"
        hint = f"add the secret to the repository; {risk}"
        return [warning("sensitive-not-set", self._cause(name), hint) for name in self.variables]

    def plan_with_warnings(self, options: PlanOptions) -> Plan:
        plan = plan_project(self._project, options)
        return replace(plan, diagnostics=(*self.warnings(), *plan.diagnostics))

    def overwrite_errors(self, plan: Plan, hint: str) -> list[Diagnostic]:
        """Returns an error for each variable with no GitHub secret, if its fallback would replace a live value."""
        errors = []
        for name in self.variables:
            value = plan.desired.sensitive[name]
            if addresses := [change.address for change in plan.changes if _overwrites_with(change, value)]:
                message = f"{self._cause(name)}, and Keboola has a different one in {', '.join(addresses)}"
                errors.append(error("sensitive-not-set", message, hint))
        return errors

    def _cause(self, name: str) -> str:
        secret = self._target.variable_secrets[name]
        return f"the secret {secret} is not set, so the variable {name} has its value from the settings"


def _overwrites_with(change: Change, value: Json) -> bool:
    """Whether the change seems to replace an existing value in a configuration with the given value."""
    before, wanted = change.intent.before, change.intent.wanted
    if before is None or wanted is None:
        return False
    old, new = (Counter(leaf for _, leaf in leaves(config.document())) for config in (before, wanted))
    return bool(old - new) and any(_contains(added, part) for added in new - old for _, part in leaves(value))


def _contains(whole: Json, part: Json) -> bool:
    return part in whole if part and isinstance(part, str) and isinstance(whole, str) else part == whole
