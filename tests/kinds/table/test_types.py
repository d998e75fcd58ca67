"""Every spelling of a type applies, reads back as the fact sheet says, and then plans clean."""

import pytest

from tests.support.storage import ORDERS, blocked, column, table

INTEGERS = ("INT", "INTEGER", "BIGINT", "SMALLINT", "TINYINT", "BYTEINT")
TEXTS = (
    "STRING",
    "TEXT",
    "VARCHAR",
    "NVARCHAR",
    "NVARCHAR2",
    "CHAR VARYING",
    "CHARACTER VARYING",
    "NCHAR VARYING",
)
FLOATS = ("FLOAT", "FLOAT4", "FLOAT8", "DOUBLE", "DOUBLE PRECISION", "REAL")
BASETYPES = {
    "STRING": ("VARCHAR 16777216", "STRING"),
    "INTEGER": ("NUMBER 38,0", "INTEGER"),
    "NUMERIC": ("NUMBER 38,9", "NUMERIC"),
    "FLOAT": ("FLOAT", "FLOAT64"),
    "BOOLEAN": ("BOOLEAN", "BOOL"),
    "DATE": ("DATE", "DATE"),
    "TIMESTAMP": ("TIMESTAMP_NTZ 9", "TIMESTAMP"),
}
TYPES = {
    "snowflake": {
        **dict.fromkeys((*INTEGERS, "NUMERIC", "DECIMAL", "NUMBER", "DEC", "int"), "NUMBER 38,0"),
        **dict.fromkeys(TEXTS, "VARCHAR 16777216"),
        **dict.fromkeys(("CHAR", "CHARACTER", "NCHAR"), "VARCHAR 1"),
        **dict.fromkeys(FLOATS, "FLOAT"),
        **dict.fromkeys(("DATETIME", "TIMESTAMP", "TIMESTAMP_NTZ"), "TIMESTAMP_NTZ 9"),
        **dict.fromkeys(("NUMBER(12)", "NUMBER(12,0)", "decimal( 12 , 0 )"), "NUMBER 12,0"),
        **dict.fromkeys(("BINARY", "VARBINARY"), "BINARY 8388608"),
        **{name: f"{name} 9" for name in ("TIMESTAMP_LTZ", "TIMESTAMP_TZ", "TIME")},
        **{name: name for name in ("BOOLEAN", "DATE", "VARIANT", "OBJECT", "ARRAY", "GEOGRAPHY", "GEOMETRY")},
        "TIME(0)": "TIME 0",
        "CHAR(3)": "VARCHAR 3",
        "VARCHAR(134217728)": "VARCHAR 134217728",
        "VECTOR(INT, 3)": "VECTOR INT,3",
        "vector ( float , 3 )": "VECTOR FLOAT,3",
        "varchar (20)": "VARCHAR 20",
        "Number( 12 ,\xa02 )": "NUMBER 12,2",
        " double  precision ": "FLOAT",
    },
    "bigquery": {
        **dict.fromkeys((*INTEGERS, "INT64"), "INTEGER"),
        **dict.fromkeys(("NUMERIC", "DECIMAL"), "NUMERIC"),
        **dict.fromkeys(("BIGNUMERIC", "BIGDECIMAL"), "BIGNUMERIC"),
        **dict.fromkeys(("NUMERIC(12)", "NUMERIC(12,0)"), "NUMERIC 12"),
        **dict.fromkeys(("FLOAT", "FLOAT64"), "FLOAT64"),
        **dict.fromkeys(("BOOL", "BOOLEAN"), "BOOL"),
        **{name: name for name in ("STRING", "DATE", "DATETIME", "TIMESTAMP", "BYTES", "TIME", "JSON")},
        **{name: name for name in ("GEOGRAPHY", "INTERVAL")},
        "STRING(20)": "STRING 20",
        "BIGNUMERIC(76,38)": "BIGNUMERIC 76,38",
        "ARRAY<STRING>": "ARRAY STRING",
        "STRUCT(a INT64, b STRING)": "STRUCT a INT64,b STRING",
        "array < string >": "ARRAY STRING",
        "struct<date  date, Tags array < numeric (9, 2) >>": "STRUCT date DATE,Tags ARRAY<NUMERIC(9,2)>",
    },
}


def read_back(world):
    definitions = world.storage.definitions()
    return {name: f"{one['type']} {one.get('length', '')}".strip() for name, one in definitions.items()}


@pytest.mark.parametrize("backend", TYPES)
@pytest.mark.parametrize("is_added_later", [False, True], ids=["created", "added"])
def test_trap_6_every_spelling_converges(either, backend, is_added_later):
    either.sandbox.add_project(1, backend=backend)
    columns = [column(f"t{number}", spelling) for number, spelling in enumerate(TYPES[backend])]
    columns += [column(f"b_{basetype}", basetype=basetype) for basetype in BASETYPES]
    if is_added_later:
        either.write({"orders.yaml": table(columns[0])})
        either.apply()
    either.write({"orders.yaml": table(*columns)})
    either.apply()

    expected = [*TYPES[backend].values(), *(pair[backend == "bigquery"] for pair in BASETYPES.values())]
    assert read_back(either) == {one["name"]: shown for one, shown in zip(columns, expected, strict=True)}
    either.assert_settled()


def test_another_spelling_of_the_same_type_is_no_change(usual):
    usual.write({"orders.yaml": table("id INT", "note TEXT")})
    usual.apply()
    usual.write({"orders.yaml": table(column("id", basetype=" integer "), "note varchar(16777216)")})
    usual.assert_settled()


@pytest.mark.parametrize(("live", "written"), [("STRING", "array< string >"), ("string", "ARRAY<STRING>")])
def test_another_spelling_of_an_inner_type_is_no_change(usual, live, written):
    usual.sandbox.add_project(1, backend="bigquery")
    usual.storage.with_bucket().table({"name": "tags", "definition": {"type": "ARRAY", "length": live}})
    usual.write({"orders.yaml": table(f"tags {written}")})
    assert usual.steps() == ["adopt table.orders"]


def test_a_plain_timestamp_matches_whichever_the_account_chose(either):
    either.storage.with_bucket().table({"name": "at", "definition": {"type": "TIMESTAMP"}})
    either.write({"orders.yaml": table("at TIMESTAMP")})
    assert either.steps() == ["adopt table.orders"]


@pytest.mark.parametrize(
    ("backend", "old", "new", "shown"),
    [
        ("snowflake", "VARCHAR(10)", "VARCHAR", "VARCHAR 16777216"),
        ("snowflake", "NUMBER(10,2)", "NUMBER(12,2)", "NUMBER 12,2"),
        ("snowflake", "NUMBER(12)", "INT", "NUMBER 38,0"),
        ("bigquery", "NUMERIC(10,2)", "NUMERIC(12,4)", "NUMERIC 12,4"),
        ("bigquery", "STRING(10)", "STRING(20)", "STRING 20"),
    ],
)
def test_a_column_grows_in_place(usual, backend, old, new, shown):
    usual.sandbox.add_project(1, backend=backend)
    usual.write({"orders.yaml": table(f"total {old}")})
    usual.apply()
    usual.write({"orders.yaml": table(f"total {new}")})
    usual.apply()
    assert read_back(usual) == {"total": shown}
    usual.assert_settled()


@pytest.mark.parametrize(
    ("backend", "old", "new", "reason"),
    [
        ("snowflake", table("a INT"), table("a DATE"), "from NUMBER(38,0) to DATE"),
        ("snowflake", table("a VARCHAR(10)"), table("a VARCHAR(5)"), "from VARCHAR(10) to VARCHAR(5)"),
        ("snowflake", table("a NUMBER(10,2)"), table("a NUMBER(20,4)"), "from NUMBER(10,2)"),
        ("snowflake", table("a TIME(3)"), table("a TIME(6)"), "from TIME(3)"),
        (
            "snowflake",
            table("a INT"),
            table("a INT", "b INT", primary_key=["a", "b"]),
            "can join the primary key",
        ),
        ("snowflake", table("a INT"), table("a"), "is typed"),
        ("snowflake", table("a"), table("a TEXT"), "is untyped"),
        ("snowflake", table("a"), table("b TEXT"), "is untyped"),
        ("snowflake", table("a"), table("A"), "cannot be renamed"),
        ("snowflake", table("a"), table(alias={"source": "in.c-raw.other"}), "cannot become an alias"),
        ("snowflake", table("a INT"), table("a INT", column("b", "INT", nullable=False)), "has rows"),
        ("snowflake", table("a"), table("a", name="renamed"), f"would change from {ORDERS}"),
        ("snowflake", table("a"), table("a", bucket="out.c-other"), f"would change from {ORDERS}"),
        ("bigquery", table("a STRING"), table("a STRING(9)"), "from STRING to STRING(9)"),
        ("bigquery", table("a INT"), table(column("a", "INT", nullable=False)), "cannot make the column"),
        ("bigquery", table("a INT"), table("a INT", column("b", "INT", nullable=False)), "cannot add b"),
        ("bigquery", table("a INT"), table("a INT", primary_key=["a"]), "cannot be in the primary key"),
    ],
)
def test_trap_1_what_would_need_a_new_table_is_blocked(usual, backend, old, new, reason):
    usual.sandbox.add_project(1, backend=backend)
    usual.write({"orders.yaml": old, "other.yaml": table("a")})
    usual.apply()
    usual.sandbox.load_rows(ORDERS, [{"a": "1"}])
    usual.write({"orders.yaml": new})
    usual.server.calls.clear()

    assert blocked(usual.plan()) == {"table.orders": "needs-new-table"}
    usual.run("apply", "--auto-approve", "--overwrite-drift").expect(1, reason, "copy the data")
    assert usual.server.writes == []


def test_after_forget_a_new_id_gets_a_new_table_beside_the_old_one(usual):
    usual.write({"orders.yaml": table("a")})
    usual.apply()
    usual.write({"orders.yaml": table("a", name="renamed")})
    usual.run("forget", "table.orders", "--auto-approve").expect(0)
    usual.apply()
    assert usual.storage.ids("tables") == [ORDERS, "in.c-raw.renamed"]
    usual.assert_settled()
