"""Whoever knows a webhook's URL can post to it, and Keboola stores it in clear."""

from kbc_iac.model.component_ids import FLOWS
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import dig, objects_in


def channel_of(address: str) -> str:
    return "webhook" if address.lower().startswith(("http://", "https://")) else "email"


def webhooks(config: Config) -> set[str]:
    """Those of its notifications, and of its tasks if it is a flow."""
    tasks = objects_in(config.configuration.get("tasks")) if config.key.component in FLOWS else ()
    recipients = (one for _, task in tasks for _, one in objects_in(dig(task, "task", "recipients")))
    addresses = [str(one.get("address")) for one in recipients] + [one["to"] for one in config.notifications]
    return {address for address in addresses if channel_of(address) == "webhook"}
