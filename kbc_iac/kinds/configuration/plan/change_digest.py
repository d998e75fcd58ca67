"""The digest of one change. Saved plans and pull request comments keep it, so it must stay as it is."""

from kbc_iac.kinds.configuration.live import ConfigDecision
from kbc_iac.kinds.configuration.normal_form import fingerprint, indentation
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, digest
from kbc_iac.model.secrets import secret_name


def change_digest(decision: ConfigDecision, resource: ConfigResource | None) -> str:
    intent = decision.intent

    def side(config: Config | None) -> Json:
        return config and [
            fingerprint(config, intent.ignore),
            config.folder,
            config.triggers,
            config.notifications,
        ]

    unwritten = set(map(secret_name, intent.wanted.secrets.values())) if intent.wanted else set()
    content = digest(
        [
            decision.action,
            decision.key,
            side(intent.before),
            side(intent.wanted),
            sorted({(use.name, use.version) for use in intent.secrets if use.name in unwritten}),
            intent.registration == "required",
            # Where nothing is live yet, the file's own value is written, though it is ignored from then on.
            *([fingerprint(resource.content, ())] if resource and resource.ignore else ()),
        ]
    )
    # What a fingerprint leaves out comes after a `+`, so that every other change keeps its released digest.
    indents = [indentation(side, intent.ignore) if side else [] for side in (intent.before, intent.wanted)]
    if intent.lifts_protect or (intent.wanted and indents[0] != indents[1]):
        return f"{content}+{digest([intent.lifts_protect, indents])}"
    return content
