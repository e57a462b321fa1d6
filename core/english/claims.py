"""What a caption says is in its image: things, their attributes, counts, actions and places, and quoted text."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from multimon_core.english import lexicon
from multimon_core.english.lexicon import Inflection, Part
from multimon_core.english.mentions import denotes
from multimon_core.english.scenes import is_surely_a_verb, phrase_end, statements
from multimon_core.english.tagging import Token, tag
from multimon_core.english.vocabulary import Vocabulary
from multimon_core.english.wording import with_article
from multimon_core.text.words import Span, stem

_SENTENCE_END = re.compile(r"(?<!\b[A-Za-z])(?<!\b[DM]r)(?<!\bMrs)(?<!\b(?:St|vs))[.!?]+[\"”')]*(?=\s|$)|[。！？]|\n")
_TOKEN = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*|[^\w\s]")
_QUOTED = re.compile(r"[\"“]([^\"“”\n]{1,40})[\"”]|(?<!\w)['‘]([^'‘’\n]{1,40})['’](?!\w)")
# From a denial to the end of its clause. A list goes on being denied: no effusion, edema or mass.
_DENIED = re.compile(
    r"(?:\b(?:no|not|without|neither|nor|never|none|cannot|free of|negative for|absence of|devoid of|lacks?|lacking)\b"
    r"|n['’]t\b)(?:(?!\b(?:but|while|although|though|except|however)\b"
    r"|, (?:and )?(?:a|an|the|there|it)\b|\band (?:a|an|the)\b)[^;:])*",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(r"[^,;:]{0,80}\b(?:is|are|was|were)(?: not|n['’]t| absent| missing)\b", re.IGNORECASE)
_COPULAS = ("is", "are", "looks", "appears")
# Words that name nothing one could point at.
_EMPTY = frozenset(
    """a an the this that these those some any each every both all several many few various multiple numerous other
    others another such same its his her their our your my it he she they them him we you i one who which what whose
    where when there here is are was were be been being am has have had having do does did can could may might will
    would should must and or but nor so as if than then while because also too very just only even still quite rather
    well of in on at by for with within from to into onto over under above below beneath underneath behind beside
    besides between among near nearby next around across along alongside through throughout against about up down out
    off inside outside toward towards atop past upon close closer away further far together overhead front back top
    bottom side sides middle center centre corner edge left right image picture photo photograph scene view frame shot
    background foreground distance area part portion piece pair couple group lot lots bunch number kind type sort
    visible seen see shown show shows showing appear appears appearing seem seems look looks looking feature features
    featuring depict depicts depicted depicting capture captures captured contains containing include includes
    including present noted observed spotted found notice located placed positioned situated sit sits sitting stand
    stands standing rest rests resting lie lies lying additionally addition overall likely possibly perhaps probably
    clearly partially partly slightly main something someone thing things item items object objects element elements
    atmosphere setting moment sense time way evidence finding findings suggest suggests suggesting indicating creating
    doing does taking getting using going holding wearing different camera pile attention eye
    adding adds making makes giving providing read reads reading say says saying written word words""".split()  # noqa: SIM905
)
# These say something only together with the word that they describe.
_ATTRIBUTES = frozenset(
    """red orange yellow green blue purple violet pink brown black white grey gray golden gold silver beige tan dark
    bright striped spotted wooden metal plastic leather large small big little tall short long tiny huge old young new
    open closed empty full broken wet dry rusty dirty clean mild moderate severe""".split()  # noqa: SIM905
)
_NUMBERS = {word: count for count, word in enumerate("two three four five six seven eight nine ten".split(), 2)}  # noqa: SIM905
# Beside a place these say only that a thing is there, but alone they say how.
_POSTURES = ("sit", "stand", "lie")
_NEEDING_AN_OBJECT = ("hold", "wear", "use")
# After an object's name these make it another thing: a bus stop is no bus.
_OTHER_THINGS = frozenset(
    """station stop track tracks platform paper box rack lane shop store slope slopes lift resort pole poles juice pad
    case holder park yard crossing tower room shelf frame area""".split()  # noqa: SIM905
)
# Captions seldom name these, though they change what a model sees.
CONDITIONS = ("night", "snow", "rain", "fog", "sunset", "black and white", "blur", "crowd", "close-up", "drawing")


class ClaimKind(StrEnum):
    OBJECT = "object"
    ATTRIBUTE = "attribute"
    PHRASE = "phrase"
    WRITING = "writing"
    COUNT = "count"
    ACTION = "action"
    RELATION = "relation"


# Two true captions of one image seldom agree in these, so only a look at the image can judge one.
SCENE_KINDS = (ClaimKind.COUNT, ClaimKind.ACTION, ClaimKind.RELATION)


class Claim(NamedTuple):
    kind: ClaimKind
    # Equal for the same claim in other words.
    key: str
    # The words to look for in the image, their place in the caption, and that of their sentence.
    phrase: str
    span: Span
    sentence: Span
    # For a count, an action or a relation: the things that it is about, without what it says of them.
    about: str = ""


def sentences(caption: str) -> Iterator[Span]:
    """A full stop inside quotation marks, after an initial or in a number ends none."""
    quoted, start = [match.span() for match in _QUOTED.finditer(caption)], 0
    ends = (m.end() for m in _SENTENCE_END.finditer(caption) if not any(a < m.end() < b for a, b in quoted))
    for end in (*ends, len(caption)):
        if text := caption[start:end].strip():
            first = caption.index(text, start)
            yield first, first + len(text)
        start = end


def claims_in(caption: str, vocabulary: Vocabulary) -> Iterator[Claim]:
    """What is denied is not claimed."""
    for sentence in sentences(caption):
        for kind, key, phrase, (start, end), about in _claims(caption[slice(*sentence)], vocabulary):
            yield Claim(kind, key, phrase, (sentence[0] + start, sentence[0] + end), sentence, about)


def claimed_count(key: str) -> int:
    """How many there are said to be, by the key of a count."""
    return _NUMBERS[key.partition(" ")[0]]


class _Found(NamedTuple):
    kind: ClaimKind
    key: str
    phrase: str
    span: Span
    about: str = ""


def _claims(text: str, vocabulary: Vocabulary) -> Iterator[_Found]:
    def blank(match: re.Match[str]) -> str:
        return ";" * len(match[0])

    writings = list(_QUOTED.finditer(text))
    # Blanking keeps every position.
    plain = _QUOTED.sub(blank, text)
    denied = [match.span() for match in _DENIED.finditer(plain)]
    plain = _DENIED.sub(blank, _DENIED_AFTER.sub(blank, plain))
    for match in writings:
        words = (match[1] or match[2]).strip(" .,")
        if words and not any(start <= match.start() < end for start, end in denied):
            yield _Found(ClaimKind.WRITING, f'"{words.casefold()}"', f'the text "{words}"', match.span())
    named: dict[int, int] = {}
    objects: dict[int, str] = {}
    for found in vocabulary.mentions(plain):
        if not found.loose and _names_itself(plain, found.start, found.end):
            named |= dict.fromkeys(range(found.start, found.end), found.end)
            objects[found.end] = found.object
            yield _Found(ClaimKind.OBJECT, found.object, found.object, (found.start, found.end))
    tokens = tag(plain)
    verbs = {token.start for at, token in enumerate(tokens) if is_surely_a_verb(tokens, at)} - named.keys()
    for words, span in _phrases(plain, named, verbs):
        phrase = " ".join(words)
        kind = ClaimKind.ATTRIBUTE if words[0] in _ATTRIBUTES else ClaimKind.PHRASE
        yield _Found(kind, " ".join(map(stem, words)), phrase, span)
        if words[0] in _ATTRIBUTES:
            # A captioner may call anything red.
            yield _Found(ClaimKind.ATTRIBUTE, f"{words[0]} *", phrase, span)
    # For each word, the thing that it names, if it names one.
    things = [objects.get(token.end) or ("" if {token.text, token.base} & _EMPTY else token.base) for token in tokens]
    yield from _counts(tokens, things)
    yield from _actions_and_relations(tokens, things, objects)


def _counts(tokens: Sequence[Token], things: Sequence[str]) -> Iterator[_Found]:
    for at, token in enumerate(tokens):
        count = int(token.text) if token.text.isdecimal() and len(token.text) <= 2 else _NUMBERS.get(token.text)
        last = phrase_end(tokens, at) if count in _NUMBERS.values() else None
        if last is None or not things[last] or any(between.text == "of" for between in tokens[at:last]):
            continue
        word = next(word for word in _NUMBERS if _NUMBERS[word] == count)
        plural = "people" if things[last] == "person" else " ".join([*things[last].split()[:-1], tokens[last].text])
        yield _Found(
            ClaimKind.COUNT, f"{word} {things[last]}", f"{word} {plural}", (token.start, tokens[last].end), plural
        )


def _actions_and_relations(tokens: Sequence[Token], things: Sequence[str], objects: dict[int, str]) -> Iterator[_Found]:
    for subject, verb, place, other in statements(tokens):
        # The tagger may take the end of a name, as in "tennis racket", for a verb.
        if not (doer := things[subject]) or (verb and tokens[verb].end in objects):
            continue
        start, base = tokens[subject].start, tokens[verb].base if verb else ""
        doing = lexicon.inflect(base, Part.VERB, Inflection.ING) if base else ""
        is_plain = bool(base) and _EMPTY.isdisjoint({base, doing, f"{base}s"}) and base not in _NEEDING_AN_OBJECT
        has_object = bool(other) and not place
        if verb and not has_object and (is_plain or (base in _POSTURES and doer == "person")):
            yield _Found(ClaimKind.ACTION, f"{doer} {stem(doing)}", f"{doer} {doing}", (start, tokens[verb].end), doer)
        # A lifeless thing that acts on another is a figure of speech: the window lets in light.
        is_alive = doer == "person" or denotes(tokens[subject].text, "animal")
        link = place or (doing if is_alive and (is_plain or base in _NEEDING_AN_OBJECT) else "")
        if other and link and (thing := things[other]):
            phrase, about = f"{doer} {link} {with_article(thing)}", f"{doer} and {with_article(thing)}"
            yield _Found(ClaimKind.RELATION, f"{doer} {link} {thing}", phrase, (start, tokens[other].end), about)


def _names_itself(text: str, start: int, end: int) -> bool:
    following = re.match(r" (\w+)", text[end:])
    after = following[1].casefold() if following else ""
    if text[start:end].casefold() in _ATTRIBUTES:
        # An orange, but not an orange cat.
        return text[:start].casefold().endswith("an ") and (not after or after in _EMPTY - {"and"})
    return after not in _OTHER_THINGS


def _phrases(text: str, named: dict[int, int], verbs: set[int]) -> Iterator[tuple[list[str], Span]]:
    """Each word that could name a thing, and each two in a row. `The bus is red` gives `red bus`.

    `named` gives, for each position in an object's name, where that name ends. A name counts as one word.
    `verbs` are the positions at which one starts.
    """
    spans: list[Span] = []
    for token in _TOKEN.finditer(text):
        if not spans or token.start() >= spans[-1][1]:
            spans.append((token.start(), max(token.end(), named.get(token.start(), 0))))
    words = [re.sub(r"['’]s$", "", text[start:end].casefold()) for start, end in spans]
    full = [
        word[:1].isalnum()
        and word not in _EMPTY
        and word not in _NUMBERS
        and not _is_adverb(word)
        and start not in verbs
        for word, (start, _) in zip(words, spans, strict=True)
    ]
    for at, (word, (start, end)) in enumerate(zip(words, spans, strict=True)):
        before = words[at - 1] if at else ""
        if word in _ATTRIBUTES:
            if at > 1 and before in _COPULAS and full[at - 2] and not any(full[at + 1 : at + 2]):
                yield [word, *words[at - 2].split()], (spans[at - 2][0], end)
        elif full[at] and not word.isdigit() and (before in ("a", "an", "the") or not _is_participle(word)):
            if start not in named and len(word) > 2:
                yield [word], (start, end)
            if at and full[at - 1] and spans[at - 1][0] not in named and (start not in named or before in _ATTRIBUTES):
                yield [before, *word.split()], (spans[at - 1][0], end)


def _is_adverb(word: str) -> bool:
    """Neither a butterfly nor cardiomegaly is one."""
    return word.endswith("ly") and not word.endswith("aly") and Part.NOUN not in lexicon.parts_of_speech(word)


def _is_participle(word: str) -> bool:
    return len(word) > 5 and word.endswith(("ing", "ed"))
