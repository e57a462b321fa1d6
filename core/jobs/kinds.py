"""Every kind of job, and the function that does it. Named, not imported: the interface must not load them."""

import pkgutil
from collections.abc import Callable
from typing import Any

_FUNCTIONS = {
    "run": "pipeline:run",
    "scrape": "pipeline:scrape_and_calibrate",
    "score": "pipeline:score_and_calibrate",
    "generate": "pipeline:generate_and_calibrate",
    "gaps": "pipeline:gaps_and_calibrate",
    "categorize": "categorize:categorize",
    "calibrate": "calibration:calibrate",
    "compare": "rescoring:compare",
    "check": "rescoring:check",
    "embed": "corpus_vectors:embed_corpus",
    "search": "corpus_vectors:search_file",
    "score-typed": "importing:score_typed",
    "similar": "neighbours:similar_pairs",
    "learn": "learning:learn_order",
    "warm": "scoring:warm_up",
}
# The worker does these between the steps of whatever else it is doing.
QUICK = ("score-typed", "similar", "learn", "warm")
GENERATING = ("run", "generate")
# What these store goes into the session, so the manifest lists them.
SHAPING = ("run", "scrape", "score", "generate", "gaps", "categorize", "calibrate")


def function_for(kind: str) -> Callable[..., dict[str, Any]]:
    return pkgutil.resolve_name(f"multimon_core.pairs.{_FUNCTIONS[kind]}")
