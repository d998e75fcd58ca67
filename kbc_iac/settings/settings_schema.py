"""The schema of kbc-iac.toml: the owner, the variables and the environments."""

import math
from collections.abc import Collection, Sequence
from datetime import date, time
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr

from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, fatal
from kbc_iac.model.json_values import Json, JsonObject, map_leaves
from kbc_iac.model.secrets import SECRET_NAME
from kbc_iac.settings.environment_filter import EnvironmentFilter, unknown_environment
from kbc_iac.settings.settings_files import SETTINGS_FILE, SettingsFiles
from kbc_iac.syntax.schema_errors import Form, FormError, must_match

FORMAT = 1
MAX_VARIABLE_DEPTH = 50

# A later group, or the environment, replaces these. The other settings add up.
_REPLACED = frozenset({"sandbox", "url", "token_env", "user_token_env", "schedules", "on_drift"})


def is_too_deep(value: Json) -> bool:
    level = [value]
    for _ in range(MAX_VARIABLE_DEPTH + 1):
        containers = (item for item in level if type(item) in (dict, list))
        lists = [item.values() if type(item) is dict else item for item in containers]
        level = [child for children in lists for child in children]
    return bool(level)


def _as_variable(value: Json) -> Json:
    if is_too_deep(value):
        raise FormError(f"is nested more than {MAX_VARIABLE_DEPTH} levels deep", "flatten it")
    return map_leaves(value, _as_json)


def _as_json(value: Json) -> Json:
    if type(value) is date:
        return value.isoformat()
    if isinstance(value, date | time) or (isinstance(value, float) and not math.isfinite(value)):
        raise FormError("holds a time, inf or nan, which JSON has no form for", "put it in quotes")
    return value


def _as_id(value: Json) -> Json:
    if isinstance(value, dict):
        raise FormError("is not an address", 'an address needs quotes: "config.orders" = "123"')
    return str(value) if type(value) is int else value


_Owner = Annotated[
    str,
    must_match(
        r"[A-Za-z0-9._-]{1,100}", "is not a valid owner", "use the letters A to Z, digits, -, _ and ."
    ),
]
_EnvironmentName = Annotated[
    str,
    must_match(
        r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", "is not a valid name", "use the letters A to Z, digits, - and _"
    ),
]
VariableName = Annotated[str, must_match(r"[\w-]+", "is not a valid name", "use letters, digits, _ and -")]
_SecretName = Annotated[
    str, must_match(SECRET_NAME, "is not a secret's name", "use the letters A to Z, digits and _")
]
_Url = Annotated[
    str, must_match(r"https?://\S+", "is not a URL", 'write it as "https://connection.keboola.com"')
]
_TokenEnv = Annotated[
    str,
    must_match(
        r"[A-Za-z_][A-Za-z0-9_]*",
        "must be the name of an environment variable",
        'write a name such as "KBC_TOKEN_PROD", never the token itself',
    ),
]
VariableValue = Annotated[Json, AfterValidator(_as_variable)]
_Variables = dict[VariableName, VariableValue]


class _Inheritable(Form):
    """The settings that an environment can set itself or get from its groups."""

    sandbox: bool = Field(False, description="Use the built-in stand-in for Keboola: no account, no token.")
    url: _Url | None = Field(None, description="The stack, such as https://connection.keboola.com.")
    token_env: _TokenEnv = Field("KBC_STORAGE_API_TOKEN", description="The variable that holds the token.")
    user_token_env: _TokenEnv | None = Field(
        None, description="The variable that holds a user's token, for schedules, triggers and notifications."
    )
    variables: _Variables = Field({}, repr=False, description="Values that win over [variables].")
    sensitive: list[str] = Field([], description="More variables to mask in this environment.")
    secret_versions: dict[_SecretName, Annotated[int, Field(ge=1)]] = Field(
        {}, description="Each secret's version, 1 by default. Raise it to write the secret again."
    )
    schedules: Literal["on", "off"] = Field("on", description='"off" disables every schedule here.')
    on_drift: Literal["report", "overwrite"] = Field(
        "report", description='"overwrite" makes the files win over changes made outside.'
    )


class Group(_Inheritable):
    """Environments that share settings. An environment's own settings win, then those of the last group."""

    environments: list[str] = Field(min_length=1, description="Names or globs; a leading ! leaves out.")


class Environment(_Inheritable):
    """One Keboola project, or the sandbox."""

    project_id: int | None = Field(None, strict=False, ge=1, description="Checked against the token.")
    accepted_ciphers: dict[_SecretName, list[str]] = Field(
        {}, description="Written by pull: digests of secrets that were set in Keboola."
    )
    ids: dict[str, Annotated[str, Field(min_length=1), BeforeValidator(_as_id)]] = Field(
        {}, description="Addresses whose twin in this project already has another id."
    )
    _name: str = PrivateAttr("")

    @property
    def name(self) -> str:
        return self._name

    def must_not_overwrite(self, other: "Environment") -> bool:
        """Whether a pull from here must keep the other's values: always, unless only the other is a sandbox."""
        return self.sandbox or not other.sandbox

    def with_groups(self, groups: Sequence[Group]) -> Self:
        """Returns a copy of the environment with its groups' settings merged in, except for their variables."""
        values: JsonObject = {"sensitive": [], "secret_versions": {}}
        layers: list[_Inheritable] = [*groups, self]
        for layer in layers:
            given = layer.model_dump(include=layer.model_fields_set & _REPLACED)
            if layer.sandbox or layer.url:  # `sandbox` and `url` replace each other
                values |= {"sandbox": False, "url": None}
            values |= given
            values["sensitive"] += layer.sensitive
            values["secret_versions"] |= layer.secret_versions
        return self.model_copy(update=values)


class Rollout(Form):
    """The order in which several environments are applied."""

    waves: list[Annotated[list[str], Field(min_length=1)]] = Field(
        default=[], description="Lists of names, globs or groups. Each list is applied side by side."
    )


class Settings(Form):
    """The settings of a kbc-iac project."""

    format: Literal[1] = Field(description="The version of the file format.")
    owner: _Owner = Field(description="Marks what this directory manages, so several can share a project.")
    include: list[str] = Field([], description="Globs of more settings files, such as environments/*.toml.")
    max_deletes: int = Field(10, ge=0, description="More deletions than this need --allow-deletes.")
    strict: bool = Field(False, description="Make warnings errors, as --strict does.")
    exclude: list[str] = Field([], description="Globs of files and folders that are not resources.")
    sensitive: list[str] = Field([], description="Variables whose values are masked in all output.")
    default_environment: str | None = Field(None, description="Used when --env is left out.")
    variables: _Variables = Field({}, repr=False, description="Values for ${var.NAME} in every environment.")
    environments: dict[_EnvironmentName, Environment] = Field(
        {}, description="Where the files can be applied."
    )
    groups: dict[_EnvironmentName, Group] = Field({}, description="Environments that share settings.")
    rollout: Rollout = Field(default_factory=Rollout, description="Waves for applying several environments.")
    _files: SettingsFiles = PrivateAttr()
    _environment_filter: EnvironmentFilter = PrivateAttr()
    _warnings: tuple[Diagnostic, ...] = PrivateAttr(())

    def model_post_init(self, context: object) -> None:
        for name, environment in self.environments.items():
            environment._name = name
        self._environment_filter = EnvironmentFilter(list(self.environments))

    @property
    def environment_filter(self) -> EnvironmentFilter:
        return self._environment_filter

    @property
    def files(self) -> SettingsFiles:
        return self._files

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return self._warnings

    @property
    def variable_names(self) -> set[str]:
        layers = (*self.groups.values(), *self.environments.values())
        return set(self.variables).union(*(layer.variables for layer in layers))

    def groups_of(self, environment: Environment) -> dict[str, Group]:
        """Returns the groups that an environment is in. Where their settings conflict, the last group wins."""
        members = self.environment_filter.groups
        return {name: group for name, group in self.groups.items() if environment.name in members[name]}

    def shares_files(self, environment: Environment) -> bool:
        """Whether the files may describe another project than this environment's."""
        others = (other for other in self.environments.values() if other.name != environment.name)
        return bool(environment.ids) or any(map(environment.must_not_overwrite, others))

    def select(self, patterns: Sequence[str]) -> list[Environment]:
        """Returns the environments that match a name, glob or group. With no patterns, returns the default one."""
        if not patterns:
            return [self.environment(None)]
        return [self.environments[name] for name in self.environment_filter.select(patterns)]

    def waves(self, names: Collection[str]) -> list[list[str]]:
        """Sorts environments into waves. Those that no wave names come last. Without `waves`, each goes alone."""
        waiting = [name for name in self.environments if name in names]
        if not self.rollout.waves:
            return [[name] for name in waiting]
        waves = []
        for patterns in self.rollout.waves:
            named = set(self.environment_filter.select(patterns))
            waves.append([name for name in waiting if name in named])
            waiting = [name for name in waiting if name not in named]
        return [wave for wave in (*waves, waiting) if wave]

    def environment(self, name: str | None) -> Environment:
        """Returns the named environment. With no name, returns the only environment, or else the default one."""
        names = list(self.environments)
        name = name or (names[0] if len(names) == 1 else self.default_environment)
        if name is None:
            message = f"choose an environment: {', '.join(names)}"
            hint = f"pass --env NAME, or set `default_environment` in {SETTINGS_FILE}"
            raise fatal("no-environment", message, hint)
        if name in self.groups:
            message = f'"{name}" is a group, and this command takes one environment'
            hint = f"choose one: {', '.join(self.environment_filter.groups[name])}"
            raise fatal("no-environment", message, hint)
        if name not in self.environments:
            raise KbcIacError(unknown_environment(name, names))
        return self.environments[name]

    def place(self, *path: str | int) -> Place:
        return self._files.place(*path)
