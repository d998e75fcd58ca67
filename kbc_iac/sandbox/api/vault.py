"""Endpoints for vault variables. A variable without a `branchId` attribute is visible in every branch."""

import hashlib
import json
import re

from kbc_iac.sandbox.api.routes import Call, route
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.fake_ciphers import encrypt
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document

_KEY = re.compile(r"[a-zA-Z][a-zA-Z0-9_-]*")
_FLAGS = {"encrypted", "oauthCredentialsId"}
_MAX_LIMIT = 100
_MAX_GROUP_LENGTH = 255


@route("GET", "/variables")
def list_all(call: Call) -> list[Document]:
    query = Fields(call.query_values, status=404)
    if not 1 <= query.number("limit", _MAX_LIMIT) <= _MAX_LIMIT:
        raise query.invalid(f'"limit" must be between 1 and {_MAX_LIMIT}.')
    return [_show(call, variable) for variable in query.page(_matching(call, query))]


@route("GET", "/variables/scoped/branch/<branch_id>")
def list_for_branch(call: Call, branch_id: str) -> list[Document]:
    scopes = {None, str(call.project.branch(branch_id).id)}
    if call.quirks.branch_sees_production_variables:
        scopes.add(str(call.project.default_branch_id))
    variables = _matching(call, Fields(call.query_values, status=404))
    return [
        _show(call, variable) for variable in variables if variable["attributes"].get("branchId") in scopes
    ]


@route("POST", "/variables", 201)
def create(call: Call) -> Document:
    fields = Fields(call.body_values, status=422)
    call.require_role_for_branch(fields.object("attributes").text("branchId"))
    variable = _read_variable(fields)
    if "encrypted" in variable["flags"] and call.quirks.encrypted_flag_encrypts:
        variable["value"] = encrypt(variable["value"], {"projectId": str(call.project.id)})
    vault = call.project.data / "vault"
    # Found by key and not by hash, because earlier releases gave each variable a random hash.
    for old in vault.all(containing=f'"key":"{variable["key"]}"'):
        if (old["key"], old["attributes"]) == (variable["key"], variable["attributes"]):
            if not call.quirks.vault_create_overwrites:
                raise ApiError(400, f'Variable "{variable["key"]}" already exists.')
            (vault / old["hash"]).delete()
    (vault / variable["hash"]).put(variable)
    return _show(call, variable)


@route("DELETE", "/variables/<variable_hash>")
def delete(call: Call, variable_hash: str) -> list[Document]:
    node = call.project.data / "vault" / variable_hash
    variable = node.require(f'Variable "{variable_hash}"')
    call.require_role_for_branch(variable["attributes"].get("branchId", ""))
    node.delete()
    return []


def drop_branch_variables(call: Call, branch_id: int) -> None:
    for variable in (call.project.data / "vault").all():
        if variable["attributes"].get("branchId") == str(branch_id):
            (call.project.data / "vault" / variable["hash"]).delete()


def _matching(call: Call, query: Fields) -> list[Document]:
    """Returns the variables that the query selects. An empty attribute selects those that lack it."""
    key, attributes = query.text("key"), query.object("attributes")
    wanted = {name: attributes.text(name) for name in attributes.values}
    variables = (call.project.data / "vault").all()
    return [
        variable
        for variable in (variables if call.quirks.vault_lists_oldest_first else reversed(variables))
        if key in ("", variable["key"])
        and all(variable["attributes"].get(name, "") == value for name, value in wanted.items())
    ]


def _read_variable(fields: Fields) -> Document:
    key, flags, sent_attributes = fields.required("key"), fields.texts("flags"), fields.object("attributes")
    if not _KEY.fullmatch(key):
        raise fields.invalid('"key" must start with a letter, and hold only letters, digits, "_" and "-".')
    if not isinstance(fields.values.get("value"), str):
        raise fields.invalid('"value" must be text.')
    if not set(flags) <= _FLAGS:
        raise fields.invalid(f'"flags" accepts only {" and ".join(sorted(_FLAGS))}.')
    if "group" in fields and not 1 <= len(fields.text("group")) <= _MAX_GROUP_LENGTH:
        raise fields.invalid(f'"group" must have 1 to {_MAX_GROUP_LENGTH} characters.')
    attributes = sent_attributes.given(*sent_attributes.values)
    return {
        "hash": hashlib.sha256(json.dumps([key, attributes], sort_keys=True).encode()).hexdigest(),
        "key": key,
        "value": fields.text("value"),
        "flags": flags,
        "attributes": attributes,
        **fields.given("group"),
    }


def _show(call: Call, variable: Document) -> Document:
    as_list = not variable["attributes"] and call.quirks.empty_attributes_are_list
    return variable | {"attributes": []} if as_list else variable
