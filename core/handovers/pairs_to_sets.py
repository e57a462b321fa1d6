"""The jobs of the Sets tool that need the session's pairs. Each imports only its own method, since some are heavy."""

from collections.abc import Iterable

from multimon_core.export.manifest import Exported
from multimon_core.jobs.work import Work
from multimon_core.pairs.queries import Pair, failing_pairs, kept_pairs, text_pairs
from multimon_core.sets.jobs import (
    DrawArgs,
    Drawn,
    ImagesetArgs,
    ImportPicturesArgs,
    PicturesImported,
    PromptsArgs,
    ScoredSets,
)
from multimon_core.sets.records import UNCATEGORIZED, TextPair

_MOST_BLIND_PAIRS = 5000


def score_sets(work: Work, args: ImagesetArgs) -> ScoredSets:
    """The pairs show where the encoder is blind, unless they were found for another encoder."""
    from multimon_core.sets import scorecard

    same_encoder = work.session.settings.get("encoder", work.settings.encoder) == work.settings.encoder
    pairs = failing_pairs(work.session, _MOST_BLIND_PAIRS) if same_encoder else []
    return scorecard.score_sets(work, args, _handed(pairs))


def write_prompts(work: Work, args: PromptsArgs) -> Exported:
    from multimon_core.sets import orders

    return orders.write_prompts(work, args, _handed(kept_pairs(work.session)))


def draw_pairs(work: Work, args: DrawArgs) -> Drawn:
    from multimon_core.sets import drawing

    return drawing.draw_pairs(work, args, _handed(kept_pairs(work.session)))


def import_pictures(work: Work, args: ImportPicturesArgs) -> PicturesImported:
    from multimon_core.sets import drawing

    return drawing.import_pictures(work, args, _handed(text_pairs(work.session)))


def _handed(pairs: Iterable[Pair]) -> list[TextPair]:
    return [TextPair(pair.texts, pair.category or UNCATEGORIZED, pair.edit) for pair in pairs]
