"""The Probes tool's declaration."""

from multimon_core.probes.export import EXPORTER
from multimon_core.probes.jobs import ASK_STORED, EXPLAIN, MMMU_ASK, MMMU_SCORE, POPE_ASK, POPE_BUILD, POPE_SCORE
from multimon_core.probes.queries import CASES, FILTERS
from multimon_core.probes.results import ErrorKind
from multimon_core.store.cases import FAIL_OR_PASS
from multimon_core.tool import Tool

TOOL = Tool(
    purpose="for whether a model says only what is there",
    cases=CASES,
    labels=(*FAIL_OR_PASS, *ErrorKind),
    filters=FILTERS,
    jobs=(POPE_BUILD, POPE_ASK, POPE_SCORE, ASK_STORED, MMMU_ASK, MMMU_SCORE, EXPLAIN),
    exporter=EXPORTER,
)
