"""Every kind of job, and the function that does it. Named, not imported: the interface must not load them."""

import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

_FUNCTIONS = {
    "run": "pairs.pipeline:run",
    "scrape": "pairs.pipeline:scrape_and_calibrate",
    "score": "pairs.pipeline:score_and_calibrate",
    "generate": "pairs.pipeline:generate_and_calibrate",
    "gaps": "pairs.pipeline:gaps_and_calibrate",
    "categorize": "pairs.categorizing.categorize:categorize",
    "calibrate": "pairs.calibration:calibrate",
    "compare": "pairs.rescoring:compare",
    "check": "pairs.rescoring:check",
    "embed": "pairs.scraping.corpus_vectors:embed_corpus",
    "search": "pairs.scraping.corpus_vectors:search_file",
    "score-typed": "pairs.importing:score_typed",
    "similar": "pairs.neighbours:similar_pairs",
    "learn": "pairs.learning:learn_order",
    "warm": "pairs.scoring:warm_up",
    "images-index": "images.indexing:index_pool",
    "images-round": "images.rounds:next_round",
    "images-sample": "images.rounds:draw_sample",
    "images-suggest": "images.suggesting:suggest_topics",
    "images-simulate": "images.simulation:simulate",
    "images-finetune": "images.finetuning:finetune",
    "images-import": "images.importing:import_tree",
    "blind-pairs": "handovers.blind_pairs:find_blind_pairs",
    "captions-audit": "captions.audit:audit",
    "captions-chair": "captions.chair:chair",
    "captions-write": "captions.writing:write_captions",
    "pope-build": "probes.pope_questions:build",
    "pope-ask": "probes.pope:ask",
    "pope-score": "probes.pope:score",
    "probes-ask": "probes.pope:ask_stored",
    "mmmu-ask": "probes.mmmu:ask",
    "mmmu-score": "probes.mmmu:score",
    "mmmu-explain": "probes.explaining:explain",
    "imageset": "sets.scorecard:score_sets",
    "contamination": "sets.contamination:check_contamination",
    "pictures-prompts": "sets.orders:write_prompts",
    "pictures-draw": "sets.drawing:draw_pairs",
    "pictures-import": "sets.drawing:import_pictures",
    "pictures-guess": "sets.guessing:guess_pictures",
}
# The worker does these between the steps of whatever else it is doing.
QUICK = ("score-typed", "similar", "learn", "warm", "images-round", "images-sample")
GENERATING = ("run", "generate")
# What these store goes into the session, so the manifest lists them.
SHAPING = (
    "run",
    "scrape",
    "score",
    "generate",
    "gaps",
    "categorize",
    "calibrate",
    "images-index",
    "images-round",
    "images-sample",
    "images-import",
    "blind-pairs",
    "captions-audit",
    "pope-ask",
    "pope-score",
    "probes-ask",
    "mmmu-ask",
    "mmmu-score",
    "mmmu-explain",
    "imageset",
    "contamination",
    "pictures-draw",
    "pictures-import",
    "pictures-guess",
)


def defaults_of(kind: str) -> dict[str, Any]:
    """What a job's arguments leave unsaid. A manifest spells these out, since a later release may change them."""
    steps = ("pairs.scraping.scrape:scrape",) * (kind in ("run", "scrape")) + (
        "pairs.generation.generate:generate",
    ) * (kind in GENERATING)
    if not _FUNCTIONS[kind].startswith("pairs."):
        steps = (_FUNCTIONS[kind],)
    parameters = (p for step in steps for p in inspect.signature(_resolve(step)).parameters.values())
    return {parameter.name: parameter.default for parameter in parameters if parameter.default is not parameter.empty}


def function_for(kind: str) -> Callable[..., dict[str, Any]]:
    return _resolve(_FUNCTIONS[kind])


def _resolve(name: str) -> Callable[..., dict[str, Any]]:
    return pkgutil.resolve_name(f"multimon_core.{name}")
