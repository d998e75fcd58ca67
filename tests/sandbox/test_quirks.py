"""Each switch is observed through the API, alone, in both positions."""

import json
from dataclasses import asdict, replace

import pytest

from kbc_iac.sandbox import TOKEN, Quirks
from tests.sandbox.legacy_flows import FLOW, LEGACY, add_legacy, add_schedule, configs, runs
from tests.sandbox.test_storage_quirks import OBSERVERS as STORAGE_OBSERVERS

OBSERVERS = {}


def observes(function):
    OBSERVERS[function.__name__] = function


def reordered(api):
    config = api.create(rows=["a", "b"])
    api("PUT", config, {"rowsSortOrder": ["b", "a"]})
    return config


def taken_over(api):
    config = api.create(state={"at": 1})
    api.tag(config)
    api("DELETE", config)
    return api.create()


def read_back(api, body):
    return api("GET", api.create(configuration=body))["configuration"]


def accepts(api, method, path, body):
    return api.http.request(method, f"/v2/storage/{path}", json=body).is_success


@observes
def listing_has_rows_sort_order(api):
    reordered(api)
    return api.listed("include=rows")[0].get("rowsSortOrder") == ["b", "a"]


@observes
def listing_rows_follow_order(api):
    assert api("GET", reordered(api))["rows"][0]["id"] == "b"
    return api.listed("include=rows")[0]["rows"][0]["id"] == "b"


@observes
def listing_oldest_first(api):
    api.create("old")
    api.create("new")
    return api.listed()[0]["id"] == "old"


@observes
def takeover_keeps_metadata(api):
    return api("GET", f"{taken_over(api)}/metadata") != []


@observes
def takeover_keeps_state(api):
    return api("GET", taken_over(api))["state"] == {"at": 1}


@observes
def reused_row_inherits_state(api):
    config = api.create()
    api("POST", f"{config}/rows", {"rowId": "r", "state": {"at": 1}})
    api("DELETE", f"{config}/rows/r")
    return api("POST", f"{config}/rows", {"rowId": "r"})["state"] == {"at": 1}


@observes
def empty_sort_order_resets(api):
    config = reordered(api)
    return accepts(api, "PUT", config, {"rowsSortOrder": []}) and api("GET", config)["rows"][0]["id"] == "a"


@observes
def change_description_makes_version(api):
    return api("PUT", api.create(), {"changeDescription": "Only words"})["version"] == 2


@observes
def key_order_kept(api):
    return list(read_back(api, {"in": [{"b": 1, "a": 2}]})["in"][0]) == ["b", "a"]


@observes
def whole_floats_become_integers(api):
    return json.dumps(read_back(api, {"a": [1.0, 1.5]})) == '{"a": [1, 1.5]}'


@observes
def empty_body_is_list(api):
    return read_back(api, {}) == []


@observes
def native_body_loses_empty_objects(api):
    return read_back(api, {"a": {}, "b": {"0": "x"}}) == {"a": [], "b": ["x"]}


@observes
def search_lists_configs_without_metadata(api):
    api.create()
    return api("GET", "branch/default/search/component-configurations") != []


@observes
def empty_metadata_value_allowed(api):
    return accepts(api, "POST", f"{api.create()}/metadata", {"metadata": [{"key": "k", "value": ""}]})


@observes
def copy_has_metadata(api):
    config = api.create()
    api.tag(config)
    copy = api("POST", f"{config}/versions/1/create", {"name": "Copy"})
    return api("GET", f"components/acme.ex-db/configs/{copy['id']}/metadata") != []


@observes
def folder_is_field(api):
    return "folder" in api("GET", api.create())


@observes
def disabled_schedule_stays_listed(api):
    api.schedule(state="disabled")
    api("POST", "/schedules", {"configurationId": "s"})
    return api("GET", "/schedules") != []


@observes
def schedule_refresh_keeps_id(api):
    api.schedule()
    return len({api("POST", "/schedules", {"configurationId": "s"})["id"] for _ in range(2)}) == 1


@observes
def conversion_copies_folder(api):
    api.tag(add_legacy(api), "KBC.configuration.folderName", "Sales")
    api.sandbox.convert_flows()
    return [entry["value"] for entry in api("GET", f"{configs(FLOW)}/f/metadata")] == ["Sales"]


@observes
def conversion_repoints_disabled_legacy_flows(api):
    add_legacy(api)
    parent = api.create("parent", component=LEGACY, configuration=runs("f"), isDisabled=True)
    api.sandbox.convert_flows("f")
    return api("GET", parent)["configuration"]["tasks"][0]["task"]["componentId"] == FLOW


@observes
def cloned_schedule_keeps_name(api):
    add_legacy(api)
    add_schedule(api)
    api.sandbox.convert_flows()
    old, clone = api("GET", configs("keboola.scheduler"))
    return old["name"] == clone["name"]


@observes
def verify_repeats_token(api):
    return TOKEN in json.dumps(api("GET", "tokens/verify"))


@observes
def owner_id_is_string(api):
    return api("GET", "tokens/verify")["owner"]["id"] == "1"


@pytest.mark.parametrize("value", [True, False])
@pytest.mark.parametrize("name", [name for name in asdict(Quirks()) if name not in STORAGE_OBSERVERS])
def test_a_switch_does_what_it_says(connect, name, value):
    assert OBSERVERS[name](connect(quirks=replace(Quirks(), **{name: value}))) is value


def test_the_opposite_shares_no_position_with_the_default():
    assert not asdict(Quirks.opposite()).items() & asdict(Quirks()).items()


def test_the_folder_field_follows_the_metadata_key_and_makes_no_version(connect):
    api = connect(quirks=Quirks(folder_is_field=True))
    config = api.create()
    [entry] = api.tag(config, "KBC.configuration.folderName", "Sales")
    assert api.listed()[0]["folder"] == "Sales"
    api("DELETE", f"{config}/metadata/{entry['id']}")
    assert api("GET", config)["folder"] is None
    moved = api("PUT", config, {"folder": " Finance "})
    assert (moved["folder"], moved["version"]) == ("Finance", 1)
    api("PUT", config, {"folder": "x" * 401}, status=400)
