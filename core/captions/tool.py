"""The Captions tool's declaration."""

from multimon_core.captions.export import EXPORTER
from multimon_core.captions.jobs import AUDIT, CHAIR, WRITE
from multimon_core.captions.queries import CASES, FILTERS
from multimon_core.store.cases import KEEP_OR_REJECT
from multimon_core.tool import Tool

TOOL = Tool(
    purpose="for errors that recur in captions",
    cases=CASES,
    labels=KEEP_OR_REJECT,
    filters=FILTERS,
    jobs=(AUDIT, CHAIR, WRITE),
    exporter=EXPORTER,
)
