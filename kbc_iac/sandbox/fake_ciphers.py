"""Imitates Keboola's encryption. Each encrypted value contains its own key, so it protects nothing."""

import base64
import hashlib
import json
import re
import secrets
from typing import Any

from kbc_iac.sandbox.errors import ApiError, SandboxError

Binding = dict[str, str]  # what may use a cipher, such as {"projectId": "1"}

BINDING_PARAMETERS = ("projectId", "componentId", "configId", "branchType")
_CIPHER_TYPES = {
    ("componentId",): "Component",
    ("projectId",): "ProjectWide",
    ("projectId", "componentId"): "Project",
    ("projectId", "componentId", "configId"): "Config",
    ("projectId", "branchType"): "ProjectWideBranchType",
    ("projectId", "componentId", "branchType"): "BranchType",
    BINDING_PARAMETERS: "BranchTypeConfig",
}
_PREFIX = re.compile(
    rf"KBC::(({'|'.join(_CIPHER_TYPES.values())})?Secure(KV|GKMS)?::|(Component|ComponentProject)?Encrypted==)"
)
_PLACEHOLDER = re.compile(r"\{\{\s*[\w.-]+\s*\}\}")
_KEY_BYTES = 12


def cipher_prefix(binding: Binding) -> str:
    """Returns the prefix for values encrypted for this scope, such as `KBC::ProjectSecure::`, or raises a 400."""
    cipher_type = _CIPHER_TYPES.get(tuple(name for name in BINDING_PARAMETERS if name in binding))
    if cipher_type is None or binding.get("branchType", "default") not in ("default", "dev"):
        raise ApiError(400, "Invalid combination of projectId, componentId, configId and branchType.")
    return f"KBC::{cipher_type}Secure::"


def encrypt(text: str, binding: Binding) -> str:
    if _PREFIX.match(text) or _PLACEHOLDER.fullmatch(text):
        return text
    key = secrets.token_bytes(_KEY_BYTES)
    scrambled = _scramble(json.dumps([text, binding]).encode(), key)
    return cipher_prefix(binding) + base64.b64encode(key + scrambled).decode()


def encrypt_secret_keys(value: Any, binding: Binding, key: str = "") -> Any:
    """Encrypts each scalar whose key starts with `#`. A list or object under such a key is not itself encrypted."""
    if isinstance(value, dict):
        return {name: encrypt_secret_keys(item, binding, name) for name, item in value.items()}
    if isinstance(value, list):
        return [encrypt_secret_keys(item, binding) for item in value]
    return encrypt(_php_text(value), binding) if key.startswith("#") else value


def decrypt(cipher: str) -> tuple[str, Binding]:
    try:
        _, _, encoded = cipher.split("::")
        data = base64.b64decode(encoded, validate=True)
        text, binding = json.loads(_scramble(data[_KEY_BYTES:], data[:_KEY_BYTES]))
    except (ValueError, TypeError):
        raise SandboxError("This value was not encrypted by a sandbox.") from None
    return text, binding


def _scramble(data: bytes, key: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(data, hashlib.shake_256(key).digest(len(data)), strict=True))


def _php_text(value: str | float | None) -> str:
    if value is None or isinstance(value, bool):
        return "1" if value else ""
    return value if isinstance(value, str) else str(value).removesuffix(".0")
