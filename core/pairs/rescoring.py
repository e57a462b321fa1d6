"""The same pairs under other encoders: `compare` for a session, `check` for an exported set. Neither stores a score."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from multimon_core.compute.stats import Rate, paraphrase_percentile, wilson
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.calibration import paraphrase_cosines, session_paraphrases
from multimon_core.pairs.categories import Kind, list_categories
from multimon_core.pairs.figures import mean_severity
from multimon_core.pairs.jobs import CheckArgs, CompareArgs
from multimon_core.pairs.pair import Pair, Texts
from multimon_core.pairs.pair_files import read_pairs
from multimon_core.pairs.queries import require_pairs, text_pairs
from multimon_core.pairs.results import COMPARISON, CategoryRate, Checked, Compared, Comparison, EncoderRate
from multimon_core.pairs.scoring import Checker, similarities
from multimon_core.pairs.severity import severities
from multimon_core.store.cases import Label


def compare(work: Work, args: CompareArgs) -> Comparison:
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
    rows = {one.id: one.name for one in list_categories(work.session) if one.kind not in (Kind.VISUAL, Kind.CONTROL)}
    if any(pair.finding_id is None for pair in everyone):
        rows[0] = "not sorted yet" if rows else Kind.OTHER
    sizes = Counter(pair.finding_id or 0 for pair in everyone)
    controls = {pair.finding_id or 0 for pair in everyone if pair.is_control}
    results: list[EncoderRate] = []
    for name in names:
        encoder, texts = _encoder(work, name), [pair.texts for pair in pairs]
        failed = _fails(work, encoder, texts, args.percentile)
        outcomes = list(zip(pairs, failed, severities(encoder, texts, work.progress), strict=True))
        categories: list[CategoryRate] = [
            {"id": id_ or None, "name": title, **_compared(outcomes, [id_], sizes)} for id_, title in rows.items()
        ]
        control = _compared(outcomes, controls, sizes) if controls else None
        results.append(
            {"encoder": name, **_compared(outcomes, rows, sizes), "categories": categories, "control": control}
        )
    result = Comparison(encoders=results, percentile=args.percentile, found_with=work.settings.encoder)
    work.session.set(COMPARISON, result)
    return result


def _compared(
    outcomes: Sequence[tuple[Pair, bool, float | None]], ids: Collection[int], sizes: Counter[int]
) -> Compared:
    """Over these categories. An outcome is a pair, whether it fails, and its severity."""
    own = [(fails, severity) for pair, fails, severity in outcomes if (pair.finding_id or 0) in ids]
    rate = wilson(sum(fails for fails, _ in own), len(own))
    return {**mean_severity(severity for _, severity in own), **rate, "size": sum(sizes[id_] for id_ in ids)}


def check(work: Work, args: CheckArgs) -> Checked:
    """The share of a set that the encoder still fails on."""
    rows, max_rate, percentile = read_pairs(Path(args.table), args.encoding), args.max_rate, args.percentile
    texts = [(row.text_a, row.text_b) for row in rows]
    alike = _fails(work, _encoder(work, work.settings.encoder), texts, percentile)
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
        "unjudged": sum(alike) - sum(failed),
        "categories": [
            {"name": name, **rate}
            for name, rate in _rates([row.category or Kind.OTHER for row in rows], failed).items()
        ],
    }


def _encoder(work: Work, name: str) -> TextEncoder:
    work.progress.update("loading the encoder")
    return work.models.text_encoder("encoder" if name == work.session.settings.get("encoder") else "rival", name)


def _fails(work: Work, encoder: TextEncoder, pairs: Sequence[Texts], percentile: float | None) -> list[bool]:
    """Whether each pair embeds alike: by calibrated percentile or, with none, by the raw threshold."""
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
