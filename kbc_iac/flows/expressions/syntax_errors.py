"""Parses an expression with Python's parser, and explains the mistakes that people make in expressions."""

import ast
import re
import sys
import warnings
from functools import lru_cache

MAX_LENGTH = 20_000
MAX_DEPTH = 50

EXAMPLE = 'phase("extract").status == "success"'
QUOTED_TEXT = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_SHORTEN = "split it over several transitions, or compute parts of it in variable tasks"
_NEGATE = "reverse the comparison (`!=` for `==`), or test the opposite and use the default transition"

# These are searched for outside quotes before parsing, since Python would silently accept the first two.
_COMMON_MISTAKES = (
    (r"#", "an expression cannot hold a comment", "move the comment to a line of its own in the file"),
    (r'""\s*""', "two texts stand side by side", "put a comma or an operator between them"),
    (r"[\u2018\u2019\u201c\u201d\u201e]", "these are typographic quotes", 'use straight ones: "'),
    (r"&|\bAND\b", "both sides are joined by the word `and`", "write `a and b`"),
    (r"\||\bOR\b", "alternatives are joined by the word `or`", "write `a or b`"),
    (r"!==|<>", "inequality is written `!=`", "write `a != b`"),
    (r"===|(?<![=!<>])=(?![=<>])", "equality is written `==`", "write `a == b`"),
    (r"!(?!=)|\bnot\b(?!\s+in\b)", "Keboola has no `not`", _NEGATE),
)
_MISSING_COMPARISONS = {
    ast.GtE: (">=", "`a > b or a == b`; for whole numbers, `a > 9` is `a >= 10`"),
    ast.LtE: ("<=", "`a < b or a == b`; for whole numbers, `a < 11` is `a <= 10`"),
    ast.NotIn: ("not in", '`a != "x" and a != "y"`'),
    ast.Is: ("is", "`a == b`"),
    ast.IsNot: ("is not", "`a != b`"),
}


class ExpressionError(Exception):
    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


@lru_cache(maxsize=1024)  # the same condition recurs within a flow, and again for each environment
def syntax_tree(text: str) -> ast.expr:
    line = re.sub(r"[\r\n]", " ", text).strip()
    if len(line) > MAX_LENGTH:
        raise ExpressionError(f"the expression is longer than {MAX_LENGTH} characters", _SHORTEN)
    outside_quotes = QUOTED_TEXT.sub('""', line)
    for pattern, message, hint in _COMMON_MISTAKES:
        if re.search(pattern, outside_quotes):
            raise ExpressionError(message, hint)
    tree = _parse(line)
    _refuse_deep_nesting(tree)
    values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    if any(isinstance(value, int | float) and value > sys.float_info.max for value in values):
        raise ExpressionError("the number is too large", "write a smaller one, or put it in quotes")
    return tree


def _parse(line: str) -> ast.expr:
    try:
        # Date formats contain escapes such as \T, which Python keeps as they are but warns about.
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(line, mode="eval").body
    except (RecursionError, MemoryError):
        raise _too_deep() from None
    except (SyntaxError, ValueError) as problem:
        column = getattr(problem, "offset", None)
        raise ExpressionError(
            "the expression cannot be read" + (f" at character {column}" if column else ""),
            f"check its quotes and brackets; it should look like {EXAMPLE}, and a path with more than "
            'dots goes in quotes: task("orders", "job.result.output.tables[].id")',
        ) from None


def _refuse_deep_nesting(tree: ast.expr) -> None:
    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise _too_deep()


def _too_deep() -> ExpressionError:
    return ExpressionError(f"the expression is nested more than {MAX_DEPTH} levels deep", _SHORTEN)


def unsupported_syntax(node: ast.expr) -> ExpressionError:
    """Builds the error, with a hint, for an expression that is valid Python but not valid in Keboola: `a >= b`."""
    match node:
        case ast.Compare(ops=[_, _, *_]):
            return ExpressionError("comparisons cannot be chained", "write `a < b and b < c`")
        case ast.Compare(ops=[sign]) if type(sign) in _MISSING_COMPARISONS:
            missing, instead = _MISSING_COMPARISONS[type(sign)]
            return ExpressionError(f"Keboola has no `{missing}`", f"write {instead}")
        case ast.BinOp() | ast.UnaryOp():
            hint = 'write the number out, or use a JMESPath function: task("orders", "sum(...)")'
            return ExpressionError("Keboola has no arithmetic", hint)
        case ast.Name(id="null" | "none" | "nil") | ast.Constant(value=None):
            hint = 'test for it inside the path: task("orders", "job.result.message == null") == true'
            return ExpressionError("Keboola has no null constant", hint)
        case ast.Name(id=word):
            hint = f'write "{word}" for the text, or variable("{word}")'
            return ExpressionError(f"`{word}` means nothing by itself", hint)
        case ast.Tuple() | ast.Set():
            return ExpressionError("a list needs square brackets", 'write ["a", "b"]')
    return ExpressionError(f"Keboola cannot express `{ast.unparse(node)}`", f"write, for example, {EXAMPLE}")
