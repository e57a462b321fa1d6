"""The Images tool's declaration."""

from multimon_core.images.export import EXPORTER
from multimon_core.images.jobs import BLIND_PAIRS, CHECK, FINETUNE, IMPORT, INDEX, ROUND, SAMPLE, SIMULATE, SUGGEST
from multimon_core.images.queries import CASES, FILTERS
from multimon_core.store.cases import FAIL_OR_PASS, Label
from multimon_core.tool import Tool

TOOL = Tool(
    purpose="for the kinds of image on which a model fails",
    cases=CASES,
    labels=(*FAIL_OR_PASS, Label.UNCLEAR),
    filters=FILTERS,
    jobs=(INDEX, ROUND, SAMPLE, SUGGEST, SIMULATE, FINETUNE, IMPORT, CHECK, BLIND_PAIRS),
    exporter=EXPORTER,
)
