"""Controls: a text with its main thing swapped for an unrelated thing of the same corpus."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import chain, compress

import numpy as np

from multimon_core.compute.process_pool import InParts
from multimon_core.english import calls_a_person_an_animal, control_for, is_an_object, main_things, things_named
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.contrasts import FEWEST_TEXTS, corpus_usage, usage_at_hand, word_vectors
from multimon_core.pairs.corpora import corpus_sample
from multimon_core.pairs.people import leave_people_unmarked
from multimon_core.store.corpora import corpus_key
from multimon_core.text.contrasts import ContrastSet
from multimon_core.text.edits import Texts, put_in
from multimon_core.text.languages import ENGLISH
from multimon_core.text.usage import Usage

# Stand-ins are sought among this many of the commonest words, and the least related few are offered.
_MOST_WORDS, _OFFERED = 300, 4
# A word that fits the slot is preferred to one that is this much less like the text, in cosine.
_WORTH_OF_FITTING = 0.04
_CAPTIONS_READ, _CAPTIONS_A_PART = 4000, 500
_MOST_WORDS_OF_A_TEXT = 60
_FEWEST_VALUES = 12
_SHARE_OF_NOUNS = 0.3


def control_texts(work: Work, texts: Sequence[str], rng: random.Random) -> list[Texts]:
    """Each text that has a control, with it."""
    usage = corpus_usage(work)
    # A table's titles are no sentences, whatever their language.
    if work.language.code != ENGLISH or _main_column(usage):
        swaps = corpus_swaps(work, texts)
    elif usage.size >= FEWEST_TEXTS:
        swaps = _english_swaps(work, texts)
    else:
        # Too few texts have no unrelated things of their own.
        return [(text, control) for text in texts if (control := control_for(text, rng))]
    chosen = [(text, rng.choice(own)) for text, own in swaps.items() if own]
    return list(compress(chosen, leave_people_unmarked(work, chosen)))


def corpus_swaps(work: Work, texts: Sequence[str]) -> dict[str, list[str]]:
    """With no grammar: the thing that is most like its text gives way to those that are least like it."""
    usage = usage_at_hand(work, texts)
    things, stand_ins = _likely_things(usage)
    slots = {text: usage.slots(text)[:_MOST_WORDS_OF_A_TEXT] for text in texts}
    swaps: dict[str, list[str]] = {text: [] for text in texts}
    if not stand_ins or not any(slots.values()):
        return swaps
    words = list(dict.fromkeys(slot.term.text for own in slots.values() for slot in own))
    reference, row = work.models.reference(), {word: position for position, word in enumerate(words)}
    whole = embed(reference, list(slots), work.background)
    # Without what all words share, a word of grammar is like no text. With it, it is a little like every text.
    telling = whole @ word_vectors(work, words, usage).T
    related = whole @ embed(reference, list(map(usage.as_written, stand_ins)), work.background).T
    for (text, own), tells, relates in zip(slots.items(), telling, related, strict=True):
        if main := max(own, key=lambda slot: (slot.term.text in things, tells[row[slot.term.text]]), default=None):
            present = {usage.plain(slot.term.text) for slot in own}
            cost = {
                usage.as_written(word): cosine - _WORTH_OF_FITTING * usage.fit(main, word)
                for word, cosine in zip(stand_ins, relates.tolist(), strict=True)
                if usage.plain(word) not in present
            }
            best = sorted(cost, key=cost.__getitem__)[:_OFFERED]
            swaps[text] = [put_in(text, main.term.start, main.term.end, word) for word in best]
    return swaps


def _likely_things(usage: Usage) -> tuple[set[str], list[str]]:
    """The words that seem to name things, if anything tells, and the commonest of them, which can stand in."""
    if column := _main_column(usage):
        forms = {form for meaning in column.meanings for form in meaning.forms}
        return forms, [meaning.word for meaning in column.meanings[:_FEWEST_VALUES]]
    words = [word for word, _ in usage.uses.most_common() if not any(map(str.isdigit, word))]
    # Some languages give every noun a capital.
    nouns = [word for word in words if usage.as_written(word) != word]
    if len(nouns) >= _SHARE_OF_NOUNS * len(words):
        return set(nouns), nouns[: _MOST_WORDS // 4]
    return set(), words[:_MOST_WORDS]


def _main_column(usage: Usage) -> ContrastSet | None:
    """The attribute that says what a thing is: it has more values than any other, and most texts name one."""
    columns = [found for found in usage.contrasts if found.column and 2 * found.count > usage.size]
    richest = max(columns, key=lambda found: len(found.meanings), default=None)
    return richest if richest and len(richest.meanings) >= _FEWEST_VALUES else None


def _english_swaps(work: Work, texts: Sequence[str]) -> dict[str, list[str]]:
    """The grammar finds the main thing, and the things of other captions stand in for it."""
    usage = corpus_usage(work)
    nouns = work.job_cache.kept("things", corpus_key(work.session), lambda: _things(work))
    things = {text: found[0] for text in texts if (found := main_things(text))}
    if not nouns or not things:
        return {}
    vectors = embed(work.models.reference(), [*things, *nouns], work.background)
    swaps = {}
    for (text, thing), related in zip(things.items(), vectors[: len(things)] @ vectors[len(things) :].T, strict=True):
        stand_ins = [nouns[at] for at in np.argsort(related) if not calls_a_person_an_animal(thing.noun, nouns[at])]
        swapped = [thing.replaced(text, noun) for noun in stand_ins[: 4 * _OFFERED]]
        # The corpus may have a noun, and lack its plural.
        own = set(usage.splitter.terms(text))
        known = [one for one in swapped if all(term in own or usage.has(term) for term in usage.splitter.terms(one))]
        swaps[text] = known[:_OFFERED]
    return swaps


def start_on_things(work: Work) -> InParts[list[str]]:
    """Lets other cores read an English corpus's things before the first control is due."""

    def start() -> InParts[list[str]]:
        return InParts(things_named, corpus_sample(work.session, _CAPTIONS_READ, 0), _CAPTIONS_A_PART)

    return work.job_cache.kept("things being read", corpus_key(work.session), start)


def _things(work: Work) -> list[str]:
    mentions = Counter(chain.from_iterable(start_on_things(work).results(work.progress)))
    return [noun for noun, count in mentions.most_common() if count > 1 and is_an_object(noun)][:_MOST_WORDS]
