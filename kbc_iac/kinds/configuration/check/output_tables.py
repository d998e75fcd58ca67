"""The tables and buckets that a job writes to, as far as its body tells."""

from kbc_iac.model.json_values import Json, dig, objects_in

_SETTINGS = (
    ("storage", "output", "default_bucket"),
    ("parameters", "outputTable"),
    ("parameters", "outputBucket"),
    ("parameters", "config", "outputBucket"),
)


def outputs_of(body: Json) -> set[str]:
    """Ids of tables, and ids or names of buckets. A component may write any table into such a bucket."""
    mappings = objects_in(dig(body, "storage", "output", "tables"))
    queries = objects_in(dig(body, "parameters", "tables"))  # of a database extractor that has no rows
    named = [
        *(mapping.get("destination") for _, mapping in mappings),
        *(query.get("outputTable") for _, query in queries if query.get("enabled") is not False),
        *(dig(body, *path) for path in _SETTINGS),
    ]
    return {name for name in named if isinstance(name, str)}


def names_for_bucket_of(table: str) -> set[str]:
    """Each way in which a body may name the table's bucket."""
    bucket = table.rpartition(".")[0]
    name = bucket.partition(".")[2]
    return {bucket, name, name.removeprefix("c-"), name.removeprefix("c-ex-api-")}
