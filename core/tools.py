"""The list of tools, in the order of their tabs. Each has a folder of its name here and in `multimon_tui/tabs`."""

import pkgutil
from typing import Any

from multimon_core.jobs.kinds import JobKinds
from multimon_core.tool import Tool

_NAMES = ("pairs", "images", "captions", "probes", "sets")

TOOLS: dict[str, Tool[Any]] = {name: pkgutil.resolve_name(f"multimon_core.{name}.tool:TOOL") for name in _NAMES}
# Whatever has cases, by name: the tools, and then their parts.
WITH_CASES = TOOLS | {part.name: part for tool in TOOLS.values() for part in tool.parts}
JOB_KINDS: JobKinds = {kind.name: kind for tool in TOOLS.values() for kind in tool.jobs}
