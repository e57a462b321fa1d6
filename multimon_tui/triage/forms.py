"""Forms made from the declarations of arguments and settings."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from multimon_core.config.options import Option, Role, options_of
from multimon_core.errors import InputError
from multimon_core.jobs import queue
from multimon_core.jobs.arguments import Arguments, InspectArgs
from multimon_core.jobs.kinds import Args, JobKind, Result
from multimon_core.readers.downloads import is_named
from multimon_core.readers.precheck import is_quick
from multimon_core.settings import MODEL, OPTIONS, Settings, resolve
from multimon_core.store.sessions import Key
from multimon_core.triage.exporting import export_cases
from multimon_core.triage.views import View, check_view
from multimon_tui.figures import counted, inspection, roles_table
from multimon_tui.triage.dialogs import Field, Form, Outcome, TableForm, confirmation, tables_page
from multimon_tui.triage.screen import TriageScreen

Values = Mapping[str, Any]
# The vision-language model that a form last named, and its server.
_LAST_ASKED = Key[list[str]]("last asked")
# A comma elsewhere is part of a column's name.
_BETWEEN_ROLES = re.compile(r"\s*,\s*(?=[^,=]+=)")


def option_form(
    title: str, options: Sequence[Option], values: Values, submit: Callable[[dict[str, Any]], Outcome], note: str = ""
) -> Form:
    """Each field starts with its value or else its default. `submit` gets them by name, checked and typed."""

    def read(*texts: str) -> Outcome:
        return submit({option.name: _read(option, text) for option, text in zip(options, texts, strict=True)})

    fields = [
        Field(_label(one), one.as_text(values.get(one.name, one.default)), _hint(one), is_path=one.role is not None)
        for one in options
    ]
    names = [option.name for option in options]
    return (
        TableForm(title, fields, read, note, names.index("role"))
        if "role" in names
        else Form(title, fields, read, note)
    )


def declared(
    arguments: type[Arguments], names: Sequence[str | Option], labels: Mapping[str, str] | None = None
) -> list[Option]:
    """The options of these names: arguments or, failing that, settings. `labels` renames some, for one form."""
    known = {**OPTIONS, **options_of(arguments)}
    options = [name if isinstance(name, Option) else known[name] for name in names]
    return [replace(option, label=(labels or {}).get(option.name, option.label)) for option in options]


def job_form(
    screen: TriageScreen[Any],
    kind: JobKind[Args, Result],
    title: str,
    names: Sequence[str | Option],
    *,
    values: Values | None = None,
    labels: Mapping[str, str] | None = None,
    note: str = "",
    prepare: Callable[[Args, Settings], Args] | None = None,
    remembered: Callable[[Args], Values] = lambda _: {},
    then: Callable[[Result], object] | None = None,
) -> Outcome:
    """Ask for these arguments and settings, and queue the job. An option stands for its name, worded for this form.

    `values` are what the fields start with, and also give arguments and settings that are not asked for.
    `prepare` may refuse what was typed, or add to it. `remembered` gives settings that outrank the session's.
    """
    own, given = options_of(kind.arguments), dict(values or {})
    if "role" in own and any(option.role in (Role.INPUT, Role.CORPUS) for option in declared(kind.arguments, names)):
        names = [*names, "role"]

    def submit(typed: dict[str, Any]) -> Outcome:
        chosen = given | typed
        args = kind.arguments.from_keywords({name: value for name, value in chosen.items() if name in own})
        flags = {name: value for name, value in chosen.items() if name not in own and value is not None}
        settings = resolve(screen.app.flags | flags, {**screen.session.settings, **remembered(args)})
        queue.check_outputs_of(screen.session, args, settings)
        args = prepare(args, settings) if prepare else args
        outputs = args.paths(Role.OUTPUT, Role.OUTPUT_TABLE)
        return _unless_replacing(screen, outputs, lambda: screen.enqueue(kind, args, then, settings))

    in_force = {name: value for name, value in vars(screen.settings).items() if name not in own}
    return screen.app.ask(option_form(title, declared(kind.arguments, names, labels), in_force | given, submit, note))


def inspect_form(screen: TriageScreen[Any]) -> Outcome:
    def submit(typed: dict[str, Any]) -> Outcome:
        args = InspectArgs.from_keywords(typed)
        # A small file is read at once, so that a doubt is settled in this form.
        early = args.inspected() if is_quick(Path(args.file).expanduser()) else None

        async def show() -> None:
            read = early or await screen.app.in_thread("Reading", screen.session, lambda _: args.inspected())
            title = Path(args.file).name
            await screen.app.ask(tables_page(title, [roles_table(read)], read.get("remark", ""), inspection(read)))

        return show()

    return screen.app.ask(option_form("Inspect a file", declared(InspectArgs, ["file", "kind", "role"]), {}, submit))


def last_asked(screen: TriageScreen[Any]) -> dict[str, str]:
    """The settings `model` and `model_url` as a form last gave them, if one has."""
    return dict(zip(MODEL, screen.session.get(_LAST_ASKED) or (), strict=False))


def remember_asked(screen: TriageScreen[Any], args: Args, settings: Settings) -> Args:
    """The `prepare` of a form whose job needs a vision-language model."""
    if not settings.model:
        raise InputError("Name a vision-language model, by id or folder, or as openai:MODEL.")
    screen.session.set(_LAST_ASKED, [settings.model, settings.model_url])
    return args


def export_form(screen: TriageScreen[Any], ending: str, check: Callable[[Any], None] | None = None) -> Outcome:
    """The file is named after the session, with this ending. `check` may refuse the arguments."""
    exporter = screen.TOOL.exporter

    def submit(typed: dict[str, Any]) -> Outcome:
        args = exporter.arguments(**typed)
        path = Path(args.path).expanduser()
        exporter.check(screen.session, path)
        check_view(screen.session, View(screen.TOOL, args.where))
        if check:
            check(args)

        async def write() -> None:
            result = await screen.app.in_thread(
                "Exporting", screen.session, partial(export_cases, tool=screen.TOOL, args=args)
            )
            missing = f" {result['missing']:,} could not be read." if result.get("missing") else ""
            remark = result.get("remark", "")
            written = counted(result["written"], screen.exported_noun(args))
            screen.status.say(f"Wrote {written} to {path}, with a manifest.{missing} {remark}", 15)

        return _unless_replacing(screen, [path], write)

    # The path comes first, and the filter last.
    options = sorted(options_of(exporter.arguments).values(), key=lambda one: (one.name != "path", one.name == "where"))
    choices = [f"{_label(one)}: {_hint(one)}." for one in options if one.types == (bool,)]
    note = f"{exporter.format_list}\n{' '.join(choices)}"
    return screen.app.ask(option_form("Export", options, {"path": named_after(screen, ending)}, submit, note))


def named_after(screen: TriageScreen[Any], ending: str) -> str:
    """A name for a file, from the session's."""
    return re.sub(r"[^\w-]+", "-", screen.session.name) + ending


def _unless_replacing(screen: TriageScreen[Any], paths: Sequence[Path], write: Callable[[], Outcome]) -> Outcome:
    if existing := [path for path in paths if path.is_file()]:
        return screen.app.ask(confirmation(f"{existing[0]} exists", "Yes, replace it", write))
    return write()


def _label(option: Option) -> str:
    return option.label or option.name.replace("_", " ").capitalize()


def _hint(option: Option) -> str:
    return option.hint or " or ".join(option.words if option.types == (bool,) else option.choices)


def _read(option: Option, text: str) -> Any:
    if not text and option.empty is None and not option.required:
        return None
    value: Any = text or option.empty
    if option.types == (bool,):
        if text.lower() not in option.words:
            raise InputError(f"{_label(option)} is {' or '.join(option.words)}.")
        value = text.lower() == option.words[1]
    if option.choices and text:
        value = ", ".join(option.choices) if option.many and text.lower() == "all" else text.lower()
    # A plain text may hold a comma, and so may a path that exists.
    if option.many and (option.role or option.choices) and text and not Path(text).expanduser().exists():
        value = [item.strip() for item in value.split(",") if item.strip()]
    if option.name == "role":
        value = _BETWEEN_ROLES.split(text)
    value = option.parse(value, called=_label(option))
    if option.role in (Role.INPUT, Role.CORPUS):
        for path in value if option.many else [value]:
            if not (Path(path).expanduser().exists() or (option.role is Role.CORPUS and is_named(path))):
                raise InputError(f"{path} does not exist. Check the path.")
    return value
