"""Completing a path while it is typed."""

import asyncio
import os
from itertools import islice

from textual.suggester import Suggester

from multimon_core.text.strings import inert, storable

# A folder of images may have millions of entries.
_MOST_LOOKED_AT = 20_000


class PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        """Of several paths with commas between them, the last. A slow disk must not hold up the keys."""
        rest = await asyncio.to_thread(completion, value.rpartition(", ")[2])
        return value + rest if rest else None


def completion(typed: str) -> str:
    """What all the names that start so have in common or, if that adds nothing, the rest of the first."""
    folder, start = os.path.split(typed)
    try:
        with os.scandir(os.path.expanduser(folder or ".")) as entries:
            fitting = (entry for entry in islice(entries, _MOST_LOOKED_AT) if entry.name.startswith(start))
            names = [f"{entry.name}/" if entry.is_dir() else entry.name for entry in fitting]
    except (OSError, ValueError):
        return ""
    names = sorted(name for name in names if inert(storable(name)) == name and (start or not name.startswith(".")))
    if not names or start in names:
        return ""
    return os.path.commonprefix(names).removeprefix(start) or names[0].removeprefix(start)
