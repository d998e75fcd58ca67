"""Computes the digest of one change. Saved plans and pull request comments store it, so it must never change."""

from kbc_iac.kinds.configuration.live import ConfigDecision
from kbc_iac.kinds.configuration.normal_form import fingerprint, indentation
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, digest
from kbc_iac.model.secrets import secret_name


def change_digest(decision: ConfigDecision, resource: ConfigResource | None) -> str:
    intent = decision.intent
    sides = (intent.before, intent.wanted)

    def summary(config: Config | None) -> Json:
        if config is None:
            return None
        return [fingerprint(config, intent.ignore), config.folder, config.triggers, config.notifications]

    to_encrypt = set(map(secret_name, intent.wanted.secrets.values())) if intent.wanted else set()
    parts: list[Json] = [
        decision.action,
        decision.key,
        *map(summary, sides),
        sorted({(use.name, use.version) for use in intent.secrets if use.name in to_encrypt}),
        intent.registration == "required",
    ]
    if intent.replaces:
        parts += [intent.replaces.content.key, summary(intent.replaces.content)]
    if resource and resource.ignore:  # an ignored path with no live value yet gets the file's value
        parts.append(fingerprint(resource.content, ()))
    content = digest(parts)
    # Indentation and `protect` go after a `+`, so that other changes keep the digest that earlier releases gave.
    indents = [indentation(config, intent.ignore) if config else [] for config in sides]
    if intent.lifts_protect or (intent.wanted and indents[0] != indents[1]):
        return f"{content}+{digest([intent.lifts_protect, indents])}"
    return content
