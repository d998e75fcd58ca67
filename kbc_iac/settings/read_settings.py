"""Reads the settings files, and checks them against their schema and the rules that a schema cannot express."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from kbc_iac.files.find_files import keboola_cli_error
from kbc_iac.files.read_files import is_reserved_on_windows, read_text
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error, located, warning
from kbc_iac.model.json_values import leaves
from kbc_iac.settings.environment_filter import EnvironmentFilter, unknown_environment
from kbc_iac.settings.find_included_files import find_included_files
from kbc_iac.settings.settings_files import SETTINGS_FILE, SettingsFiles
from kbc_iac.settings.settings_schema import FORMAT, Settings
from kbc_iac.syntax.read_toml import check_format
from kbc_iac.syntax.scalars import ambiguous_number, is_ambiguous_number
from kbc_iac.syntax.schema_errors import validated
from kbc_iac.syntax.toml_line_numbers import fractions_in

_INIT_HINT = "run `kbc-iac init` there, or name the project's directory"


def read_settings(directory: Path) -> Settings:
    path = directory / SETTINGS_FILE
    if not path.is_file():
        raise KbcIacError(_not_a_project(directory))
    main = SettingsFiles({SETTINGS_FILE: read_text(path, SETTINGS_FILE)})
    check_format(main.tables[SETTINGS_FILE], FORMAT, "the project", partial(main.place, "format"))
    included = {file: read_text(directory / file, file) for file in _included_files(directory, main)}
    return settings_from(SettingsFiles({**main.texts, **included}) if included else main)


def parse_settings(text: str) -> Settings:
    """Reads the text of a kbc-iac.toml that includes nothing."""
    return settings_from(SettingsFiles({SETTINGS_FILE: text}))


def settings_from(files: SettingsFiles) -> Settings:
    settings = validated(Settings, files.merged(), lambda path: files.place(*path))
    settings._files = files
    errors = [*_check_environment_names(settings)]
    if group_errors := _apply_groups(settings):
        raise KbcIacError(*errors, *group_errors)
    errors += [*_check_connections(settings), *_check_waves(settings)]
    if errors:
        raise KbcIacError(*errors)
    settings._warnings = (*_warn_of_ambiguous_numbers(files), *_warn_of_repeated_projects(settings))
    return settings


def _included_files(directory: Path, main: SettingsFiles) -> list[str]:
    """Lists the files that `include` names, in order. A file that is matched again keeps its first place."""
    patterns = main.tables[SETTINGS_FILE].get("include")
    files: list[str] = []
    errors: list[Diagnostic] = []
    for pattern in patterns if isinstance(patterns, list) else ():  # the schema reports a wrong type
        try:
            files += find_included_files(directory, pattern) if isinstance(pattern, str) else []
        except KbcIacError as failure:
            errors += (located(problem, main.place("include")) for problem in failure.diagnostics)
    if errors:
        raise KbcIacError(*errors)
    return [file for file in dict.fromkeys(files) if file != SETTINGS_FILE]


def _warn_of_ambiguous_numbers(files: SettingsFiles) -> Iterator[Diagnostic]:
    for file, table in files.tables.items():
        if any(type(value) is float for _, value in leaves(table)):
            for line, written in fractions_in(files.texts[file]):
                if is_ambiguous_number(written):
                    yield ambiguous_number(written, Place(file, line))


def _apply_groups(settings: Settings) -> list[Diagnostic]:
    """Copies each group's settings into its environments. If the groups have errors, returns those instead."""
    members = {}
    errors = []
    for name, group in settings.groups.items():
        if name in settings.environments:
            message = f'"{name}" names both a group and an environment'
            errors.append(error("invalid-value", message, "rename the group", settings.place("groups", name)))
        try:
            members[name] = settings.environment_filter.select(group.environments)
        except KbcIacError as failure:
            place = settings.place("groups", name, "environments")
            errors += (located(problem, place) for problem in failure.diagnostics)
    if not errors:
        settings._environment_filter = EnvironmentFilter(list(settings.environments), members)
        for name, environment in settings.environments.items():
            settings.environments[name] = environment.with_groups([*settings.groups_of(environment).values()])
    return errors


def _check_connections(settings: Settings) -> Iterator[Diagnostic]:
    for name, environment in settings.environments.items():
        if environment.sandbox == (environment.url is not None):
            needed = "one of `url` and `sandbox = true`"
            hint = "write one of the two, not both" if environment.sandbox else "add one of the two"
        elif environment.url and environment.project_id is None:
            needed, hint = "a `project_id`", "it is the number after /projects/ in Keboola's address"
        else:
            continue
        message = f"`environments.{name}` needs {needed}"
        yield error("invalid-value", message, hint, settings.place("environments", name))


def _check_waves(settings: Settings) -> Iterator[Diagnostic]:
    for patterns in settings.rollout.waves:
        try:
            settings.environment_filter.select(patterns)
        except KbcIacError as failure:
            place = settings.place("rollout", "waves")
            yield from (located(problem, place) for problem in failure.diagnostics)


def _warn_of_repeated_projects(settings: Settings) -> Iterator[Diagnostic]:
    """Warns when two environments have the same Keboola project and the same token variable."""
    # With two tokens it is probably meant. If the id is wrong instead, connecting reports that.
    first: dict[object, str] = {}
    for name, environment in settings.environments.items():
        earlier = first.setdefault((environment.url, environment.project_id, environment.token_env), name)
        if environment.url and earlier != name:
            message = f"{earlier} and {name} are the same project, so each one's apply undoes the other's"
            hint = "correct `project_id` and `token_env`"
            yield warning("same-project", message, hint, settings.place("environments", name))


def _check_environment_names(settings: Settings) -> Iterator[Diagnostic]:
    names = list(settings.environments)
    if not names:
        hint = "add [environments.local] with `sandbox = true`"
        yield error("no-environment", "there is no environment", hint, settings.place("environments"))
    elif settings.default_environment not in (None, *names):
        unknown = unknown_environment(str(settings.default_environment), names)
        yield located(unknown, settings.place("default_environment"))
    for index, name in enumerate(names):
        if is_reserved_on_windows(name) or name.lower() in map(str.lower, names[:index]):
            message = f'"{name}" cannot name a file of its own on every system'
            place = settings.place("environments", name)
            yield error("invalid-value", message, "rename the environment", place)


def _not_a_project(directory: Path) -> Diagnostic:
    if problem := keboola_cli_error((directory, directory / "..")):
        return problem
    if directory.is_file():
        hint = "name the project's directory; a resource is named by its address, such as flow.nightly"
        return error("no-settings", f"{directory} is a file", hint)
    if not directory.is_dir():
        return error("no-settings", f"there is no directory {directory}", "check its name")
    absolute = directory.resolve()
    above = next((folder for folder in absolute.parents if (folder / SETTINGS_FILE).is_file()), None)
    hint = f"name the project's directory, {above}" if above else _INIT_HINT
    return error("no-settings", f"there is no {SETTINGS_FILE} in {absolute}", hint)
