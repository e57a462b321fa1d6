"""A session's pairs under other encoders. No score is stored."""

from collections import Counter
from collections.abc import Collection, Sequence

from multimon_core.compute.stats import paraphrase_percentile, wilson
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.calibration import paraphrase_cosines, session_paraphrases
from multimon_core.pairs.categories import CategoryKind, list_categories
from multimon_core.pairs.figures import mean_severity
from multimon_core.pairs.jobs import CompareArgs
from multimon_core.pairs.pair import Pair, Texts
from multimon_core.pairs.queries import require_pairs, text_pairs
from multimon_core.pairs.results import COMPARISON, CategoryRate, Compared, EncoderComparison, EncoderRate
from multimon_core.pairs.scoring import similarities
from multimon_core.pairs.session_models import named_encoder
from multimon_core.pairs.severity import severities


def compare(work: Work, args: CompareArgs) -> EncoderComparison:
    """Severity under each encoder. A pair also fails under one that puts it closer than `percentile` of paraphrases."""
    require_pairs(work.session)
    names = list(dict.fromkeys(args.encoders))
    if len(names) < 2:
        names = list(dict.fromkeys([work.settings.encoder, *names]))
    if len(names) < 2:
        raise InputError("Name at least one other encoder with --encoder.")
    everyone = text_pairs(work.session)
    pairs = [pair for pair in everyone if pair.differs]
    if not pairs:
        raise InputError("No pair in the session has been verified or kept, so there is nothing to compare on.")
    # Every category keeps its row, also one with nothing to compare on.
    rows = {
        one.id: one.name
        for one in list_categories(work.session)
        if one.kind not in (CategoryKind.VISUAL, CategoryKind.CONTROL)
    }
    if any(pair.finding_id is None for pair in everyone):
        rows[0] = "not sorted yet" if rows else CategoryKind.OTHER
    sizes = Counter(pair.finding_id or 0 for pair in everyone)
    controls = {pair.finding_id or 0 for pair in everyone if pair.is_control}
    results: list[EncoderRate] = []
    for name in names:
        encoder, texts = named_encoder(work, name), [pair.texts for pair in pairs]
        failed = embed_alike(work, encoder, texts, args.percentile)
        outcomes = list(zip(pairs, failed, severities(encoder, texts, work.progress), strict=True))
        categories: list[CategoryRate] = [
            {"id": id_ or None, "name": title, **_compared(outcomes, [id_], sizes)} for id_, title in rows.items()
        ]
        control = _compared(outcomes, controls, sizes) if controls else None
        results.append(
            {"encoder": name, **_compared(outcomes, rows, sizes), "categories": categories, "control": control}
        )
    result = EncoderComparison(encoders=results, percentile=args.percentile, found_with=work.settings.encoder)
    work.session.set(COMPARISON, result)
    return result


def _compared(
    outcomes: Sequence[tuple[Pair, bool, float | None]], ids: Collection[int], sizes: Counter[int]
) -> Compared:
    """Over these categories. An outcome is a pair, whether it fails, and its severity."""
    own = [(fails, severity) for pair, fails, severity in outcomes if (pair.finding_id or 0) in ids]
    rate = wilson(sum(fails for fails, _ in own), len(own))
    return {**mean_severity(severity for _, severity in own), **rate, "size": sum(sizes[id_] for id_ in ids)}


def embed_alike(work: Work, encoder: TextEncoder, pairs: Sequence[Texts], percentile: float | None) -> list[bool]:
    """Whether each pair embeds alike: by calibrated percentile or, with none, by the raw threshold."""
    cosines = similarities(encoder, pairs, work.progress)
    if percentile is None:
        return [cosine >= work.settings.min_similarity for cosine in cosines]
    paraphrases = paraphrase_cosines(encoder, session_paraphrases(work), work.progress)
    return [
        paraphrase_percentile(paraphrases, pair, cosine) >= percentile
        for pair, cosine in zip(pairs, cosines, strict=True)
    ]
