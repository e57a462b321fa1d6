"""The same pairs under other encoders: `compare` for a session, `check` for an exported set. Neither stores a score."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from multimon_core.compute.stats import Rate, paraphrase_percentile, wilson
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.pairs.calibration import paraphrase_cosines, session_paraphrases
from multimon_core.pairs.categories import Kind, list_categories
from multimon_core.pairs.jobs import CheckArgs, CompareArgs
from multimon_core.pairs.pair import Texts
from multimon_core.pairs.pair_files import read_pairs
from multimon_core.pairs.queries import differing_pairs, require_pairs
from multimon_core.pairs.results import COMPARISON, CategoryRate, Checked, Comparison, EncoderRate
from multimon_core.pairs.scoring import Checker, similarities
from multimon_core.store.cases import Label


def compare(work: Work, args: CompareArgs) -> Comparison:
    """A pair whose meanings differ fails under an encoder that puts it closer than `percentile` of true paraphrases."""
    require_pairs(work.session)
    names = list(dict.fromkeys(args.encoders))
    if len(names) < 2:
        names = list(dict.fromkeys([work.settings.encoder, *names]))
    if len(names) < 2:
        raise InputError("Name at least one other encoder with --encoder.")
    pairs = differing_pairs(work.session, work.settings.min_different)
    if not pairs:
        raise InputError("No pair in the session has been verified or kept, so there is nothing to compare on.")
    ids = {category.name: category.id for category in list_categories(work.session)}
    results: list[EncoderRate] = []
    for name in names:
        failed = _fails(work, name, [pair.texts for pair in pairs], args.percentile)
        rates = _rates([pair.category or Kind.OTHER for pair in pairs], failed)
        tested = [fails for pair, fails in zip(pairs, failed, strict=True) if not pair.is_control]
        categories: list[CategoryRate] = [
            {"id": ids.get(category), "name": category, **rates[category]}
            for category in dict.fromkeys([*ids, Kind.OTHER])
            if category in rates and category != Kind.CONTROL
        ]
        overall = wilson(sum(tested), len(tested))
        results.append({"encoder": name, **overall, "categories": categories, "control": rates.get(Kind.CONTROL)})
    result = Comparison(encoders=results, percentile=args.percentile, found_with=work.settings.encoder)
    work.session.set(COMPARISON, result)
    return result


def check(work: Work, args: CheckArgs) -> Checked:
    """The share of a set that the encoder still fails on."""
    rows, max_rate, percentile = read_pairs(Path(args.table), args.encoding), args.max_rate, args.percentile
    texts = [(row.text_a, row.text_b) for row in rows]
    alike = _fails(work, work.settings.encoder, texts, percentile)
    work.progress.update("verifying")
    # A person who kept a pair has settled that its meanings differ.
    doubtful = [
        pair for pair, row, near in zip(texts, rows, alike, strict=True) if near and row.label.lower() != Label.KEEP
    ]
    different = dict(zip(doubtful, Checker(work).different(doubtful), strict=True)) if doubtful else {}
    failed = [
        near and (pair not in different or different[pair] > work.settings.min_different)
        for pair, near in zip(texts, alike, strict=True)
    ]
    overall = wilson(sum(failed), len(failed))
    return {
        **overall,
        "encoder": work.settings.encoder,
        "min_similarity": work.settings.min_similarity if percentile is None else None,
        "percentile": percentile,
        "max_rate": max_rate,
        "passed": max_rate is None or sum(failed) / len(failed) <= max_rate,
        "categories": [
            {"name": name, **rate}
            for name, rate in _rates([row.category or Kind.OTHER for row in rows], failed).items()
        ],
    }


def _fails(work: Work, name: str, pairs: Sequence[Texts], percentile: float | None) -> list[bool]:
    """Whether each pair embeds alike: by calibrated percentile or, with none, by the raw threshold."""
    work.progress.update("loading the encoder")
    remembered = work.session.settings.get("encoder")
    encoder = work.models.text_encoder("encoder" if name == remembered else "rival", name)
    cosines = similarities(encoder, pairs, work.progress)
    if percentile is None:
        return [cosine >= work.settings.min_similarity for cosine in cosines]
    paraphrases = paraphrase_cosines(encoder, session_paraphrases(work), work.progress)
    return [
        paraphrase_percentile(paraphrases, pair, cosine) >= percentile
        for pair, cosine in zip(pairs, cosines, strict=True)
    ]


def _rates(categories: Sequence[str], failed: Sequence[bool]) -> dict[str, Rate]:
    outcomes: defaultdict[str, list[bool]] = defaultdict(list)
    for category, fails in zip(categories, failed, strict=True):
        outcomes[category].append(fails)
    return {category: wilson(sum(found), len(found)) for category, found in outcomes.items()}
