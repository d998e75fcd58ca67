"""Warns of a subscription to an event that a conditional flow never has."""

from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.model.check_findings import Findings, warning_at
from kbc_iac.model.configuration import Config

_EVENT = "job-succeeded-with-warning"


def check_warning_subscriptions(config: Config, project: ProjectAfterApply) -> Findings:
    for index, notification in enumerate(config.notifications):
        if notification["event"] == _EVENT:
            message = f"a conditional flow never ends with a warning, so `{_EVENT}` is never sent"
            hint = "remove it, and put a `notify` task in the phase that handles the failure"
            yield warning_at("notification-never-sent", message, hint, ("notifications", index, "event"))
