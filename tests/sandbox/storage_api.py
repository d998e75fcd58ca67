"""Shorthand for the calls on buckets and tables, which works whether or not a call starts a job."""

RAW = "in.c-raw"
ORDERS = f"{RAW}.orders"
TABLE = f"tables/{ORDERS}"
DEFINITION = f"branch/default/{TABLE}/definition"
EVERYTHING = "tables?include=columns,metadata,columnMetadata"


def typed(name, type, length=None, **definition):
    return {"name": name, "definition": {"type": type, "length": length, **definition}}


def values(entries, provider):
    return {entry["key"]: entry["value"] for entry in entries if entry["provider"] == provider}


class StorageApi:
    def __init__(self, api):
        self.api = api
        self.sandbox = api.sandbox

    def attempt(self, method, path, body=None):
        """Returns the result and the error's code, of which one is None. Waits for a job."""
        reply = self.api.http.request(method, f"/v2/storage/{path}", json=body)
        result = reply.json() if reply.content else None
        if reply.status_code != 202:
            return (result, None) if reply.is_success else (None, result["code"])
        while result["status"] not in ("success", "error"):
            result = self.api("GET", f"jobs/{result['id']}")
        return (result["results"], None) if result["status"] == "success" else (None, result["error"]["code"])

    def __call__(self, method, path, body=None):
        result, code = self.attempt(method, path, body)
        assert code is None
        return result

    def refusal(self, method, path, body=None):
        return self.attempt(method, path, body)[1]

    def using(self, token="other", **rights):
        return StorageApi(self.api.using(token, **rights))

    def project(self, id, **settings):
        self.sandbox.add_project(id, f"Project {id}", **settings)
        return self.using(f"token-{id}", project_id=id, description=f"admin@{id}.example")

    def name_for(self, bucket_id):
        """The fields that create a bucket with this id."""
        stage, name = bucket_id.split(".c-")
        return {"stage": stage, "name": name}

    def with_bucket(self, bucket_id=RAW, **fields):
        assert self("POST", "buckets", self.name_for(bucket_id) | fields)["id"] == bucket_id
        return self

    def on_bigquery(self):
        return self.project(9, backend="bigquery").with_bucket()

    def table(self, *columns, key=(), id=ORDERS, **fields):
        """Creates a table. A bare name is an untyped column."""
        bucket_id, _, name = id.rpartition(".")
        sent = [{"name": one} if isinstance(one, str) else one for one in columns or ("id", "status")]
        body = {"name": name, "columns": sent, "primaryKeysNames": key, **fields}
        return self("POST", f"buckets/{bucket_id}/tables-definition", body)

    def alias(self, name="view", source=ORDERS, bucket=RAW, **fields):
        """Creates an alias and returns its path."""
        body = {"name": name, "sourceTable": source, **fields}
        return f"tables/{self('POST', f'buckets/{bucket}/table-aliases', body)['id']}"

    def link_body(self, bucket_id="in.c-linked"):
        return self.name_for(bucket_id) | {"sourceProjectId": 1, "sourceBucketId": RAW}

    def linked_from(self, project_id):
        """Shares `in.c-raw`, and returns a new project that links it as `in.c-linked`."""
        self("POST", f"buckets/{RAW}/share-organization-project")
        other = self.project(project_id)
        other("POST", "buckets?async=true", other.link_body())
        return other

    def tag(self, path, key="k", value="v", provider="user"):
        return self(
            "POST", f"{path}/metadata", {"provider": provider, "metadata": [{"key": key, "value": value}]}
        )

    def ids(self, listing):
        return [one["id"] for one in self("GET", listing)]

    def definitions(self, path=TABLE):
        return {one["name"]: one["definition"] for one in self("GET", path)["definition"]["columns"]}
