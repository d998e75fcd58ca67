"""Commands, arguments and flags, as click knows them."""

from contextlib import suppress
from unittest import mock

import click

from tests.promises.pins import assert_kept, released, subject
from tests.support.world import run_command

PINNED = released("commands.txt")
SUBJECTS = set(map(subject, PINNED))
LARGE = 1_000_000  # stands for "no upper limit"


def root_command():
    with mock.patch.object(click.Command, "main", autospec=True, return_value=0) as main:
        run_command([], {})
    return main.call_args.args[0]


def command_facts(path, command, parent=None):
    yield f"{path}: is a command"
    context = click.Context(command, parent, **command.context_settings)
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for position, argument in enumerate(arguments, 1):
        yield from parameter_facts(f"{path} <argument {position}>", argument, context)
    for option in command.get_params(context):
        if isinstance(option, click.Option):
            yield from option_facts(path, option, context)
    if isinstance(command, click.Group):
        hidden = {name.split()[-1] for name in SUBJECTS if name.rpartition(" ")[0] == path}
        for name in hidden.union(command.list_commands(context)):
            if child := command.get_command(context, name):
                yield from command_facts(f"{path} {name}", child, context)


def option_facts(path, option, context):
    """A flag may get a new name, as long as it keeps the released one too."""
    spellings = [*option.opts, *option.secondary_opts]
    names = [f"{path} {spelling}" for spelling in sorted(spellings, key=len, reverse=True)]
    name = next((name for name in names if name in SUBJECTS), names[0])
    yield from (f"{name}: is also {other}" for other in spellings if f"{path} {other}" != name)
    yield from parameter_facts(name, option, context)


def parameter_facts(name, parameter, context):
    details = parameter.to_info_dict()
    if getattr(parameter, "count", False):
        yield f"{name}: counts how often it is given"
    elif details.get("is_flag"):
        yield f"{name}: takes no value"
    else:
        count = "any number of values" if parameter.nargs == -1 else f"{parameter.nargs} value"
        yield f"{name}: takes {count} ({type_name(parameter.type)})"
        yield from (f"{name}: accepts {value}" for value in accepted(name, parameter, context))
    if parameter.required:
        yield f"{name}: is required"
    elif str(details["default"]) in ("None", "False", "()", ""):
        yield f"{name}: has no default"
    else:
        yield f"{name}: defaults to {details['default']}"
    if parameter.multiple:
        yield f"{name}: repeats"
    variables = [parameter.envvar] if isinstance(parameter.envvar, str) else parameter.envvar or ()
    yield from (f"{name}: is read from {variable}" for variable in variables)


def type_name(kind):
    if isinstance(kind, click.Path):
        return f"existing {kind.name}" if kind.exists else kind.name
    name = kind.name.removesuffix(" range")
    return name if name in ("integer", "float", "boolean", "choice") else "text"  # a parser's name is private


def accepted(name, parameter, context):
    """Released values are tried, so that a longer list of choices or a wider range passes."""
    kind = parameter.type
    values = [fact.partition(": accepts ")[2] for fact in PINNED if fact.startswith(f"{name}: accepts ")]
    if isinstance(kind, click.Choice):
        values += kind.choices
    elif isinstance(kind, click.IntRange | click.FloatRange):
        values += [kind.min or 0, kind.max or LARGE]
    for value in values:
        with suppress(click.BadParameter):
            kind.convert(str(value), parameter, context)
            yield value


def is_newly_required(fact):
    command = subject(fact).partition(" -")[0].partition(" <")[0]
    return fact.endswith(": is required") and command in SUBJECTS


def test_commands_keep_their_arguments_and_flags():
    today = set(command_facts("kbc-iac", root_command()))
    once_required = {fact for fact in PINNED if fact.endswith(": is required")}  # these may become optional

    assert_kept("commands.txt", today | once_required, breaks=is_newly_required)
