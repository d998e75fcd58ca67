"""Notes which version of each configuration the files now hold, where Keboola has no record that tells."""

from collections.abc import Mapping

from kbc_iac.engine.plan.keep_or_rotate_secrets import secret_entries, secret_uses
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.normal_form import OAUTH_POINTERS, fingerprint
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.pull_notes import PullNote, attachment_digest


def new_notes(
    taken: Mapping[ResourceKey, Config], desired: DesiredConfigs, live: LiveConfigs
) -> dict[ResourceKey, PullNote]:
    """`taken` is what the files now say, with the live ciphers in the places of their secrets."""
    notes = {}
    for key, with_ciphers in taken.items():
        found, resource = live.resources[key], desired.resources.get(key)
        if resource and not (found.baseline and found.baseline.content):
            config = found.content
            # Of a configuration that is new to the files, they take every subscription.
            subscriptions = (live.services.notifications or {}).get(key, ())
            taken_over = [item for item in subscriptions if item in resource.content.notifications]
            attachments = [*config.triggers, *config.notifications, *taken_over]
            notes[key] = PullNote(
                version=found.version.number,
                fingerprint=fingerprint(config, OAUTH_POINTERS),
                folder=config.folder,
                disabled=config.disabled,
                secrets=secret_entries(secret_uses(resource.content, desired), with_ciphers),
                attachments=tuple(sorted(set(map(attachment_digest, attachments)))),
            )
    return notes
