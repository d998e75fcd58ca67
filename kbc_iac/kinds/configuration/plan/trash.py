"""Plans a restore instead of a create for a configuration in the trash, which brings back its state and history."""

from dataclasses import replace

from kbc_iac.engine.plan.kind_rules import Rules
from kbc_iac.kinds.configuration.live import ConfigDecision, LiveConfigs
from kbc_iac.kinds.configuration.record_fields import ConfigEntry
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey


def restore_from_trash(create: ConfigDecision, rules: Rules[Config], live: LiveConfigs) -> ConfigDecision:
    """Plans a restore from the trash in place of a create. If someone else deleted it, this needs --overwrite-drift."""
    intent = create.intent
    trashed = live.trash[create.key]
    if deletion := our_deletion(create.key, live):
        content = replace(trashed.content, folder=deletion.folder)
        trashed = replace(trashed, content=content, record=deletion.record)
    if create.action is None or intent.wanted is None:  # someone else deleted it, so it stays deleted
        return replace(create, intent=replace(intent, existing=trashed))
    wanted = rules.with_live_values(intent.wanted, trashed, trashed.content, intent.ignore).as_live
    return replace(create, action="restore", intent=replace(intent, existing=trashed, wanted=wanted))


def our_deletion(key: ResourceKey, live: LiveConfigs) -> ConfigEntry | None:
    """Returns the journal entry of the apply that deleted a configuration, or None if someone else deleted it."""
    deletions = [entry for entry in live.entries_for(key) if entry.action == "delete"]
    # A delete adds one version. With more, the configuration was restored, and someone else deleted it again.
    is_ours = deletions and live.trash[key].version.number - (deletions[-1].version or 0) in (0, 1)
    return deletions[-1] if is_ours else None
