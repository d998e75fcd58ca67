import pytest


def test_the_hash_follows_the_key_and_the_attributes_but_not_the_value(storage):
    api = storage.api
    first = api("POST", "/variables", {"key": "k", "value": "1", "group": "Mine"}, status=201)
    scoped = api("POST", "/variables", {"key": "k", "value": "1", "attributes": {"branchId": 7}})
    assert (first["group"], scoped["attributes"]) == ("Mine", {"branchId": "7"})
    assert scoped["hash"] != first["hash"]
    api("DELETE", f"/variables/{first['hash']}", status=200)
    api("DELETE", f"/variables/{first['hash']}", status=404)
    assert api("POST", "/variables", {"key": "k", "value": "2"})["hash"] == first["hash"]


@pytest.mark.parametrize(
    "wrong", [{"key": "1st"}, {"key": "a.b"}, {"value": 5}, {"value": None}, {"flags": ["x"]}, {"group": ""}]
)
def test_a_bad_body_is_a_422(api, wrong):
    api("POST", "/variables", {"key": "k", "value": "v"} | wrong, status=422)
    assert api("GET", "/variables") == []


def test_the_listing_stops_at_100_without_saying_so(api):
    for number in range(101):
        api("POST", "/variables", {"key": f"k{number}", "value": ""})
    assert [len(api("GET", f"/variables?offset={offset}")) for offset in (0, 100)] == [100, 1]
    assert len(api("GET", "/variables/scoped/branch/default")) == 101
    for query in ("limit=101", "limit=0", "offset=-1"):
        api("GET", f"/variables?{query}", status=404)


def test_an_empty_attribute_selects_the_variables_without_it(api):
    main = api("GET", "dev-branches")[0]["id"]
    shared = api("POST", "/variables", {"key": "k", "value": "v"})
    api("POST", "/variables", {"key": "k", "value": "v", "attributes": {"branchId": main}})
    assert api("GET", f"/variables/scoped/branch/{main}?attributes[branchId]=") == [shared]


def test_a_cipher_comes_back_unchanged(storage):
    cipher = storage.api("POST", "/encrypt?projectId=1", {"#v": "hunter2"})["#v"]
    created = storage.api("POST", "/variables", {"key": "k", "value": cipher, "flags": ["encrypted"]})
    assert created["value"] == cipher
