from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.copies import assert_round_trip, snapshot
from tests.support.world import open_world

SOURCE, BUCKET = "keboola.ex-db-mysql/006", "in.c-keboola-ex-db-mysql-006"
PIECES = [
    *[
        "no",
        "1e3",
        "006",
        "2026-01-31",
        "null",
        "~",
        "CON",
        "My Source",
        "[a]: b/c",
        "../x",
        "a.b",
        "Žluť",
        "注文",
        "🙂",
    ],
    *[
        "${var.x}",
        "$${var.x}",
        "${secret.X}",
        "${vars.x}",
        "${HOME}",
        "${file.",
        "$",
        "$$",
        "{{ x }}",
        BUCKET,
    ],
    *[
        " ",
        "\t",
        "\n",
        "\n\n",
        "\r\n",
        " #",
        "'",
        '"',
        "\\",
        ";",
        "--",
        "/*",
        "\u2028",
        "-- kbc-iac: split",
        "SELECT 1;",
    ],
]
texts = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
names = texts.filter(str.strip)
values = st.recursive(
    texts | st.sampled_from([None, True, 0, 1.5, 10**20]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
parameters = st.fixed_dictionaries(
    {},
    optional={
        "any": values,
        "#key": st.just("KBC::ProjectSecure::eA=="),
        "query": st.lists(texts, min_size=6).map("\n".join),
    },
)
codes = st.fixed_dictionaries({"name": texts, "script": st.lists(texts, max_size=3)})
blocks = st.lists(st.fixed_dictionaries({"name": texts, "codes": st.lists(codes, max_size=2)}), max_size=2)


def holder(body, name=names, **more):
    fields = {"name": name, "description": texts, "isDisabled": st.booleans(), "state": st.just({"last": 1})}
    return st.fixed_dictionaries({**fields, "configuration": st.fixed_dictionaries(body), **more})


def numbered(items, **limits):
    return st.lists(items, max_size=3, **limits).map(
        lambda listed: [{"id": f"0{number}", **item} for number, item in enumerate(listed)]
    )


def transformation(**links):
    return holder({"parameters": st.fixed_dictionaries({"blocks": blocks}), **links})


targets = st.sampled_from([SOURCE, "keboola.ex-db-mysql/gone"]).map(lambda key: key.split("/"))
inner_tasks = st.one_of(
    targets.map(lambda key: {"type": "job", "mode": "run", "componentId": key[0], "configId": key[1]}),
    st.fixed_dictionaries({"type": st.just("variable"), "name": texts, "value": texts}),
    st.fixed_dictionaries({"type": st.just("notification"), "title": texts, "recipients": st.just([])}),
)
conditions = texts.map(
    lambda text: {
        "type": "operator",
        "operator": "EQUALS",
        "operands": [{"type": "phase", "phase": "00", "value": "status"}, {"type": "const", "value": text}],
    }
)
transitions = numbered(
    st.fixed_dictionaries({"condition": conditions, "goto": st.sampled_from([None, "01"])})
)
flow_body = {
    "phases": numbered(st.fixed_dictionaries({"name": texts, "next": transitions}), min_size=1),
    "tasks": numbered(st.fixed_dictionaries({"name": texts, "phase": st.just("00"), "task": inner_tasks})),
}
value_sets = texts.map(
    lambda text: {"name": text, "configuration": {"values": [{"name": "x", "value": text}]}}
)
projects = st.fixed_dictionaries(
    {
        SOURCE: holder({"parameters": parameters}, rows=numbered(holder({"parameters": parameters}, texts))),
        "keboola.snowflake-transformation/1": transformation(variables_id=st.just("1")),
        "keboola.python-transformation-v2/1": transformation(),
        "keboola.variables/1": holder(
            {"variables": st.just([{"name": "x", "type": "string"}])}, rows=numbered(value_sets)
        ),
        "keboola.flow/1": holder(flow_body),
    }
)


seeded = settings(
    max_examples=8, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


@seeded
@given(projects)
def test_an_awkward_project_survives_pull_and_apply(configs):
    with (
        TemporaryDirectory() as first,
        TemporaryDirectory() as second,
        open_world(Path(first)) as source,
        open_world(Path(second)) as target,
    ):
        assert_round_trip(source, target, snapshot(configs))


def overwrite(ui, key, fields):
    def content(holder):
        return {name: value for name, value in holder.items() if name not in ("id", "rows", "state")}

    ui.update(key, **content(fields))
    old = {row["id"] for row in ui.get(key)["rows"]}
    for row in fields.get("rows", ()):
        if row["id"] in old:
            ui.on("PUT", key, f"/rows/{row['id']}", **content(row))
        else:
            ui.on("POST", key, "/rows", rowId=row["id"], **content(row))
    for row_id in old - {row["id"] for row in fields.get("rows", ())}:
        ui.on("DELETE", key, f"/rows/{row_id}")


@seeded
@given(projects, projects)
def test_any_awkward_project_can_be_merged_into_the_files_of_another(first, second):
    with TemporaryDirectory() as directory, open_world(Path(directory)) as world:
        world.sandbox.load_snapshot(snapshot(first))
        world.run("pull").expect(0)
        world.apply()
        for key, fields in second.items():
            is_part = key.startswith("keboola.variables/")  # the short form has no disabled variables
            overwrite(world.ui, key, fields | {"isDisabled": False} if is_part else fields)
        world.run("pull").expect(0)
        assert {step.split()[0] for step in world.steps()} <= {"record"}
        assert world.plan()["drift"] == []
