"""A mistake in a bucket's, table's or vault's file gets its line and a way out, before any request."""

import pytest

TABLE = "kind: table\nbucket: in.c-raw\n"
BUCKET = "kind: bucket\nstage: in\n"
COLUMNS = f"{TABLE}columns:\n  - {{name: id, type: INT}}\n  - "


@pytest.mark.parametrize(
    ("text", "line", "code", "words"),
    [
        ("kind: bucket\n", 1, "missing-key", "stage: in"),
        ("kind: bucket\nstage: sys\n", 2, "invalid-value", "'in' or 'out'"),
        (f"{BUCKET}id: out.c-raw\n", 2, "conflicting-keys", "remove `stage`"),
        ("kind: bucket\nid: raw\n", 2, "invalid-name", "in.c-NAME"),
        (f"{BUCKET}name: Raw data\n", 3, "invalid-name", "digits"),
        (f"{BUCKET}share: everyone\n", 3, "invalid-value", "organization-project"),
        (f"{BUCKET}share: {{projects: []}}\n", 3, "invalid-value", "to stop sharing"),
        (f"{BUCKET}link: {{project: two, bucket: out.c-a}}\n", 3, "invalid-value", "number"),
        (
            f"{BUCKET}link: {{project: 2, bucket: out.c-a}}\nshare: organization\n",
            4,
            "conflicting-keys",
            "source",
        ),
        (f"{BUCKET}metadata: {{team: ''}}\n", 3, "invalid-value", "empty"),
        (f"{BUCKET}metadata: {{KBC.description: a}}\n", 3, "invalid-value", "`description`"),
        (f"{BUCKET}metadata:\n  '#key': ${{secret.A}}\n", 4, "invalid-value", "kind: vault"),
        (f"{BUCKET}ignore: [/configuration]\n", 3, "invalid-pointer", "metadata"),
        ("kind: table\ncolumns: [id]\n", 1, "missing-key", "`bucket`"),
        ("kind: table\nbucket: raw\n", 2, "invalid-name", "out.c-reporting"),
        ("kind: table\nbucket: ${ref.bucket.raw.id}\n", 2, "unknown-address", "bucket.raw"),
        (f"{TABLE}id: in.c-raw.a\n", 2, "conflicting-keys", "`id`"),
        (f"{TABLE}name: daily.revenue\n", 3, "invalid-name", "96"),
        (f"{TABLE}name: {'a' * 97}\n", 3, "invalid-name", "96"),
        (f"{COLUMNS}{{name: order-id, type: INT}}\n", 5, "invalid-name", 'write "order_id"'),
        (f"{COLUMNS}{{name: _částka celkem, type: INT}}\n", 5, "invalid-name", 'write "castka_celkem"'),
        (f"{COLUMNS}{{name: xmin, type: INT}}\n", 5, "invalid-name", "reserves"),
        (f"{COLUMNS}{{name: ID, type: INT}}\n", 5, "duplicate-key", "case"),
        (f"{COLUMNS}note\n", 5, "mixed-columns", "every column"),
        (f"{TABLE}columns:\n  - {{name: id, nullable: false}}\n", 4, "mixed-columns", "give it a type"),
        (f"{COLUMNS}{{name: a, type: VARCHR}}\n", 5, "invalid-type", '"VARCHAR"'),
        (f"{COLUMNS}{{name: a, type: int not null}}\n", 5, "invalid-type", "`nullable: false`"),
        (f"{COLUMNS}{{name: a, type: DATE(3)}}\n", 5, "invalid-type", "takes no length"),
        (f"{COLUMNS}{{name: a, type: 'NUMBER(39,0)'}}\n", 5, "invalid-type", "38 digits"),
        (f"{COLUMNS}{{name: a, type: NUMBER(12,2)}}\n", 5, "invalid-value", 'type: "NUMBER(12,2)"'),
        (f"{COLUMNS}{{name: a, type: STRUCT<a, b, c>}}\n", 5, "invalid-value", 'type: "STRUCT<a,b,c>"'),
        (
            f"{COLUMNS}{{name: a, type: INT, description: Day (UTC, or so)}}\n",
            5,
            "unknown-key",
            "a comma ends",
        ),
        (f"{COLUMNS}{{name: a, type: INT, nullable: no}}\n", 5, "invalid-value", "one of those two words"),
        ("kind: bucket\nstage: OUT\n", 2, "invalid-value", 'write exactly "out"'),
        (f"{COLUMNS}{{name: a, basetype: TEXT}}\n", 5, "invalid-value", "STRING"),
        (f"{COLUMNS}{{name: a, type: INT, default: 1}}\n", 5, "unknown-key", "nullable"),
        (f"{TABLE}columns: [id]\nprimary_key: [ID]\n", 4, "invalid-primary-key", 'did you mean "id"'),
        (f"{TABLE}columns: [id]\nprimary_key: [id, id]\n", 4, "invalid-primary-key", "twice"),
        (
            f"{TABLE}columns: [a, {{name: b, drop: true}}]\nprimary_key: [b]\n",
            4,
            "invalid-primary-key",
            "dropped",
        ),
        (
            f"{COLUMNS}{{name: a, type: INT, nullable: true}}\nprimary_key: [a]\n",
            6,
            "invalid-primary-key",
            "nullable",
        ),
        (f"{TABLE}columns: [id]\nalias: {{source: in.c-raw.b}}\n", 3, "conflicting-keys", "source"),
        (f"{TABLE}alias: {{source: in.c-raw.a}}\n", 3, "invalid-alias", "loop"),
        (f"{TABLE}columns: [id]\nignore: [/columns/id]\n", 4, "invalid-pointer", "leave the column out"),
        ("kind: vault\nvariables:\n  2fast: a\n", 3, "invalid-name", "start with a letter"),
        ("kind: vault\nvariables:\n  a: [1]\n", 3, "invalid-value", "text"),
        ("kind: vault\nvariables:\n  a: x${secret.A}\n", 3, "misplaced-secret", "secret"),
    ],
)
def test_trap_9_and_other_mistakes(world, text, line, code, words):
    world.write({"a.yaml": text})
    world.run("validate").expect(1, f"a.yaml:{line}: error[{code}]", words, "hint: ")
    world.run("apply", "--auto-approve").expect(1, f"error[{code}]")
    assert world.server.writes == []


@pytest.mark.parametrize(
    ("backend", "text", "line", "words"),
    [
        ("bigquery", f"{COLUMNS}{{name: a, type: VARCHAR}}\n", 5, 'BigQuery has no type "VARCHAR"'),
        ("snowflake", f"{COLUMNS}{{name: a, type: JSON}}\n", 5, 'Snowflake has no type "JSON"'),
        ("bigquery", f"{COLUMNS}{{name: a, type: 'NUMERIC(38,0)'}}\n", 5, "29 of them before the point"),
        ("snowflake", TABLE, 1, "no columns"),
        ("snowflake", f"{TABLE}alias: {{source: in.c-raw.order}}\n", 3, 'did you mean "in.c-raw.orders"'),
        ("snowflake", f"{TABLE}alias: {{source: in.c-raw.orders, columns: [ids]}}\n", 3, 'no column "ids"'),
    ],
)
def test_what_only_the_project_can_tell(usual, backend, text, line, words):
    usual.sandbox.add_project(1, backend=backend)
    usual.storage.with_bucket().table()
    usual.write({"a.yaml": text})
    usual.run("validate").expect(0)
    usual.run("apply", "--auto-approve").expect(1, f"a.yaml:{line}: error", words)
    assert usual.server.writes == []


@pytest.mark.parametrize("key", ["tržby", "trz\u030cby"], ids=["composed", "decomposed"])
def test_an_accent_in_a_files_name_is_fine_once_the_table_has_a_name_of_its_own(world, key):
    world.write({f"{key}.yaml": f"{TABLE}columns: [id]\n"})
    world.run("validate").expect(1, '"tržby" cannot be', "rename the file, or write a `name`")
    world.write({f"{key}.yaml": f"{TABLE}columns: [id]\nname: sales\n"})
    assert world.steps() == ["create table.tržby"]


def test_two_files_cannot_declare_one_thing(world):
    variables = "kind: vault\nvariables: {a: b}\n"
    world.write({"a.yaml": TABLE, "b.yaml": f"{TABLE}name: a\n", "c.yaml": variables, "d.yaml": variables})
    world.run("validate").expect(1, "table.a (a.yaml) and table.b", "vault.c.variables.a (c.yaml)")
