"""Works out the value of each `${var.NAME}`, and where it was set: in kbc-iac.toml, KBC_VAR_NAME or --var."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from kbc_iac.files.read_files import LOCALE_HINT, has_undecodable_bytes
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error, has_errors, warning
from kbc_iac.model.json_values import Json, JsonPath, leaves
from kbc_iac.settings.settings_schema import Environment, Settings, is_too_deep
from kbc_iac.syntax.scalars import is_ambiguous_number

ENVIRON_PREFIX = "KBC_VAR_"

Layer: TypeAlias = Literal["defaults", "group", "environment", "KBC_VAR", "--var"]  # weakest first

_KEEPS_TYPE = "an override keeps the type of the value in the settings; quote that one to make it text"
_TYPES: dict[type, str] = {bool: "true or false", list: "a JSON list", dict: "a JSON object"}
_TYPES |= dict.fromkeys((int, float), "a number")


@dataclass(frozen=True)
class Variable:
    value: Json = field(repr=False)
    layer: Layer
    sensitive: bool
    group: str | None = None  # the group's name, if the layer is "group"
    file: str | None = None  # the settings file that sets it, unless KBC_VAR or --var does


def resolve_variables(
    settings: Settings,
    environment: Environment,
    overrides: Mapping[str, str] = {},
    environ: Mapping[str, str] = {},
) -> dict[str, Variable]:
    variables, problems = layer_variables(settings, environment, overrides, environ)
    if has_errors(problems):
        raise KbcIacError(*problems)
    return variables


def layer_variables(
    settings: Settings, environment: Environment, overrides: Mapping[str, str], environ: Mapping[str, str]
) -> tuple[dict[str, Variable], list[Diagnostic]]:
    """Works out an environment's variables from kbc-iac.toml, KBC_VAR_* and --var. Also returns any problems."""
    groups = settings.groups_of(environment)
    set_by = {name: group for group, shared in groups.items() for name in shared.variables}
    from_groups = {name: groups[group].variables[name] for name, group in set_by.items()}
    declared = {**settings.variables, **from_groups, **environment.variables}
    sensitive = {*settings.sensitive, *environment.sensitive}
    from_environ, problems = _from_environ(environ, [*declared, *sorted(sensitive)])
    layers: dict[Layer, Mapping[str, Json]] = {
        "defaults": settings.variables,
        "group": from_groups,
        "environment": environment.variables,
        "KBC_VAR": from_environ,
        "--var": overrides,
    }
    strongest = {name: layer for layer, values in layers.items() for name in values}
    tables: dict[Layer, JsonPath] = {"defaults": (), "environment": ("environments", environment.name)}
    variables = {}
    for name, layer in strongest.items():
        value = layers[layer][name]
        if layer in ("KBC_VAR", "--var"):
            given = f"--var {name}" if layer == "--var" else f"{ENVIRON_PREFIX}{name}"
            value = _override(given, value, declared.get(name), problems)
        group = set_by[name] if layer == "group" else None
        table = ("groups", group) if group else tables.get(layer)
        file = None if table is None else settings.files.file_of(*table, "variables", name)
        variables[name] = Variable(value, layer, name in sensitive, group, file)
    return variables, problems


def _override(given: str, text: str, declared: Json, problems: list[Diagnostic]) -> Json:
    """Reads the text of a --var or a KBC_VAR_ as the type of the value that it replaces."""
    if has_undecodable_bytes(text):
        problems.append(error("not-utf-8", f"the value of {given} cannot be read", LOCALE_HINT))
    if not (expected := _TYPES.get(type(declared))):
        return text
    if (value := _read_as(expected, text)) is None:
        problems.append(error("invalid-override", f"{given} must be {expected}", _KEEPS_TYPE))
        return declared
    if type(value) is float and is_ambiguous_number(text.strip()):
        message = f"{given} is read as a number, and does not keep its spelling"
        problems.append(warning("ambiguous-number", message, _KEEPS_TYPE))
    return value


def _from_environ(environ: Mapping[str, str], known: list[str]) -> tuple[dict[str, str], list[Diagnostic]]:
    """Reads variables from KBC_VAR_* in the process environment, and warns of names in the wrong case."""
    values = {}
    warnings = []
    for variable, text in environ.items():
        # CI systems pass an empty text for a value that they do not have.
        if variable.startswith(ENVIRON_PREFIX) and text:
            # On Windows, `os.environ` lists names in capitals, but finds them in any case.
            listed = variable.removeprefix(ENVIRON_PREFIX)
            alike = [name for name in known if name.upper() == listed.upper()]
            meant = [name for name in alike if environ.get(ENVIRON_PREFIX + name)]
            for name in (*meant, listed, listed.lower()):
                if value := environ.get(ENVIRON_PREFIX + name):
                    values[name] = value
            if alike and not meant:
                message = f"{variable} does not set the variable `{alike[0]}`: upper and lower case differ"
                warnings.append(warning("variable-case", message, f"set {ENVIRON_PREFIX}{alike[0]} instead"))
    return values, warnings


def _read_as(expected: str, text: str) -> Json:
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        is_finite = all(math.isfinite(leaf) for _, leaf in leaves(value) if isinstance(leaf, float))
        if is_finite and not is_too_deep(value) and _TYPES.get(type(value)) == expected:
            return value
    return None
