"""Components that the stack does not have. Apply would write the other files, and then fail on these."""

from collections.abc import Iterator
from dataclasses import replace

from kbc_iac.kinds.configuration.live import NewComponents
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.diagnostics import Diagnostic, did_you_mean, note
from kbc_iac.model.findings import Finding, error_at, to_diagnostics


def check_components(desired: DesiredConfigs, new: NewComponents) -> Iterator[Diagnostic]:
    yield from to_diagnostics(_unknown(desired, new))
    for component, cause in new.unread.items():
        yield note("components-not-checked", f"the component {component} was not checked: {cause}")


def _unknown(desired: DesiredConfigs, new: NewComponents) -> Iterator[tuple[ConfigResource, Finding]]:
    for key, resource in desired.resources.items():
        is_not_found, is_unlisted = (
            key.component in new.missing,
            new.catalog and key.component not in new.catalog,
        )
        if is_not_found or (is_unlisted and key.component in new.unread):
            hint = did_you_mean(
                key.component, new.catalog, "copy its id from the address of its page in the UI"
            )
            message = f"this stack has no component {key.component}"
            found = error_at("unknown-component", message, hint, ("component",))
            yield resource, found if is_not_found and is_unlisted else replace(found, severity="warning")
