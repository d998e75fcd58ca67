"""Warns about a secret that a vault file has in plain text."""

from collections.abc import Iterator
from typing import Any

from kbc_iac.compare.mask_secrets import sensitive_scalars
from kbc_iac.model.check_findings import Finding, warning_at
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.secret_lookalikes import is_named_as_secret, secret_inside
from kbc_iac.model.storage_ids import VAULT

_HINT = "write ${secret.NAME} as its value; if it is no secret, write `allow: [unencrypted-secret]`"


def findings(desired: Desired[Any]) -> Iterator[tuple[Resource, Finding]]:
    sensitive = sensitive_scalars(desired.sensitive)
    for resource in desired.of_kind(VAULT).resources.values():
        name, value = resource.content.name, resource.content.value
        is_plain = value and not resource.content.is_secret and value not in sensitive
        if is_plain and (is_named_as_secret(name, value) or secret_inside(f"{name}: {value}", sensitive)):
            message = f"`{name}` looks like a secret, and the vault would store it in clear"
            yield resource, warning_at("unencrypted-secret", message, _HINT, ())
