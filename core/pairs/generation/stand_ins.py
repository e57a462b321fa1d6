"""Captions about a thing that the corpus seldom names, made from those about the things most like it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from multimon_core.english import lexicon
from multimon_core.english.grammar import class_of, main_things
from multimon_core.english.kinds import kind_of
from multimon_core.english.lexicon import Inflection, Part
from multimon_core.english.sense import SenseCheck
from multimon_core.english.steering_parts import SteeringPart
from multimon_core.jobs.work import Work
from multimon_core.pairs.steering.domain import topic_vectors
from multimon_core.text.edits import Edit, replace_span

_CAPTIONS_READ = 4000
_NOUNS_TRIED = 3
_LEAST_MENTIONS = 10
# With this many captions in wordings that the corpus has for the thing, no others are needed.
_ENOUGH = 100


def thing_of(part: SteeringPart) -> str | None:
    """The noun that the part asks for, if one noun says all of it."""
    topic = part.topics[0]
    if part.absent or part.settings or topic.is_action or len(topic.names) != 1:
        return None
    return lexicon.base_form(topic.names[0], Part.NOUN)


def with_thing(work: Work, noun: str, captions: Sequence[str]) -> dict[str, str]:
    """For some of the captions, the same with this noun in the place of a like one, as "a bus" for "a truck"."""
    things = {caption: main_things(caption) for caption in captions[:_CAPTIONS_READ]}
    counts = Counter(thing.noun for own in things.values() for thing in own)
    alike = [
        other
        for other, count in counts.items()
        if count >= _LEAST_MENTIONS and class_of(other) == class_of(noun) and kind_of(Edit(other, noun))
    ]
    if not alike:
        return {}
    nearest = np.argsort(-topic_vectors(work, alike) @ topic_vectors(work, [noun])[0], kind="stable")
    rank = {alike[position]: place for place, position in enumerate(nearest[:_NOUNS_TRIED])}
    swaps = []
    for caption, own in things.items():
        if thing := min((one for one in own if one.noun in rank), key=lambda one: rank[one.noun], default=None):
            new = lexicon.inflect(noun, Part.NOUN, Inflection.S) if thing.plural else noun
            swaps.append((rank[thing.noun], caption, replace_span(caption, thing.start, thing.end, new)))
    swaps.sort(key=lambda swap: swap[0])
    sense = SenseCheck(captions)
    sensible = [(old, new) for _, old, new in swaps if not sense.objection((old, new), in_corpus_words=False)]
    usual = [texts for texts in sensible if not sense.objection(texts)]
    return dict(usual if len(usual) >= _ENOUGH else [*usual, *sensible[:_ENOUGH]])
