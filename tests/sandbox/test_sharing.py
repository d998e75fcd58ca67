import pytest

from tests.sandbox.storage_api import EVERYTHING, ORDERS, RAW, TABLE, typed, values

BUCKET = f"buckets/{RAW}"
LINK = "buckets/in.c-linked"
LINKED_ORDERS = "in.c-linked.orders"


def test_each_share_replaces_the_audience(storage):
    storage.project(2)
    storage.project(30)
    calls = [
        ("share-to-projects", {"targetProjectIds": [2]}),
        ("share-to-projects", {"targetProjectIds": ["30"]}),
        ("share-organization", None),
        ("share-organization-project", None),
    ]
    results = [storage("POST", f"{BUCKET}/{path}", body) for path, body in calls]
    assert [(bucket["sharing"], bucket["sharingParameters"]) for bucket in results] == [
        ("specific-projects", {"projects": [{"id": 2, "name": "Project 2"}]}),
        ("specific-projects", {"projects": [{"id": 30, "name": "Project 30"}]}),
        ("organization", []),
        ("organization-project", []),
    ]
    storage("DELETE", f"{BUCKET}/share")
    assert storage("GET", BUCKET)["sharing"] is None


def test_nothing_is_shared_outside_the_organization(storage):
    stranger = storage.project(2, organization=7)
    assert stranger("GET", "tokens/verify")["organization"] == {"id": "7"}
    refused = storage.api("POST", f"{BUCKET}/share-to-projects", {"targetProjectIds": [2]}, status=422)
    assert refused["code"] == "storage.buckets.targetProjectIdsAreNotPartOfOrganization"
    code = storage.refusal("POST", f"{BUCKET}/share-to-users", {"targetUsers": ["admin@2.example"]})
    assert code == "storage.buckets.targetAdminsAreNotPartOfOrganization"
    storage("POST", f"{BUCKET}/share-organization-project")
    assert stranger("GET", "shared-buckets") == []
    assert stranger.refusal("POST", "buckets", stranger.link_body()) == "accessDenied"


@pytest.mark.parametrize(
    ("rights", "is_member", "code"),
    [
        ({"role": "admin"}, True, None),
        ({"role": "share", "is_organization_member": False}, False, None),
        ({"role": "admin", "is_organization_member": False}, False, "accessDenied"),
        ({"role": "guest"}, False, "accessDenied"),
        ({"role": None}, None, "accessDenied"),
    ],
)
def test_who_can_share(storage, rights, is_member, code):
    user = storage.using(**rights)
    assert user("GET", "tokens/verify").get("admin", {}).get("isOrganizationMember") is is_member
    assert user.refusal("POST", f"{BUCKET}/share-organization") == code
    assert user.refusal("DELETE", f"{BUCKET}/share") == code


@pytest.mark.parametrize(
    ("share", "body", "rights", "can_link"),
    [
        ("share-organization-project", None, {"role": None}, True),
        ("share-organization", None, {"role": None}, False),
        ("share-organization", None, {"is_organization_member": False}, False),
        ("share-organization", None, {}, True),
        ("share-to-projects", {"targetProjectIds": [2]}, {"role": "guest"}, True),
        ("share-to-projects", {"targetProjectIds": [1]}, {}, False),
        ("share-to-users", {"targetUsers": ["admin@2.example"]}, {"description": "admin@2.example"}, True),
        ("share-to-users", {"targetUsers": ["admin@2.example"]}, {}, False),
    ],
)
def test_who_can_link(storage, share, body, rights, can_link):
    user = storage.project(2).using(project_id=2, **rights)
    storage("POST", f"{BUCKET}/{share}", body)
    assert user.ids("shared-buckets") == [RAW] * can_link
    assert user.refusal("POST", "buckets", user.link_body()) == (None if can_link else "accessDenied")


def test_a_link_shows_what_its_source_gains_later(storage):
    other = storage.linked_from(2)
    storage.tag(BUCKET, "owner", "them", "kbc-iac")
    storage.table(typed("id", "INT"), key=["id"])
    storage.alias("narrow", aliasColumns=["id"])
    storage.sandbox.load_rows(ORDERS, [{"id": 1}])

    [link] = other("GET", "buckets?include=metadata")
    assert (link["isReadOnly"], link["isLinkedBucket"], link["sourceBucket"]["id"]) == (True, True, RAW)
    assert values(link["metadata"], "kbc-iac") == {"owner": "them"}
    [table] = other("GET", EVERYTHING)
    assert (table["id"], table["isAlias"], table["primaryKey"]) == (LINKED_ORDERS, True, ["id"])
    assert (table["sourceTable"]["id"], table["sourceTable"]["project"]["id"]) == (ORDERS, 1)
    assert storage.sandbox.rows(LINKED_ORDERS, project_id=2) == [{"id": 1}]
    [linked_by] = storage("GET", "buckets?include=linkedBuckets")[0]["linkedBy"]
    assert (linked_by["id"], linked_by["project"]) == ("in.c-linked", {"id": 2, "name": "Project 2"})


def test_a_link_is_read_only_and_made_once(storage):
    storage.table()
    other = storage.linked_from(2)
    assert other.refusal("DELETE", f"tables/{LINKED_ORDERS}") == "accessDenied"
    assert other.refusal("POST", f"{LINK}/tables-definition", {"name": "t"}) == "accessDenied"
    assert other.refusal("POST", f"{LINK}/share-organization") == "storage.buckets.validation"
    assert other.refusal("POST", "buckets", other.link_body()) == "storage.buckets.alreadyExists"
    assert other.refusal("POST", "buckets", other.link_body("in.c-again")) == "storage.buckets.alreadyLinked"


def test_a_link_holds_on_to_its_source_until_it_is_deleted(storage):
    storage.table()
    other = storage.linked_from(2)
    assert storage.refusal("DELETE", f"{BUCKET}/share") == "storage.buckets.alreadyLinked"
    assert storage.refusal("DELETE", f"{BUCKET}?force=true") == "storage.buckets.alreadyLinked"
    assert storage.refusal("DELETE", TABLE) == "tables.cannotDeletedTableWithAliases"
    assert storage.refusal("DELETE", f"{TABLE}/columns/id") == "storage.tables.cannotDeleteReferencedColumn"
    other("DELETE", LINK)
    assert (storage.ids("tables"), storage("GET", BUCKET)["linkedBy"]) == ([ORDERS], [])
    assert storage("DELETE", f"{BUCKET}/share")["sharing"] is None


def test_force_reaches_the_aliases_of_another_project(storage):
    storage.table()
    other = storage.linked_from(2).with_bucket("out.c-own")
    alias = other.alias(source=LINKED_ORDERS, bucket="out.c-own")
    assert other.refusal("DELETE", LINK) == "tables.cannotDeletedTableWithAliases"
    storage("DELETE", f"{TABLE}/columns/status?force=true")
    assert other("GET", alias)["columns"] == ["id"]
    storage("DELETE", f"{TABLE}?force=true")
    assert other.ids("tables") == []


def test_the_source_can_delete_a_link_in_the_other_project(storage):
    other = storage.linked_from(2)
    assert storage.refusal("DELETE", f"{BUCKET}/links/3") == "storage.buckets.validation"
    storage("DELETE", f"{BUCKET}/links/2")
    assert (other.ids("buckets"), storage("GET", BUCKET)["linkedBy"]) == ([], [])


def test_a_project_can_link_its_own_bucket(storage):
    storage.table()
    storage("POST", f"{BUCKET}/share-organization")
    storage.api("POST", "buckets", storage.link_body(), status=201)
    assert storage.ids("tables") == [ORDERS, LINKED_ORDERS]
