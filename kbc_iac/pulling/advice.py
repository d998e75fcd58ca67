"""What a pull accepts on the user's behalf, and what it tells them to look at."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from kbc_iac.kinds.configuration.check import all_findings
from kbc_iac.kinds.configuration.check.sensitive_ids import check_sensitive_ids
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS
from kbc_iac.model.desired import file_address
from kbc_iac.model.diagnostics import Diagnostic, Place, warning
from kbc_iac.model.findings import to_diagnostics
from kbc_iac.model.json_values import pointer_text
from kbc_iac.model.triggers_and_notifications import channel_of
from kbc_iac.pulling.directory import Directory
from kbc_iac.pulling.edits import Edit
from kbc_iac.pulling.merging import is_enabled_schedule, switched_on


def to_allow(before: Directory, after: Directory, live: LiveConfigs) -> dict[str, list[str]]:
    """For each file, the findings that came with the pull, and so are Keboola's own."""
    now = _codes(after, live)
    then = _codes(before, live) if now.keys() & before.sources.resources.keys() else {}
    added = {address: sorted(codes - then.get(address, set())) for address, codes in now.items()}
    return {address: codes for address, codes in added.items() if codes}


def advice(
    before: Directory, after: Directory, live: LiveConfigs, edits: Mapping[str, Edit]
) -> Iterator[Diagnostic]:
    for edit in edits.values():
        for pointer in edit.withheld:
            message = (
                f"{edit.address} holds a secret at {pointer_text(pointer)}, where no secret can be named"
            )
            hint = 'it is written as "" and ignored; set it by hand in each other environment'
            yield warning("secret-withheld", message, hint, Place(edit.file))
    if edits and after.desired.sensitive:  # it is allowed like the others, but must not go unseen
        found = (*after.desired.warnings, *to_diagnostics(check_sensitive_ids(after.desired)))
        yield from (one for one in found if one.code == "sensitive-id")
    for key, resource in after.desired.resources.items():
        if file_address(resource.address) not in edits:
            continue
        old = before.desired.resources.get(key)
        is_new = set(resource.content.webhooks).difference(old.content.webhooks if old else ())
        if is_new and _is_in_file(resource, after):
            message = f"{resource.address} holds a webhook URL, and whoever knows one can post to it"
            hint = "move it to a variable that `sensitive` lists, and supply that as KBC_VAR_NAME"
            yield warning("webhook-in-file", message, hint, Place(edits[file_address(resource.address)].file))
        if (
            not old
            and after.environment.schedules == "off"
            and is_enabled_schedule(live.resources[key].content)
        ):
            yield switched_on(resource, after.environment_name)


def not_checked(live: LiveConfigs) -> Iterator[Diagnostic]:
    for name in TRIGGERS_AND_NOTIFICATIONS:
        if cause := live.services.unread.get(name):
            yield warning(f"{name}-not-checked", f"{name} were not checked, and so not pulled: {cause}")


def new_subscriptions(before: Directory, after: Directory) -> Iterator[str]:
    for key, resource in after.desired.resources.items():
        old = before.desired.resources.get(key)
        for one in resource.content.notifications:
            if not old or one not in old.content.notifications:
                to = "a webhook" if channel_of(one["to"]) == "webhook" else one["to"]
                yield f"{resource.address}: {one['event']} to {to}"


def _codes(directory: Directory, live: LiveConfigs) -> dict[str, set[str]]:
    codes = defaultdict(set)
    for resource, found in all_findings(directory.desired, live):
        if found.severity != "note" and found.code not in resource.allow:
            codes[directory.definer(resource)].add(found.code)
    for warned in directory.desired.warnings:
        for address in directory.users.get(warned.file or "", ()):
            codes[address].add(warned.code)
    return codes


def _is_in_file(resource: ConfigResource, directory: Directory) -> bool:
    text = directory.sources.resources[resource.address].text
    return any(url in text for url in resource.content.webhooks)
