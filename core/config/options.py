"""One declaration for an argument or a setting. Its flag, help, form field, keyword and checks all come from it."""

import math
import os
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from enum import Enum, StrEnum, auto
from numbers import Number
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Union, dataclass_transform, get_args, get_origin

from multimon_core.errors import InputError


class Role(Enum):
    """What a text names, where that is something on disk."""

    INPUT = auto()
    CORPUS = auto()
    OUTPUT = auto()
    OUTPUT_TABLE = auto()
    NEW_FOLDER = auto()
    FOLDER = auto()
    MODEL = auto()


WRITTEN = (Role.OUTPUT, Role.OUTPUT_TABLE, Role.NEW_FOLDER, Role.FOLDER)
InputPath = Annotated[str, Role.INPUT]
# A path, or the name of a corpus to download.
CorpusPath = Annotated[str, Role.CORPUS]
OutputPath = Annotated[str, Role.OUTPUT]
OutputTable = Annotated[str, Role.OUTPUT_TABLE]
NewFolder = Annotated[str, Role.NEW_FOLDER]
# A folder that gains files, and is made if need be.
OutputFolder = Annotated[str, Role.FOLDER]
# A model's name, which may hold a path.
ModelId = Annotated[str, Role.MODEL]

_TRUTH = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Option:
    # Without a help text it has no flag: only the app and Python give it.
    help: str = ""
    # A dataclass takes a plain MISSING for no default at all.
    default: Any = field(default_factory=lambda: MISSING)
    least: float | None = None
    most: float | None = None
    # Whether `least` itself is too little.
    above: bool = False
    positional: bool = False
    # The flag, where it is not the field's name.
    flag: str = ""
    metavar: str | None = None
    # What a form calls it, and shows while it is empty.
    label: str = ""
    hint: str = ""
    # What an emptied field of a form stands for, where that is not the default.
    empty: Any = None
    # What a form says for false and for true.
    words: tuple[str, str] = ("no", "yes")
    # Whether several are typed on one line, with commas between them.
    commas: bool = False
    # Whether giving its flag twice is an error, since a user would expect both to count.
    once: bool = False
    # The rest is read from the field's name and annotation.
    name: str = ""
    types: tuple[type, ...] = (str,)
    many: bool = False
    choices: tuple[str, ...] = ()
    role: Role | None = None

    @property
    def required(self) -> bool:
        return self.default is MISSING

    @property
    def flag_name(self) -> str:
        return self.flag or self.name.replace("_", "-")

    def parse(self, value: Any, called: str = "") -> Any:
        """The value in its declared type. None stands for the default. `called` names it in an error."""
        called = called or (self.name if self.positional or not self.help else f"--{self.flag_name}")
        if value is None and not self.required:
            return self.default
        if value is None:
            raise InputError(f"{called} is needed.")
        is_single = isinstance(value, str | os.PathLike | Number)
        if self.many:
            items = tuple(self._parse_one(item, called) for item in ([value] if is_single else value))
            if self.required and not items:
                raise InputError(f"{called} is needed.")
            return items
        if self.commas and not is_single:
            return _joined([self._parse_one(item, called) for item in value], called)
        return self._parse_one(value, called)

    def as_text(self, value: Any) -> str:
        """As a person would type it."""
        if value is None or value is MISSING:
            return ""
        if isinstance(value, bool):
            return self.words[1] if value else self.words[0]
        if isinstance(value, list | tuple):
            return ", ".join(map(self.as_text, value))
        return f"{value:.12g}" if isinstance(value, float) else str(value)

    def _parse_one(self, value: Any, called: str) -> Any:
        try:
            parsed = _converted(value, self.types)
            if self._allows(parsed):
                return parsed
        except (TypeError, ValueError, KeyError, OverflowError):
            pass
        raise InputError(f"{called} must be {self._expected()}, not {value!r}.")

    def _allows(self, value: Any) -> bool:
        if self.choices:
            return value in self.choices
        if self.least is None:
            return True
        if self.above and value == self.least:
            return False
        return self.least <= value <= (math.inf if self.most is None else self.most)

    def _expected(self) -> str:
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        kind = {bool: "true or false", int: "a whole number", float: "a number", tuple: "a list"}
        lower = "" if self.least is None else f" {'above' if self.above else 'from'} {self.least}"
        upper = "" if self.most is None else f" up to {self.most}"
        return kind.get(self.types[0], "a text") + lower + upper


def option(help: str = "", *, default: Any = MISSING, **details: Any) -> Any:
    """A field of a dataclass. The keywords are those of `Option`."""
    return field(default=default, metadata={"option": Option(help, default, **details)})


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(option,))
class Declared:
    """Every subclass is a frozen dataclass whose fields are options. Each is checked and given its type when set."""

    _options: ClassVar[Mapping[str, Option]]

    def __init_subclass__(cls) -> None:
        own = fields(dataclass(frozen=True, kw_only=True)(cls))  # type: ignore[arg-type]
        cls._options = {one.name: _annotated(replace(one.metadata["option"], name=one.name), one.type) for one in own}

    def __post_init__(self) -> None:
        for name, declared in options_of(type(self)).items():
            object.__setattr__(self, name, declared.parse(getattr(self, name)))


def options_of(declared: type[Declared]) -> Mapping[str, Option]:
    return declared._options


def _annotated(option: Option, annotation: Any) -> Option:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        members = tuple(part for part in parts if part is not NoneType)
        return _annotated(option, members[0]) if len(members) == 1 else replace(option, types=members)
    if origin is tuple and parts[-1] is Ellipsis:
        return _annotated(replace(option, many=True), parts[0])
    if origin is Annotated:
        return replace(option, role=parts[1])
    if origin is Literal:
        return replace(option, choices=parts)
    if origin is None and issubclass(annotation, StrEnum):
        return replace(option, types=(annotation,), choices=tuple(map(str, annotation)))
    return replace(option, types=(origin or annotation,))


def _converted(value: Any, types: tuple[type, ...]) -> Any:
    wanted = types[0]
    if type(value) in types:
        return value
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if wanted is bool:
        return _TRUTH[str(value).lower()]
    if isinstance(value, str | Number) == (wanted is tuple):
        raise TypeError
    if wanted is int and not isinstance(value, str) and int(value) != value:
        raise ValueError
    return wanted(value)


def _joined(items: list[str], called: str) -> str:
    if ambiguous := [item for item in items if "," in item]:
        raise InputError(f"Commas separate the items of {called}, so {ambiguous[0]!r} cannot hold one.")
    return ", ".join(items)
