"""Results as plain text, for people."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from multimon_tui.figures import Table
from multimon_tui.headless.output import Listing, say, say_table

Shown = TypeVar("Shown")


def show_fields(result: Mapping[str, Any]) -> None:
    for name, value in result.items():
        shown = ", ".join(map(str, value)) if isinstance(value, list | Listing) else value
        say(f"{name}: {f'{value:.4g}' if isinstance(value, float) else shown}")


def unless_detached(show: Callable[[Any], None]) -> Callable[[Any], None]:
    """A job that went to the worker has no result yet."""

    def show_either(result: Mapping[str, Any]) -> None:
        if "job" in result:
            say(f"Job {result['job']} runs in the background. Watch it with `multimon` or `multimon jobs`.")
        else:
            show(result)

    return show_either


def tables_view(tables: Callable[[Shown], list[Table]]) -> Callable[[Shown], None]:
    def show(result: Shown) -> None:
        for position, table in enumerate(tables(result)):
            if position:
                say()
            say_table(*table)

    return show
