"""Warns about configurations that lack an OAuth authorisation here, and the schedules and triggers that start them."""

from collections.abc import Iterator

from kbc_iac.kinds.configuration.check.missing_in_project import TargetEnvironment
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply, target_of
from kbc_iac.kinds.configuration.links import links
from kbc_iac.model.check_findings import Findings, warning_at
from kbc_iac.model.component_ids import FLOWS, SCHEDULER
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import JsonPath, dig


def check_authorisation(config: Config, environment: TargetEnvironment) -> Findings:
    if not (unauthorised := environment.unauthorised):
        return
    address = environment.name(config.key)
    if config.key in unauthorised:
        message = f"{address} is not authorised in this environment, so its jobs will fail"
        yield warning_at("not-authorised", message, "once it exists, authorise it in Keboola's UI", ())
    if not environment.live.target.is_production:  # nothing starts by itself in a branch
        return
    for started, path in _started_by(config):
        if failing := sorted(map(environment.name, _run_by(started, environment) & unauthorised)):
            starter = f"the trigger of {address}" if path else address
            message = f"{starter} starts runs that will fail: nobody has authorised {', '.join(failing)} here"
            hint = "leave the trigger out" if path else "give the schedule `enabled: false`"
            yield warning_at("starts-unauthorised", message, f"{hint} until that is done", path)


def _started_by(config: Config) -> Iterator[tuple[ResourceKey, JsonPath]]:
    """Yields the configurations that a schedule or trigger starts, each with the path for a warning about it."""
    if config.triggers:
        yield config.key, ("triggers",)
    if config.key.component == SCHEDULER and dig(config.configuration, "schedule", "state") != "disabled":
        yield from ((link.target, ()) for link in links(config, {}) if link.part is None)


def _run_by(key: ResourceKey, project: ProjectAfterApply) -> set[ResourceKey]:
    """Returns a configuration and, if it is a flow, every configuration that it runs, even through nested flows."""
    if key not in project.configs or project.configs[key].disabled:
        return set()
    flows = project.flows_under(key) if key.component in FLOWS else ()
    return {key, *filter(None, (target_of(job) for flow in flows for job in project.flow(flow).jobs))}
