"""The command line and the Python class, described as plain data."""

import inspect
import json
from pathlib import Path

import click

HERE = Path(__file__).parent
REQUIRED = "required"


def recorded(name):
    return json.loads((HERE / name).read_text(encoding="utf-8"))


def describe_commands(group, path=()):
    """Each command by its words, with its positionals in order and its flags by their spellings."""
    commands = {}
    for name, command in sorted(group.commands.items()):
        words = (*path, name)
        if isinstance(command, click.Group):
            commands |= describe_commands(command, words)
        if isinstance(command, click.Group) and not command.invoke_without_command:
            continue
        positionals = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
        flags = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
        commands[" ".join(words)] = {
            "positionals": [_describe_value(parameter) for parameter in positionals],
            "flags": {" ".join(flag.opts + flag.secondary_opts): _describe_value(flag) for flag in flags},
        }
    return commands


def _describe_value(parameter):
    kind = parameter.type
    if getattr(parameter, "is_flag", False):
        return {"takes": "nothing"}
    if isinstance(kind, click.Choice):
        value = {"takes": "choice", "choices": list(kind.choices)}
    elif isinstance(kind, click.types.IntParamType):
        value = {"takes": "integer"}
    elif isinstance(kind, click.types.FloatParamType):
        value = {"takes": "number"}
    elif isinstance(kind, click.Path):
        value = {"takes": "path"}
    else:
        value = {"takes": "text"}
    if getattr(kind, "min", None) is not None:
        value["above" if kind.min_open else "least"] = kind.min
    if getattr(kind, "max", None) is not None:
        value["most"] = kind.max
    if parameter.multiple or parameter.nargs == -1:
        value["repeatable"] = True
    if parameter.required:
        value["required"] = True
    return value


def describe_parameters(function):
    """Each parameter in order, spelt as in a signature, with its default."""
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    described = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind in stars:
            described[stars[parameter.kind] + name] = "any number"
        elif parameter.default is parameter.empty:
            described[name] = REQUIRED
        else:
            # A default that is an object, such as the silent progress, is only known to be there.
            described[name] = json.loads(json.dumps(parameter.default, default=lambda _: "optional"))
    return described


def describe_class(opened):
    """The public methods and attributes of an instance."""
    methods, attributes = {"__init__": describe_parameters(type(opened))}, []
    for name in dir(opened):
        if name.startswith("_"):
            continue
        if inspect.ismethod(member := getattr(opened, name)):
            methods[name] = describe_parameters(member)
        else:
            attributes.append(name)
    return {"attributes": attributes, "methods": methods}
