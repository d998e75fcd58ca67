def in_branch(path, branch_id):
    return path.replace("branch/default", f"branch/{branch_id}")


def test_a_new_branch_is_known_only_when_its_job_succeeds(api):
    job = api("POST", "dev-branches/", {"name": "dev"}, status=202)
    seen = [job, api("GET", f"jobs/{job['id']}"), api("GET", f"jobs/{job['id']}")]
    assert [(each["status"], bool(each["results"])) for each in seen] == [
        ("waiting", False),
        ("processing", False),
        ("success", True),
    ]
    assert [(b["name"], b["isDefault"]) for b in api("GET", "dev-branches")] == [
        ("Main", True),
        ("dev", False),
    ]


def test_a_branch_copies_content_and_metadata_but_no_state_history_or_trash(api):
    config = api.create(rows=["a", "b"], state={"at": 1})
    source = api("PUT", config, {"rowsSortOrder": ["b", "a"]})
    [entry] = api.tag(config)
    api.tag("branch/default", "about", "shop")
    api("DELETE", api.create("trashed"))
    branch = api.new_branch()

    [copy] = api("GET", f"branch/{branch}/components/acme.ex-db/configs")
    [copied_entry] = api("GET", f"{in_branch(config, branch)}/metadata")
    assert (copy["version"], copy["state"], [row["id"] for row in copy["rows"]]) == (1, {}, ["b", "a"])
    assert copy["currentVersion"]["versionIdentifier"] == source["currentVersion"]["versionIdentifier"]
    assert (copied_entry["value"], copied_entry["id"] == entry["id"]) == ("v", False)
    assert api("GET", f"branch/{branch}/metadata")[0]["value"] == "shop"
    assert api("GET", f"branch/{branch}/components?isDeleted=true") == []


def test_a_copy_changes_alone_until_it_is_reset(api):
    config = api.create()
    copy = in_branch(config, api.new_branch())
    api("PUT", copy, {"name": "Draft"})
    assert api("GET", config)["name"] == "Orders"
    api("POST", f"{copy}/reset-to-default", status=204)
    assert [(each["name"], each["version"]) for each in api("GET", f"{copy}/versions")] == [("Orders", 1)]


def test_what_a_development_branch_refuses(api):
    branch = api.new_branch()
    config = api.create(branch=branch)
    api("PUT", config, {"state": {"at": 1}}, status=400)
    api("DELETE", f"{config}/metadata/{api.tag(config)[0]['id']}", status=501)
    api("DELETE", f"branch/{branch}/metadata/{api.tag(f'branch/{branch}')[0]['id']}", status=204)
    api("GET", f"branch/{branch}/triggers", status=404)
    api("DELETE", config)
    assert api("DELETE", config, status=400)["code"] == "storage.components.cannotDeleteConfiguration"


def test_a_name_is_taken_until_its_branch_is_renamed_or_deleted(api):
    first = api.new_branch("dev")
    assert api("POST", "dev-branches", {"name": "dev"}, status=400)["code"] == "devBranch.duplicateName"
    api("PUT", f"dev-branches/{first}", {"name": "old"})
    second = api.new_branch("dev")
    api.finish(api("DELETE", f"dev-branches/{second}", status=202))
    api("GET", f"branch/{second}/components", status=404)
    api.new_branch("dev")


def test_only_users_manage_branches_and_none_may_touch_the_default(api):
    api.using(role=None)("POST", "dev-branches", {"name": "dev"}, status=403)
    api.using(role="readOnly")("POST", "dev-branches", {"name": "dev"}, status=403)
    api.using("manager", role="productionManager")("POST", "dev-branches", {"name": "dev"}, status=403)
    api("PUT", "dev-branches/default", {"name": "Trunk"}, status=400)
    api("DELETE", "dev-branches/default", status=400)
