"""The Pairs tool's declaration."""

from multimon_core.jobs.kinds import kinds_in
from multimon_core.pairs import jobs
from multimon_core.pairs.categories import rehome_orphans
from multimon_core.pairs.exports.export import EXPORTER
from multimon_core.pairs.pair import LABELS
from multimon_core.pairs.queries import CASES, FILTERS
from multimon_core.tool import Tool

TOOL = Tool(
    purpose="the main job: what an encoder fails to tell apart",
    cases=CASES,
    labels=LABELS,
    filters=FILTERS,
    jobs=kinds_in(jobs),
    exporter=EXPORTER,
    after_undo=rehome_orphans,
)
