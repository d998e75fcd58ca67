"""The part of GitHub's expression language that our workflows use. Anything else is an error."""

import json
import operator
import re

_TOKEN = re.compile(r"\s*('[^']*'|&&|\|\||[!=]=|[!(),]|[A-Za-z_][\w.-]*)")
_PYTHON = {"&&": "and", "||": "or", "!": "not", "==": "==", "!=": "!=", "(": "(", ")": ")", ",": ","}
_PLACEHOLDER = re.compile(r"\$\{\{(.*?)\}\}")


def evaluate(expression, contexts):
    """A missing property is empty text, which GitHub's null equals."""

    def look_up(path):
        root, *steps = path.split(".")
        value = contexts[root]
        for step in steps:
            value = value.get(step, "") if value else ""
        return value

    def translated(token):
        if token in _PYTHON:
            return _PYTHON[token]
        if token.startswith("'"):
            return repr(token[1:-1])
        return token if token in functions else f"look_up({token!r})"

    functions = {"fromJSON": json.loads, "cancelled": lambda: False, "contains": operator.contains}
    assert not _TOKEN.sub("", expression).strip(), f"cannot read {expression}"
    return eval(" ".join(map(translated, _TOKEN.findall(expression))), {"look_up": look_up, **functions})


def value_of(written, contexts):
    """Text that is one expression keeps that expression's type."""
    if isinstance(written, str) and written.count("${{") == 1 and (whole := _PLACEHOLDER.fullmatch(written)):
        return evaluate(whole[1], contexts)
    return text_of(written, contexts)


def text_of(written, contexts):
    def text(value):
        return value if isinstance(value, str) else json.dumps(value)

    return _PLACEHOLDER.sub(lambda found: text(evaluate(found[1], contexts)), text(written))


def should_run(definition, all_went_well, contexts):
    """An `if` that calls no status function also requires success."""
    condition = definition.get("if")
    if condition is None:
        return all_went_well
    return (all_went_well or "cancelled()" in condition) and bool(value_of(condition, contexts))
