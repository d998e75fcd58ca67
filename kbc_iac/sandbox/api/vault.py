"""Endpoints for vault variables. A variable without a `branchId` attribute is visible in every branch."""

from kbc_iac.sandbox.api.routes import Call, route
from kbc_iac.sandbox.fake_ciphers import encrypt
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.timestamps_and_ids import ulid


@route("GET", "/variables")
def list_all(call: Call) -> list[Document]:
    query = call.query()
    matching = [
        variable
        for variable in (call.project.data / "vault").all()
        if query.given("key").items() <= variable.items()
        and query.object("attributes").values.items() <= variable["attributes"].items()
    ]
    return query.page(matching)


@route("GET", "/variables/scoped/branch/<branch_id>")
def list_for_branch(call: Call, branch_id: str) -> list[Document]:
    scope = str(call.project.branch(branch_id).id)
    variables = (call.project.data / "vault").all()
    return [variable for variable in variables if variable["attributes"].get("branchId", scope) == scope]


@route("POST", "/variables", 201)
def create(call: Call) -> Document:
    fields = call.body()
    attributes, flags, value = fields.object("attributes"), fields.texts("flags"), fields.text("value")
    call.require_role_for_branch(attributes.text("branchId"))
    variable: Document = {
        "hash": ulid().lower(),
        "key": fields.required("key"),
        "value": encrypt(value, {"projectId": str(call.project.id)}) if "encrypted" in flags else value,
        "flags": flags,
        "attributes": attributes.given(*attributes.values),
    }
    (call.project.data / "vault" / variable["hash"]).put(variable)
    return variable


@route("DELETE", "/variables/<variable_hash>", 204)
def delete(call: Call, variable_hash: str) -> None:
    node = call.project.data / "vault" / variable_hash
    variable = node.require(f'Variable "{variable_hash}"')
    call.require_role_for_branch(variable["attributes"].get("branchId", ""))
    node.delete()
