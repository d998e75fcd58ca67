"""Configurations that nobody has authorised in this environment, and what would start them."""

from collections.abc import Iterator

from kbc_iac.kinds.configuration.check.job_bodies import stored_bodies
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply, target_of
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.component_ids import FLOWS, SCHEDULER
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.findings import Finding, warning_at
from kbc_iac.model.json_values import JsonPath, dig


def check_authorisation(
    desired: DesiredConfigs, live: LiveConfigs
) -> Iterator[tuple[ConfigResource, Finding]]:
    waiting = {
        key: resource
        for key, resource in desired.resources.items()
        if resource.oauth and "not-authorised" not in resource.allow and not _is_authorised(key, live)
    }
    for resource in waiting.values():
        message = f"{resource.address} is not authorised in this environment, so its jobs will fail"
        yield (
            resource,
            warning_at("not-authorised", message, "once it exists, authorise it in Keboola's UI", ()),
        )
    if not (waiting and live.target.is_production):  # nothing starts by itself in a branch
        return
    project = ProjectAfterApply(desired, live)
    for resource in desired.resources.values():
        for started, path in _starts(resource.content):
            if failing := sorted(map(project.name, _run_by(started, project) & waiting.keys())):
                starter = f"the trigger of {resource.address}" if path else resource.address
                message = (
                    f"{starter} starts runs that will fail: nobody has authorised {', '.join(failing)} here"
                )
                hint = "leave the trigger out" if path else "give the schedule `enabled: false`"
                yield resource, warning_at("starts-unauthorised", message, f"{hint} until that is done", path)


def _is_authorised(key: ResourceKey, live: LiveConfigs) -> bool:
    bodies = stored_bodies(live.resources[key].content) if key in live.resources else ()
    return any(dig(body, "authorization", "oauth_api") for _, body in bodies)


def _starts(config: Config) -> Iterator[tuple[ResourceKey, JsonPath]]:
    """What it starts as a schedule, or by a trigger."""
    if config.triggers:
        yield config.key, ("triggers",)
    if config.key.component == SCHEDULER and dig(config.configuration, "schedule", "state") != "disabled":
        yield from ((link.target, ()) for link in links(config, {}) if link.part is None)


def _run_by(key: ResourceKey, project: ProjectAfterApply) -> set[ResourceKey]:
    """Itself, and what its enabled tasks run at any depth."""
    if key not in project.configs or project.configs[key].disabled:
        return set()
    flows = project.flows_under(key) if key.component in FLOWS else ()
    return {key, *filter(None, (target_of(job) for flow in flows for job in project.flow(flow).jobs))}
