"""A colleague at work in Keboola's UI, and a view of what the project holds. It uses none of our client."""

import json

import httpx

from kbc_iac.sandbox import PROJECT_ID

COLLEAGUE = "colleague@example.com"
_TOKEN = "colleague-token"


class Ui:
    """A configuration is named as `component/id`."""

    def __init__(self, sandbox, project_id=PROJECT_ID):
        token = _TOKEN if project_id == PROJECT_ID else f"{_TOKEN}-{project_id}"
        self._token_id = sandbox.add_token(token, description=COLLEAGUE, project_id=project_id)
        transport = httpx.WSGITransport(sandbox)
        self._client = httpx.Client(
            transport=transport, base_url="http://localhost", headers={"X-StorageApi-Token": token}
        )

    def call(self, method, path, body=None, **query):
        response = self._client.request(method, path, json=body, params=query)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def on(self, method, key, path="", **fields):
        component, config_id = key.split("/")
        if "configuration" in fields:
            fields["configuration"] = json.dumps(fields["configuration"])
        url = f"/v2/storage/branch/default/components/{component}/configs/{config_id}{path}"
        return self.call(method, url.rstrip("/"), fields or None)

    def get(self, key):
        return self.on("GET", key)

    def create(self, key, **fields):
        component, config_id = key.split("/")
        return self.on("POST", f"{component}/", configurationId=config_id, **{"name": config_id, **fields})

    def update(self, key, **fields):
        return self.on("PUT", key, **fields)

    def edit(self, key, change):
        """Saves a configuration's body after `change` has edited it in place."""
        body = self.get(key)["configuration"]
        change(body)
        self.update(key, configuration=body)

    def set_parameters(self, key, row=None, note="Hotfix", **parameters):
        path = f"/rows/{row}" if row else ""
        body = dict(self.on("GET", key, path)["configuration"])
        body["parameters"] = {**(body.get("parameters") or {}), **parameters}
        self.on("PUT", key, path, configuration=body, changeDescription=note)

    def parameters(self, key, row=None):
        return self.on("GET", key, f"/rows/{row}" if row else "")["configuration"]["parameters"]

    def delete(self, key):
        self.on("DELETE", key)

    def metadata(self, key):
        return {entry["key"]: entry["value"] for entry in self.on("GET", key, "/metadata")}

    def set_metadata(self, key, values):
        self.on(
            "POST",
            key,
            "/metadata",
            metadata=[{"key": name, "value": value} for name, value in values.items()],
        )

    def encrypt(self, plaintext, component):
        return self.call("POST", "/encrypt", {"#value": plaintext}, projectId=1, componentId=component)[
            "#value"
        ]

    def schedules(self):
        return {found["configurationId"]: found for found in self.call("GET", "/schedules")}

    def create_tables(self, *table_ids):
        for table_id in table_ids:
            bucket, _, name = table_id.rpartition(".")
            if bucket not in [one["id"] for one in self.call("GET", "/v2/storage/buckets")]:
                stage, bucket_name = bucket.split(".c-")
                self.call("POST", "/v2/storage/buckets", {"stage": stage, "name": bucket_name})
            definition = {"name": name, "primaryKeysNames": [], "columns": [{"name": "id"}]}
            job = self.call("POST", f"/v2/storage/buckets/{bucket}/tables-definition", definition)
            while job["status"] not in ("success", "error"):
                job = self.call("GET", f"/v2/storage/jobs/{job['id']}")

    def triggers(self):
        return self.call("GET", "/v2/storage/triggers")

    def add_trigger(self, key, *table_ids):
        component, config_id = key.split("/")
        owner = {"component": component, "configurationId": config_id, "runWithTokenId": self._token_id}
        self.call("POST", "/v2/storage/triggers", owner | {"coolDownPeriodMinutes": 5, "tableIds": table_ids})

    def subscriptions(self):
        return self.call("GET", "/project-subscriptions")

    def recipients(self):
        return [one["recipient"].get("address") or one["recipient"]["url"] for one in self.subscriptions()]

    def subscribe(self, key, address, *, every_branch=False):
        fields = ("job.component.id", "job.configuration.id")
        filters = [
            {"field": field, "value": value} for field, value in zip(fields, key.split("/"), strict=True)
        ]
        filters += [] if every_branch else [{"field": "branch.id", "value": self.branch_id("Main")}]
        body = {
            "event": "job-failed",
            "recipient": {"channel": "email", "address": address},
            "filters": filters,
        }
        self.call("POST", "/project-subscriptions", body)

    def branch_id(self, name):
        return next(
            str(one["id"]) for one in self.call("GET", "/v2/storage/dev-branches") if one["name"] == name
        )

    def configs(self, *, trashed=False):
        """Every configuration but the one that holds the lease and the journal."""
        query = {"include": "configuration,rows,state"} | ({"isDeleted": "true"} if trashed else {})
        return {
            f"{component['id']}/{config['id']}": config
            for component in self.call("GET", "/v2/storage/branch/default/components", **query)
            for config in component["configurations"]
            if not config["id"].startswith("kbc-iac-")
        }
