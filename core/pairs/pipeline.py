"""The jobs that store pairs: the steps of the main job, alone and chained."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from multimon_core.config.model_names import parse_model_name
from multimon_core.jobs.arguments import Arguments
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import categories_json
from multimon_core.pairs.categorizing.categorize import sort_into_categories
from multimon_core.pairs.generation.generate import check_options, generate_pairs
from multimon_core.pairs.jobs import GenerateArgs, RunArgs, ScoreArgs, ScrapeArgs
from multimon_core.pairs.queries import get_pairs, has_pairs, require_pairs
from multimon_core.pairs.results import PairsResult
from multimon_core.pairs.scoring.calibration import ensure_calibrated
from multimon_core.pairs.scoring.importing import probe_gaps, score_rows
from multimon_core.pairs.scoring.pair_files import read_pairs
from multimon_core.pairs.scraping.scrape import scrape_corpus


def run(work: Work, args: RunArgs) -> PairsResult:
    """Scrape, categorize and generate. Resumed, it skips the steps that were finished."""
    # What would fail in the last step fails before the first.
    check_options(work, args)
    if parse_model_name(work.settings.llm).is_served:
        work.models.language_model()

    def scrape_ids() -> dict[str, Any]:
        result = scrape_corpus(work, args)
        return {**result, "pairs": _ids(result)}

    scraped = _once(work, "scrape", scrape_ids)
    generated: PairsResult = {"pairs": []}
    if has_pairs(work.session):
        _once(work, "categorize", lambda: bool(categorize(work, args)))
        ensure_calibrated(work)
        generated = generate_pairs(work, args)
        # An edit that was rare in the corpus can turn out to be a whole kind of failure in the subdomain.
        if not args.max_tokens and not args.category:
            sort_into_categories(work, with_model=work.settings.llm != "none", only_other=True)
    generated["categories"] = categories_json(work.session)
    return _with_pairs(work, scraped | generated, scraped["pairs"] + _ids(generated))


def scrape(work: Work, args: ScrapeArgs) -> PairsResult:
    """Supplied vectors may be another encoder's, so with them calibration waits for a later step."""
    result = scrape_corpus(work, args)
    return result if args.embeddings else _calibrated(work, result)


def categorize(work: Work, _: Arguments) -> PairsResult:
    require_pairs(work.session)
    sort_into_categories(work, with_model=work.settings.llm != "none")
    work.remember_language_model()
    return {"categories": categories_json(work.session)}


def generate(work: Work, args: GenerateArgs) -> PairsResult:
    return _calibrated(work, generate_pairs(work, args))


def score(work: Work, args: ScoreArgs) -> PairsResult:
    return _calibrated(work, score_rows(work, read_pairs(Path(args.table), args.reading, args.columns)))


def gaps(work: Work, _: Arguments) -> PairsResult:
    return _calibrated(work, probe_gaps(work))


def _calibrated(work: Work, result: PairsResult) -> PairsResult:
    if result["pairs"]:
        ensure_calibrated(work)
    return _with_pairs(work, result, _ids(result))


def _ids(result: PairsResult) -> list[int]:
    return [pair["id"] for pair in result["pairs"]]


def _with_pairs(work: Work, result: PairsResult, ids: list[int]) -> PairsResult:
    """Read afresh, since a later step may have given them a category or a percentile."""
    return {**result, "pairs": [pair.as_json() for pair in get_pairs(work.session, ids)]}


def _once(work: Work, step: str, compute: Callable[[], Any]) -> Any:
    if (result := work.checkpoint(step)) is None:
        result = compute()
        work.save_checkpoint(step, result)
    return result
