import pytest

from tests.support.flow_projects import MULTIPLY


def with_codes(*codes):
    return {**MULTIPLY, "blocks": [{"name": "B", "codes": [{"name": "C", **code} for code in codes]}]}


def test_a_placeholder_is_reported_on_its_own_line_of_a_statement(world):
    code = "SELECT 1;\n\n-- a remark\nSELECT {{ multiplier }},\n  {{ x }},\n  {{ y }};\n"
    world.write({"t.yaml": with_codes({"file": "t.sql"}), "t.sql": code})
    world.run("validate").expect(
        1,
        "t.sql:5: error[undeclared-placeholder]: `{{ x }}`",
        "t.sql:6: error[undeclared-placeholder]: `{{ y }}`",
    )


def test_an_empty_code_file_gets_a_warning_and_an_empty_script_does_not(world):
    config = with_codes({"file": "a.sql"}, {"file": "b.sql", "split": False}, {"script": []})
    world.write({"t.yaml": config, "a.sql": "", "b.sql": "\n"})
    world.run("validate").expect(
        0, "a.sql:1: warning[empty-code-file]", "b.sql:1: warning[empty-code-file]", "2 warnings"
    )


def test_lines_that_a_variable_brings_do_not_move_a_finding(world):
    world.settings('variables.columns = "a,\\nb,\\nc"')
    code = "SELECT ${var.columns},\n  {{ multiplier }},\n  {{ x }};\n"
    world.write({"t.yaml": with_codes({"file": "t.sql"}), "t.sql": code})
    world.run("validate").expect(1, "t.sql:3: error[undeclared-placeholder]: `{{ x }}`")


@pytest.mark.parametrize(
    ("style", "first", "line"), [("|", "1", 12), (">", "1", 10), ("|", "${env.name}", 10)]
)
def test_a_finding_in_a_yaml_block_is_on_its_own_line_where_lines_can_be_counted(world, style, first, line):
    text = f"""
        kind: config
        component: keboola.snowflake-transformation
        name: T
        variables: {{values: {{known: "1"}}}}
        blocks:
          - name: B
            codes:
              - name: C
                script:
                  - {style}
                    SELECT {first}, {{{{ known }}}},
                      {{{{ x }}}};
    """
    world.write({"t.yaml": text})
    world.run("validate").expect(1, f"t.yaml:{line}: error[undeclared-placeholder]: `{{{{ x }}}}`")
