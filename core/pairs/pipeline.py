"""The steps of the main job, chained."""

from collections.abc import Callable
from typing import Any

from multimon_core.config.model_names import parse_model_name
from multimon_core.jobs.work import Work
from multimon_core.pairs.calibration import ensure_calibrated
from multimon_core.pairs.categorizing.categorize import categories_json, categorize, sort_into_categories
from multimon_core.pairs.generation.generate import DEFAULT_COUNT, check_options, generate
from multimon_core.pairs.importing import probe_gaps, score_table
from multimon_core.pairs.queries import get_pairs, has_pairs
from multimon_core.pairs.scraping.scrape import scrape
from multimon_core.pairs.steering import Steering

_SCRAPE_OPTIONS = ("corpus", "column", "encoding", "embeddings", "threshold", "top", "engine")


def run(work: Work, steer: str = "", **options: Any) -> dict[str, Any]:
    """Scrape, categorize and generate. Resumed, it skips the steps that were finished."""
    scraping = {name: options.pop(name) for name in _SCRAPE_OPTIONS if name in options}
    # What would fail in the last step fails before the first.
    Steering(steer, options.get("avoid", ""), options.get("stray", 0.5))
    budget = options.get("count", DEFAULT_COUNT), options.get("max_tokens", 0), options.get("max_seconds", 0)
    work.replies.max_tokens = check_options(work, options.get("source", "both"), *budget).tokens
    if parse_model_name(work.settings.llm).is_served:
        work.models.language_model()

    def scrape_ids() -> dict[str, Any]:
        result = scrape(work, steer=steer, **scraping)
        return result | {"pairs": [pair["id"] for pair in result["pairs"]]}

    scraped = _once(work, "scrape", scrape_ids)
    generated: dict[str, Any] = {"pairs": []}
    if has_pairs(work.session):
        _once(work, "categorize", lambda: bool(categorize(work)))
        ensure_calibrated(work)
        generated = generate(work, steer=steer, **options)
        # An edit that was rare in the corpus can turn out to be a whole kind of failure in the subdomain.
        if not options.get("max_tokens") and not options.get("category"):
            sort_into_categories(work, with_model=work.settings.llm != "none", only_other=True)
    ids = [*scraped["pairs"], *(pair["id"] for pair in generated["pairs"])]
    return _with_pairs(work, scraped | generated | {"categories": categories_json(work)}, ids)


def scrape_and_calibrate(work: Work, **options: Any) -> dict[str, Any]:
    """With supplied vectors the encoder's weights are never loaded, so calibration waits for a later step."""
    result = scrape(work, **options)
    return result if options.get("embeddings") else _calibrated(work, result)


def generate_and_calibrate(work: Work, **options: Any) -> dict[str, Any]:
    return _calibrated(work, generate(work, **options))


def score_and_calibrate(work: Work, **options: Any) -> dict[str, Any]:
    return _calibrated(work, score_table(work, **options))


def gaps_and_calibrate(work: Work) -> dict[str, Any]:
    return _calibrated(work, probe_gaps(work))


def _calibrated(work: Work, result: dict[str, Any]) -> dict[str, Any]:
    if result["pairs"]:
        ensure_calibrated(work)
    return _with_pairs(work, result, [pair["id"] for pair in result["pairs"]])


def _with_pairs(work: Work, result: dict[str, Any], ids: list[int]) -> dict[str, Any]:
    return result | {"pairs": [pair.as_json() for pair in get_pairs(work.session, ids)]}


def _once(work: Work, step: str, compute: Callable[[], Any]) -> Any:
    if (result := work.checkpoint(step)) is None:
        result = compute()
        work.save_checkpoint(step, result)
    return result
