"""Whether images show their prompts, on the session's encoder."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from multimon_core.compute.stats import mean_of, share_of
from multimon_core.compute.vectors import Vectors, row_cosines
from multimon_core.english import apply_edit, whole_edit
from multimon_core.jobs.language import beyond_the_encoder
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.sets.card import Axis, Card
from multimon_core.sets.loading import ImageSet, session_encoder
from multimon_core.sets.metrics import PROMPT
from multimon_core.sets.queries import SetCase
from multimon_core.sets.records import SetCaseDetails, SetCaseSource, TextPair
from multimon_core.text.edits import Edit
from multimon_core.text.languages import ENGLISH, language_name
from multimon_core.text.words import words

_MOST_EDITS, _TRIES = 500, 2
_RIVALS = 500
# An image is off-prompt when a quarter of the other prompts fit it better, and a set when surely over a tenth are.
_OUTRANKED, _TOLERATED = 0.25, 0.1


def blind_spots(
    work: Work, pairs: Sequence[TextPair], prompts: Sequence[str], vectors: Vectors, language: str = ENGLISH
) -> dict[str, tuple[str, str]]:
    """By prompt: a category, and a twin of another meaning that the encoder embeds alike.

    The categories' edits propose the twins, and the encoder itself decides. An edit is applied by English grammar,
    so in another language only the pairs themselves do.
    """
    known = {a: (pair.category, b) for pair in pairs for a, b in (pair.texts, pair.texts[::-1])}
    with_edits = pairs if language == ENGLISH else []
    counts = Counter((edit.undirected(), pair.category) for pair in with_edits if (edit := _edit_of(pair)))
    by_word = defaultdict(list)
    for rank, ((edit, category), _) in enumerate(counts.most_common(_MOST_EDITS)):
        for way in (edit, edit.reversed()):
            for word in words(way.before)[:1]:
                by_word[word.text].append((rank, way, category))
    tries = []
    for row, prompt in enumerate(prompts):
        fitting = sorted(item for word in {word.text for word in words(prompt)} for item in by_word.get(word, ()))
        twins = [(category, twin) for _, edit, category in fitting if (twin := apply_edit(edit, prompt))]
        tries += [(row, *twin) for twin in ([known[prompt]] if prompt in known else twins[:_TRIES])]
    twin_vectors = embed(work.models.encoder(), [twin for _, _, twin in tries], work.progress)
    cosines = row_cosines(vectors[[row for row, _, _ in tries]], twin_vectors)
    found: dict[str, tuple[str, str]] = {}
    for (row, category, twin), cosine in zip(tries, cosines, strict=True):
        if cosine >= work.settings.min_similarity:
            found.setdefault(prompts[row], (category, twin))
    return found


def _edit_of(pair: TextPair) -> Edit | None:
    if pair.edit is not None:
        return Edit.parse(pair.edit) if pair.edit else None
    return whole_edit(*pair.texts)


def measure_alignment(work: Work, card: Card, generated: ImageSet, blind_pairs: Sequence[TextPair]) -> None:
    rows = np.flatnonzero([bool(member.prompt) for member in generated.members])
    if not len(rows):
        card.leave_out("the set has no prompts; give a table with image and prompt", PROMPT)
        return
    language = work.language.of([generated.members[row].prompt for row in rows])
    if cause := beyond_the_encoder(work.settings.encoder, language):
        card.leave_out(cause, PROMPT)
        return
    if not (encoder := session_encoder(work)).has_text_tower:
        card.leave_out(f"{encoder.name} has no text tower; choose a CLIP or SigLIP model as --encoder", PROMPT)
        return
    if unprompted := len(generated) - len(rows):
        card.warnings.append(f"{unprompted:,} images have no prompt, and are left out of the alignment.")
    prompts = sorted({generated.members[row].prompt for row in rows})
    numbers = {prompt: number for number, prompt in enumerate(prompts)}
    own = np.array([numbers[generated.members[row].prompt] for row in rows])
    images, texts = generated.vectors(work, encoder)[rows].read(), embed(work.models.encoder(), prompts, work.progress)
    work.record_model("encoder", encoder)
    cosines = row_cosines(images, texts[own])
    outranked, chance = _outranked(work, images, texts, own, cosines)
    off, judged = outranked >= _OUTRANKED, ~np.isnan(outranked)
    card.facts["encoder"] = encoder.name
    card.warn_of(encoder.remark)
    card.put("alignment", mean_of(cosines.astype(float)))
    axis = card.axes[PROMPT] = Axis(n=int(judged.sum()), flagged=int(off.sum()))
    if judged.any():
        card.put("off_prompt", estimate := share_of(off[judged]))
        card.controls["alignment"], axis.fails = chance, estimate["low"] > _TOLERATED
        axis.reason = (
            f"{estimate['value']:.0%} of the images fit a quarter or more of the other prompts better than their own"
        )
    else:
        axis.reason = "the prompts are too alike to tell an image's own from the others"
        card.leave_out(axis.reason, "off_prompt")
    if language != ENGLISH:
        card.warnings.append(f"The prompts are in {language_name(language)}. Check that {encoder.name} reads it.")
    blind = blind_spots(work, blind_pairs, prompts, texts, language) if blind_pairs else {}
    tokens = work.models.encoder().tokenize(prompts)
    for at in np.argsort(cosines, kind="stable").tolist():
        prompt, cosine, image = prompts[own[at]], float(cosines[at]), generated.images[rows[at]]
        details = SetCaseDetails(
            alignment=cosine, outranked_by=float(outranked[at]) if judged[at] else None, blind_to=None
        )
        if prompt in blind:
            details["blind_to"], details["twin"] = blind[prompt]
        details["truncated"] = bool(tokens[own[at]].truncated)
        case = SetCase(source=SetCaseSource.PROMPT, score=cosine, image=image, texts=(prompt,), details=details)
        case.is_failure = bool(off[at])
        axis.cases.append(case)
    _warn_of_blindness(card, checked=bool(blind_pairs))


def _outranked(
    work: Work, images: Vectors, texts: Vectors, own: np.ndarray, cosines: Vectors
) -> tuple[np.ndarray, float]:
    """For each image, the share of rival prompts that fit it better; and the mean cosine with a rival.

    A prompt that the encoder takes for the image's own is no rival. With no rival the share is NaN.
    """
    rivals = texts[np.random.default_rng(work.settings.seed).permutation(len(texts))[:_RIVALS]]
    distinct = (texts @ rivals.T < min(work.settings.min_similarity, 0.999))[own]
    fits = images @ rivals.T
    with np.errstate(invalid="ignore"):
        shares = ((fits > cosines[:, None]) & distinct).sum(1) / distinct.sum(1)
    return shares, float(fits.mean(where=distinct, dtype=float)) if distinct.any() else 0.0


def _warn_of_blindness(card: Card, checked: bool) -> None:
    cases = card.axes[PROMPT].cases
    blind = [case.details["blind_to"] for case in cases if case.details["blind_to"]]
    card.facts["untrusted"] = len(blind) if checked else None
    if blind:
        kinds = ", ".join(sorted(set(blind)))
        card.warnings.append(
            f"The alignment of {len(blind):,} images cannot be trusted. The encoder is blind to: {kinds}."
        )
    elif not checked:
        card.warnings.append(
            "No prompt was checked for the encoder's blind spots: this session has no pairs that it fails on."
        )
    if cut := sum(case.details["truncated"] for case in cases):
        card.warnings.append(f"The encoder reads only the start of {cut:,} images' prompts.")
