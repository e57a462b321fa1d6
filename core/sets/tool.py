"""The Sets tool's declaration."""

from multimon_core.sets import jobs
from multimon_core.sets.export import EXPORTER
from multimon_core.sets.queries import CASES, FILTERS
from multimon_core.sets.records import SetCaseSource, Sighting
from multimon_core.store.cases import KEEP_OR_REJECT, Label
from multimon_core.tool import Tool

TOOL = Tool(
    purpose="for generated images",
    cases=CASES,
    labels=KEEP_OR_REJECT,
    labels_by_source={SetCaseSource.DRAWN: (*Sighting, Label.OFF_TOPIC)},
    filters=FILTERS,
    jobs=(jobs.IMAGESET, jobs.CONTAMINATION, jobs.PROMPTS, jobs.DRAW, jobs.IMPORT, jobs.GUESS),
    exporter=EXPORTER,
)
