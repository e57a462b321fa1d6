"""Taking a false claim out of its sentence, and keeping what else the sentence says. In doubt, all of it goes."""

import re
from collections.abc import Iterable, Sequence

from multimon_core.english.claims import ClaimKind, claims_in
from multimon_core.english.scenes import phrase_end, phrase_start, place_at
from multimon_core.english.tagging import FINITE, NOUNS, VERBS, Tag, Token, tag
from multimon_core.english.vocabulary import Vocabulary
from multimon_core.english.wording import with_article
from multimon_core.text.words import Span

# A verb can do without what these add to it: "plays with a ball", but not "looks at a ball".
_COMPANY = ("with", "near", "beside", "behind", "next to", "in front of", "alongside")
_JOINING = ("and", "while", "but", "as")
_LONGEST_PREPOSITION = 4


def without_claims(sentence: str, claims: Iterable[tuple[ClaimKind, Span]], vocabulary: Vocabulary) -> str:
    """What is left of the sentence, which may be nothing."""
    claims = sorted(claims, key=lambda claim: claim[1], reverse=True)
    false = {claim.key for claim in claims_in(sentence, vocabulary) if (claim.kind, claim.span) in claims}
    untouched = len(sentence)
    for kind, span in claims:
        if span[0] >= untouched:
            continue
        cut = _cut(sentence, kind, span) if span[1] <= untouched else None
        # No cut may start inside a word such as "close-up".
        if cut is None or sentence[cut[0]] == "-":
            return ""
        sentence, untouched = _mended(sentence[: cut[0]], sentence[cut[1] :]), cut[0]
    left = {claim.key for claim in claims_in(sentence, vocabulary)}
    return sentence if left and not left & false else ""


def _cut(sentence: str, kind: ClaimKind, span: Span) -> Span | None:
    tokens = tag(sentence)
    inside = [at for at, token in enumerate(tokens) if span[0] <= token.start < span[1]]
    if not inside or kind == ClaimKind.WRITING:
        return None
    first, last = inside[0], inside[-1]
    if any(token.tag in FINITE for token in tokens[first : last + 1]):
        return _clause(tokens, first)
    if kind in (ClaimKind.ATTRIBUTE, ClaimKind.COUNT):
        # "A black and white dog" would be left with half of its colours.
        is_alone = first < last and (first == 0 or tokens[first - 1].tag != Tag.CONJUNCTION)
        return (tokens[first].start, tokens[first + 1].start) if is_alone else _clause(tokens, first)
    if kind in (ClaimKind.ACTION, ClaimKind.RELATION):
        return _to_phrase_end(tokens, next((at for at in inside if tokens[at].tag not in NOUNS), last), last)
    start, end = phrase_start(tokens, first), max(last, phrase_end(tokens, first) or last)
    return _list_item(sentence, tokens, start, end) or _addition(tokens, start, end) or _clause(tokens, first)


def _list_item(sentence: str, tokens: Sequence[Token], start: int, end: int) -> Span | None:
    """One of several things, as in "a dog, a kite and a ball". A subject's verb would no longer agree."""
    if any(token.tag in FINITE for token in tokens[end + 1 : _clause_end(tokens, end) + 1]):
        return None
    following = tokens[end + 1] if end + 1 < len(tokens) else None
    # "A red and white train" is one thing.
    stands_alone = start == end or tokens[start].tag in (Tag.DETERMINER, Tag.NUMBER)
    if start > 1 and tokens[start - 1].text == "and" and tokens[start - 2].tag in NOUNS and stands_alone:
        return _to_phrase_end(tokens, start - 1, end)
    if following is None or any(token.tag in FINITE for token in tokens[end + 1 :]):
        return None
    has_comma = sentence[tokens[end].end : following.start].strip() == ","
    after_comma = start > 0 and tokens[start].after_break and tokens[start - 1].tag in NOUNS
    if after_comma and (has_comma or following.text == "and"):
        return tokens[start - 1].end, tokens[end].end
    rest = end + 2 if following.text == "and" else end + 1
    if (has_comma or following.text == "and") and rest < len(tokens) and tokens[rest].text in ("a", "an"):
        return tokens[start].start, tokens[rest].start
    return None


def _addition(tokens: Sequence[Token], start: int, end: int) -> Span | None:
    """Something that is added to a thing or a verb, as in "with a kite" and "holding a kite"."""
    for opening in range(max(1, start - _LONGEST_PREPOSITION), start):
        words = " ".join(token.text for token in tokens[opening:start])
        is_one_word = opening == start - 1
        is_preposition = words == place_at(tokens, opening) or (is_one_word and tokens[opening].tag == Tag.PREPOSITION)
        if not is_preposition and not (is_one_word and tokens[opening].tag == Tag.VERB_ING):
            continue
        owner = tokens[opening - 1].tag
        if tokens[opening - 1].text == "others":
            return None
        if owner in NOUNS or (words in _COMPANY and owner in VERBS - {Tag.VERB_ED}):
            return _to_phrase_end(tokens, opening, end)
    return None


def _to_phrase_end(tokens: Sequence[Token], first: int, last: int) -> Span | None:
    """Whatever follows a false thing may be about it, so it goes too: up to the clause's own verb, or else its end."""
    if not first:
        return None
    start, end = _clause_start(tokens, first), _clause_end(tokens, last)
    if not any(token.tag in FINITE for token in tokens[start:first]):
        verb = next((at for at in range(last + 1, end + 1) if tokens[at].tag in FINITE), end + 1)
        if any(token.after_break or token.tag == Tag.SUBORDINATOR for token in tokens[last + 1 : verb + 1]):
            return None
        end = verb - 1
    return tokens[first - 1].end, tokens[end].end


def _clause(tokens: Sequence[Token], inside: int) -> Span | None:
    """One of two clauses that could each stand alone."""
    start, end = _clause_start(tokens, inside), _clause_end(tokens, inside)
    if start:
        return tokens[start - 2].end, tokens[end].end
    return (0, tokens[end + 2].start) if end + 2 < len(tokens) else None


def _joins_clauses(tokens: Sequence[Token], at: int) -> bool:
    has_verb_before = any(token.tag in FINITE for token in tokens[:at])
    return tokens[at].text in _JOINING and has_verb_before and _opens_clause(tokens, at + 1)


def _opens_clause(tokens: Sequence[Token], at: int) -> bool:
    if at + 1 >= len(tokens):
        return False
    subject = at if tokens[at].text == "there" else phrase_end(tokens, at)
    if subject is None or subject + 1 >= len(tokens):
        return False
    # A bare verb is too often another word, as in "others further away".
    return tokens[subject + 1].tag in FINITE - {Tag.VERB} and tokens[subject + 1].text not in ("being", "been")


def _clause_start(tokens: Sequence[Token], inside: int) -> int:
    return next((at + 1 for at in range(inside - 1, 0, -1) if _joins_clauses(tokens, at)), 0)


def _clause_end(tokens: Sequence[Token], inside: int) -> int:
    return next((at - 1 for at in range(inside + 1, len(tokens)) if _joins_clauses(tokens, at)), len(tokens) - 1)


def _mended(before: str, after: str) -> str:
    """The first letter stays a capital, and an article fits the word that now follows it."""
    if not before:
        return after[:1].upper() + after[1:]
    if article := re.search(r"\b([Aa])n? $", before):
        fitting = "n " if with_article(after[:1].lower()).startswith("an ") else " "
        return before[: article.end(1)] + fitting + after
    return before + after
