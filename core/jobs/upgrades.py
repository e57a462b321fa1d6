"""Noticing that Multimon has been upgraded under a running worker."""

import time
from pathlib import Path

from multimon_core.config.paths import file_stamp

_PACKAGE = Path(__file__).parents[1]
_QUIET_SECONDS, _MOST_WAITS = 2, 60


def installed_code() -> dict[Path, str]:
    """Changes with any upgrade, also one that keeps the version's number."""
    try:
        return {file: file_stamp(str(file)) for file in _PACKAGE.rglob("*.py")}
    except OSError:
        return {}


def wait_for_installer() -> None:
    """pip removes the old files before it writes the new ones."""
    for _ in range(_MOST_WAITS):
        before = installed_code()
        time.sleep(_QUIET_SECONDS)
        if before and before == installed_code():
            return
