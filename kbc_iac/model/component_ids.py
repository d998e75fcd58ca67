"""The ids of the Keboola components that get special treatment."""

import re

from kbc_iac.model.content import ResourceKey

FLOW = "keboola.flow"
LEGACY_FLOW = "keboola.orchestrator"
FLOWS = frozenset({FLOW, LEGACY_FLOW})
SCHEDULER = "keboola.scheduler"
SHARED_CODE = "keboola.shared-code"
VARIABLES = "keboola.variables"

# These cannot be kept in files: a copy of the configuration alone would not work.
NEVER_COPIED = {
    "keboola.sandboxes": "a personal workspace",
    "keboola.mcp-server-tool": "a marker that another tool keeps",
    "keboola.data-apps": "a data app, half of which lives in another service",
    "keboola.app-data-gateway": "tied to a workspace made for it",
    "transformation": "a retired kind of transformation",
    "orchestrator": "a retired kind of orchestration",
}
# These come and go as people work, so they are not even listed as unmanaged.
PERSONAL = frozenset({"keboola.sandboxes", "keboola.mcp-server-tool"})

_JOURNAL_STORE_PREFIX = "kbc-iac-"


def journal_store_key(branch_id: str) -> ResourceKey:
    """Returns the key of the configuration in which kbc-iac stores a branch's lease and its journal of applies."""
    return ResourceKey(VARIABLES, f"{_JOURNAL_STORE_PREFIX}{branch_id}")  # a component that never runs


def is_journal_store(key: ResourceKey) -> bool:
    return key.component == VARIABLES and key.id.startswith(_JOURNAL_STORE_PREFIX)


def other_form(flow: ResourceKey) -> ResourceKey:
    """Returns the conditional flow of a legacy flow's id, or the other way round. A migration keeps the id."""
    return ResourceKey(FLOW if flow.component == LEGACY_FLOW else LEGACY_FLOW, flow.id)


def is_python(component: str) -> bool:
    """Whether the component runs Python, as keboola.python-transformation-v2 does."""
    return "python" in component.lower().rpartition(".")[2].split("-")


def bucket_name(key: ResourceKey) -> str:
    """Returns the name of the bucket that a configuration writes to by default, without the `in.` prefix."""
    return f"c-{re.sub('[^a-zA-Z0-9-]', '-', key.component)}-{key.id}"


def default_bucket(key: ResourceKey) -> str:
    return f"in.{bucket_name(key)}"
