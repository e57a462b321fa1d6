"""The list of tools, in the order of their tabs. Each has a folder of its name here and in `multimon_tui/tabs`."""

import pkgutil
from typing import Any

from multimon_core.demos.jobs import EXAMPLE
from multimon_core.harm.tool import TRIALS
from multimon_core.jobs.kinds import JobKinds
from multimon_core.repair.jobs import REPAIR
from multimon_core.tool import Tool

_NAMES = ("pairs", "images", "captions", "probes", "sets")

TOOLS: dict[str, Tool[Any]] = {name: pkgutil.resolve_name(f"multimon_core.{name}.tool:TOOL") for name in _NAMES}
# The main job's later steps, harm and repair, have folders too, but are reached from the Pairs tab.
WITH_CASES: dict[str, Tool[Any]] = TOOLS | {TRIALS.name: TRIALS}
JOB_KINDS: JobKinds = {
    kind.name: kind for own in (*(tool.jobs for tool in WITH_CASES.values()), (REPAIR, EXAMPLE)) for kind in own
}
# By folder, in the order of the help.
PURPOSES = {
    "pairs": TOOLS["pairs"].purpose,
    "harm": TRIALS.purpose,
    "repair": "to fix the encoder",
    **{name: tool.purpose for name, tool in TOOLS.items()},
}
