"""Every kind of job, and the function that does it. Named, not imported: the interface must not load them."""

import inspect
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


def defaults_of(kind: str) -> dict[str, Any]:
    """What a job's arguments leave unsaid. A manifest spells these out, since a later release may change them."""
    steps = ("scrape:scrape",) * (kind in ("run", "scrape")) + ("generate:generate",) * (kind in GENERATING)
    parameters = (p for step in steps for p in inspect.signature(_resolve(step)).parameters.values())
    return {parameter.name: parameter.default for parameter in parameters if parameter.default is not parameter.empty}


def function_for(kind: str) -> Callable[..., dict[str, Any]]:
    return _resolve(_FUNCTIONS[kind])


def _resolve(name: str) -> Callable[..., dict[str, Any]]:
    return pkgutil.resolve_name(f"multimon_core.pairs.{name}")
