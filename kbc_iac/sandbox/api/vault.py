"""The vault's variables. One without a `branchId` attribute is seen by every branch."""

from kbc_iac.sandbox import fake_ciphers as cipher
from kbc_iac.sandbox.api.routes import Call, Routes
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.timestamps_and_ids import ulid

routes = Routes()


@routes.add("GET", "/variables")
def listing(call: Call) -> list[Document]:
    query = call.query()
    matching = [
        each
        for each in (call.project.data / "vault").all()
        if query.given("key").items() <= each.items()
        and query.object("attributes").values.items() <= each["attributes"].items()
    ]
    return query.page(matching)


@routes.add("GET", "/variables/scoped/branch/<branch_id>")
def scoped(call: Call, branch_id: str) -> list[Document]:
    scope = str(call.project.branch(branch_id).id)
    variables = (call.project.data / "vault").all()
    return [each for each in variables if each["attributes"].get("branchId", scope) == scope]


@routes.add("POST", "/variables", 201)
def create(call: Call) -> Document:
    fields = call.body()
    attributes, flags, value = fields.object("attributes"), fields.texts("flags"), fields.text("value")
    call.require_user_of_branch(attributes.text("branchId"))
    variable: Document = {
        "hash": ulid().lower(),
        "key": fields.required("key"),
        "value": cipher.encrypt(value, {"projectId": str(call.project.id)})
        if "encrypted" in flags
        else value,
        "flags": flags,
        "attributes": attributes.given(*attributes.values),
    }
    (call.project.data / "vault" / variable["hash"]).put(variable)
    return variable


@routes.add("DELETE", "/variables/<variable_hash>", 204)
def delete(call: Call, variable_hash: str) -> None:
    node = call.project.data / "vault" / variable_hash
    call.require_user_of_branch(node.require(f'Variable "{variable_hash}"')["attributes"].get("branchId", ""))
    node.delete()
