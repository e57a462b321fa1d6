"""Flags made from the declarations of arguments and settings."""

import functools
from collections.abc import Callable, Collection, Iterable
from dataclasses import MISSING, replace
from typing import Any

import click

from multimon_core.config.options import Option, Role, options_of
from multimon_core.jobs.arguments import Arguments, WithTables
from multimon_core.settings import OPTIONS

Decorator = Callable[[Any], Any]
FILE = click.Path(readable=False)
# As large as SQLite's integers go.
ID = click.IntRange(0, 2**63 - 1)
# It keeps a setting apart from an argument of the same name.
_SETTING = "setting_"


def together(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), function)


def argument_flags(arguments: type[Arguments] | Arguments, without: Collection[str] = ()) -> Decorator:
    """Given an instance, the help shows its values as the defaults."""
    declaring = arguments if isinstance(arguments, type) else type(arguments)
    options = options_of(declaring).values()
    declared = [replace(one, default=getattr(arguments, one.name, MISSING)) for one in options]
    declared = [option for option in declared if option.help and option.name not in without]
    if issubclass(declaring, WithTables):
        roles = f" The roles: {', '.join(declaring.role_names())}."
        declared = [replace(one, help=one.help + roles) if one.name == "role" else one for one in declared]
    return together(*map(_flag, sorted(declared, key=lambda option: not option.positional)))


def setting_flags(names: Iterable[str]) -> Decorator:
    options = (OPTIONS[name] for name in dict.fromkeys(names))
    return together(*(_flag(replace(one, name=_SETTING + one.name, flag=one.flag_name)) for one in options))


def split_settings(values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Of the flags that were given, the settings and the rest."""
    given = {name: value for name, value in values.items() if value is not None and value != ()}
    settings = {name.removeprefix(_SETTING): given.pop(name) for name in list(given) if name.startswith(_SETTING)}
    return settings, given


def _flag(option: Option) -> Decorator:
    """It has no default of its own, so that what was not given can be told from what was."""
    if option.positional:
        count = -1 if option.many else 1
        return click.argument(
            option.name, required=option.required, nargs=count, type=_type(option), metavar=option.metavar
        )
    flag = f"--{option.flag_name}"
    if option.types == (bool,):
        switch = flag if option.default is False else f"{flag}/--no-{option.flag_name}"
        return click.option(switch, option.name, is_flag=True, default=None, help=_help(option))
    details: dict[str, Any] = {"required": option.required, "multiple": option.many, "metavar": option.metavar}
    if option.once:
        details |= {"multiple": True, "callback": _only_one}
    if option.types == (tuple,):
        details["nargs"] = 2
    return click.option(flag, option.name, type=_type(option), help=_help(option), **details)


def _only_one(_: click.Context, flag: click.Parameter, values: tuple[str, ...]) -> str | None:
    if len(set(values)) > 1:
        raise click.BadParameter("This command takes it only once.", param=flag)
    return next(iter(values), None)


def _type(option: Option) -> click.ParamType[Any]:
    if option.choices:
        return click.Choice(option.choices)
    if option.role not in (None, Role.MODEL):
        return FILE
    if option.types == (int,):
        return click.INT if option.least is None else click.IntRange(option.least, option.most)  # type: ignore[arg-type]
    if option.types == (float,):
        return click.FLOAT if option.least is None else click.FloatRange(option.least, option.most, option.above)
    return click.STRING


def _help(option: Option) -> str:
    sentences = [option.help]
    if option.many:
        sentences.append("May be repeated.")
    if option.default is True:
        sentences.append(f"Default: --{option.flag_name}.")
    elif not option.required and option.default is not False and (default := option.as_text(option.default)):
        sentences.append(f"Default: {default.removesuffix('.')}.")
    return " ".join(sentences)


analyst = click.option(
    "--by", "analyst", metavar="NAME", help="Who you are, for labels and undo (or MULTIMON_ANALYST)."
)
common = together(
    click.option("--db", type=FILE, help="The database file (or MULTIMON_DB)."),
    click.option(
        "--session", help="A session's name. A job creates one of a new name. The default is this shell's last."
    ),
    setting_flags(("device", "precision", "ray", "seed")),
    click.option("--json", "as_json", is_flag=True, help="Print exactly one JSON object."),
)
detach = click.option("--detach", is_flag=True, help="Hand the job to the background worker and return.")
filtered = together(
    click.argument("query", metavar="[FILTER]...", nargs=-1),
    click.option("--limit", type=click.IntRange(0), help="List at most this many."),
)
