"""Sensitive variables whose GitHub secret is not set. They get the value in kbc-iac.toml, often a stand-in."""

from collections import Counter
from dataclasses import replace

from kbc_iac.commands.project import Project
from kbc_iac.github.targets import Target
from kbc_iac.model.diagnostics import Diagnostic, error, warning
from kbc_iac.model.json_values import Json, leaves
from kbc_iac.model.plan import Change, Plan


class UnsetSecrets:
    def __init__(self, target: Target, project: Project) -> None:
        self._target = target
        self._project = project

    @property
    def variables(self) -> list[str]:
        """Only those that this environment uses."""
        environ = self._project.workspace.environ
        unset = [name for name, secret in self._target.variables.items() if not environ.get(secret)]
        return [name for name in unset if name in self._project.compiled[1].used_variables]

    def warnings(self) -> list[Diagnostic]:
        """No error, since the value in kbc-iac.toml may be the real one."""
        return [
            warning(
                "sensitive-not-set",
                self._cause(name),
                "add the secret to the repository; until then, apply stops if it would replace a value in Keboola",
            )
            for name in self.variables
        ]

    def with_warnings(self, plan: Plan) -> Plan:
        return replace(plan, diagnostics=(*self.warnings(), *plan.diagnostics))

    def overwrites(self, plan: Plan, hint: str) -> list[Diagnostic]:
        """An error for each such variable that would take the place of a value in Keboola."""
        errors = []
        for name in self.variables:
            value = plan.desired.sensitive[name]
            if addresses := [change.address for change in plan.changes if _overwrites_with(change, value)]:
                message = f"{self._cause(name)}, and Keboola has a different one in {', '.join(addresses)}"
                errors.append(error("sensitive-not-set", message, hint))
        return errors

    def _cause(self, name: str) -> str:
        secret = self._target.variables[name]
        return f"the secret {secret} is not set, so the variable {name} has its value from kbc-iac.toml"


def _overwrites_with(change: Change, value: Json) -> bool:
    """Whether the change removes something, and adds something that holds `value`."""
    before, wanted = change.intent.before, change.intent.wanted
    if before is None or wanted is None:
        return False
    old, new = (Counter(leaf for _, leaf in leaves(config.document())) for config in (before, wanted))
    return bool(old - new) and any(_holds(added, part) for added in new - old for _, part in leaves(value))


def _holds(whole: Json, part: Json) -> bool:
    return part in whole if part and isinstance(part, str) and isinstance(whole, str) else part == whole
