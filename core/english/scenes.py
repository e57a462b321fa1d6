"""What a sentence says its things do, and where it says they are."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from multimon_core.english.tagging import FINITE, NOUNS, VERBS, Tag, Token

_IN_A_PHRASE = NOUNS | {Tag.DETERMINER, Tag.NUMBER, Tag.ADJECTIVE}
# Each way to say where a thing is, with the usual words for it. "In" and "at" say too little to be checked.
_PLACES = {
    "on": "on", "on top of": "on", "atop": "on",
    "under": "under", "underneath": "under", "beneath": "under", "below": "under",
    "above": "above", "over": "above",
    "behind": "behind", "in front of": "in front of", "inside": "inside", "inside of": "inside",
    "next to": "next to", "beside": "next to",
    "to the left of": "left of", "left of": "left of", "to the right of": "right of", "right of": "right of",
}  # fmt: skip
_LONGEST_PLACE = 4


class Statement(NamedTuple):
    """By position among the tokens. A thing is known by its last noun."""

    subject: int
    verb: int | None
    # The words between the subject and the other thing, such as "under". Empty if that is the verb's object.
    place: str
    other: int | None


def statements(tokens: Sequence[Token]) -> Iterator[Statement]:
    """Only a clause's first thing is taken for its subject: in "a man with a dog running", either may run."""
    for start, token in enumerate(tokens):
        opens_clause = (
            token.after_break or tokens[start - 1].tag == Tag.SUBORDINATOR or _follows_there_is(tokens, start)
        )
        if not opens_clause or (subject := phrase_end(tokens, start)) is None:
            continue
        at, verb = subject + 1, None
        while _is(tokens, at, {Tag.AUXILIARY, Tag.MODAL}) or _is_seen(tokens, at):
            at += 1
        if _is(tokens, at, VERBS - {Tag.VERB_ED}) and not place_at(tokens, at):
            at, verb = at + 1, at
        place = place_at(tokens, at)
        at += len(place.split())
        other = phrase_end(tokens, at) if _is(tokens, at, _IN_A_PHRASE) and (place or verb) else None
        if verb or other:
            yield Statement(subject, verb, _PLACES.get(place, ""), other)


def is_surely_a_verb(tokens: Sequence[Token], at: int) -> bool:
    """A caption may have no verb, and the tagger then takes "street signs" for a sentence."""
    if tokens[at].tag not in FINITE or tokens[at].after_break:
        return False
    follows_one_thing = tokens[at].tag == Tag.VERB_S and tokens[phrase_start(tokens, at - 1)].text in ("a", "an")
    return follows_one_thing or _is(tokens, at + 1, {Tag.DETERMINER})


def place_at(tokens: Sequence[Token], at: int) -> str:
    """The longest words of place that start here."""
    wordings = (" ".join(token.text for token in tokens[at : at + length]) for length in range(_LONGEST_PLACE, 0, -1))
    return next((words for words in wordings if words in _PLACES and not tokens[at].after_break), "")


def phrase_end(tokens: Sequence[Token], start: int) -> int | None:
    """The last noun of the noun phrase that starts here. "A herd of sheep" ends in the sheep."""
    last, at = None, start
    while at == start or _is(tokens, at, _IN_A_PHRASE) or (last == at - 1 and _is_of(tokens, at)):
        token = tokens[at]
        if token.tag not in _IN_A_PHRASE and at == start:
            break
        if last == at - 1 and token.tag not in NOUNS and not _is_of(tokens, at):
            break
        if token.tag in NOUNS:
            last = at
        at += 1
    return last


def phrase_start(tokens: Sequence[Token], inside: int) -> int:
    """The first word of the noun phrase that holds this one."""
    at = inside
    while not tokens[at].after_break:
        before, opens = tokens[at - 1], tokens[at].tag in (Tag.DETERMINER, Tag.NUMBER)
        is_a_measure = before.text == "of" and at > 1 and tokens[at - 2].tag in NOUNS and not _ends_place(tokens, at)
        if is_a_measure:
            at -= 2
        elif before.tag in _IN_A_PHRASE and not (opens and before.tag in NOUNS):
            at -= 1
        else:
            break
    return at


def _ends_place(tokens: Sequence[Token], end: int) -> bool:
    starts = range(max(0, end - _LONGEST_PLACE), end)
    return any(" ".join(token.text for token in tokens[start:end]) in _PLACES for start in starts)


def _is(tokens: Sequence[Token], at: int, tags: frozenset[Tag] | set[Tag]) -> bool:
    """Whether the phrase goes on here, with one of these."""
    return at < len(tokens) and tokens[at].tag in tags and not tokens[at].after_break


def _is_of(tokens: Sequence[Token], at: int) -> bool:
    return at < len(tokens) and tokens[at].text == "of"


def _is_seen(tokens: Sequence[Token], at: int) -> bool:
    return at < len(tokens) and tokens[at].text in ("seen", "shown", "visible", "placed", "located", "positioned")


def _follows_there_is(tokens: Sequence[Token], at: int) -> bool:
    return at > 1 and tokens[at - 2].text == "there" and tokens[at - 1].tag == Tag.AUXILIARY
