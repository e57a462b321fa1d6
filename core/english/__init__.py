"""All that the tools ask about English. They import from here only, and see no tag, inflection or word list.

No answer needs a model, and the lexicon and the lists are read at the first question.

Another language would have to provide the names in `__all__`, which are grouped by the question that they answer. It
would also need its own bundled texts (core/data), and its own fillers and word endings (text/words.py).
"""

from multimon_core.english.candidates import CandidateEdit, kind_of_pair, possible_edits, whole_edit
from multimon_core.english.claims import CONDITIONS, SCENE_KINDS, Claim, ClaimKind, claimed_count, claims_in
from multimon_core.english.cleaning import without_claims
from multimon_core.english.contrasts import KnownKind, is_listed, listed_contrasts, words_by_kind
from multimon_core.english.data import COCO_WORDS
from multimon_core.english.evidence import TradedThing, clearness, may_be_true, support_of, thing_to_trade
from multimon_core.english.grammar import is_torn, statements
from multimon_core.english.kinds import alternatives, kind_name_of, kind_of, nouns_above, property_names
from multimon_core.english.lexicon import can_mean_the_same
from multimon_core.english.mentions import Mentions
from multimon_core.english.paraphrasing import paraphrase
from multimon_core.english.people import apply_edit, calls_a_person_an_animal, marks_a_person, may_offend
from multimon_core.english.rewrites import REWRITES, Recipe, Rewrite, inflections, is_contrast
from multimon_core.english.sense import SenseCheck
from multimon_core.english.steering_parts import (
    SteeringPart,
    Subject,
    acts_like_its_kind,
    compose,
    keeps_parts,
    split_steering,
)
from multimon_core.english.tagging import is_preposition, names_nothing
from multimon_core.english.things import (
    can_name_a_class,
    can_stand_in,
    control_for,
    is_an_object,
    main_things,
    nouns_in,
    things_named,
    unrelated_swaps,
)
from multimon_core.english.vocabulary import Vocabulary
from multimon_core.english.wording import (
    denying_a_property,
    denying_a_thing,
    existence_question,
    is_negator,
    is_plural,
    naming_both,
    photo_prompt,
    with_article,
)
from multimon_core.english.yes_no import PARSERS, YesNo, read_strictly

__all__ = [  # noqa: RUF022
    # Which edit sets two texts apart, of what kind it is, and what a category of such edits is called.
    "CandidateEdit", "possible_edits", "whole_edit", "can_mean_the_same", "is_negator",
    "KnownKind", "kind_of", "kind_of_pair", "is_listed", "words_by_kind",
    "kind_name_of", "nouns_above", "property_names",
    # A text's main things, and its control: the same text about something else. Severity is measured against that.
    "main_things", "things_named", "nouns_in", "can_name_a_class", "is_an_object", "can_stand_in",
    "control_for", "unrelated_swaps",
    # The edits that are worth trying, and the variants of a caption that make sense. For generation, harm and repair.
    "Recipe", "Rewrite", "REWRITES", "is_contrast", "alternatives", "inflections", "listed_contrasts",
    "SenseCheck", "apply_edit", "statements", "paraphrase",
    # Whether an edit marks a person. No edited text may be shown without this.
    "marks_a_person", "calls_a_person_an_animal", "may_offend",
    # Whether a photo's captions show an edit of one of them to be false. For the trials of harm and repair.
    "support_of", "clearness", "may_be_true", "TradedThing", "thing_to_trade",
    # Where a caption's short phrases begin and end, and how a query denies something. For search tests.
    "names_nothing", "is_preposition", "is_torn", "denying_a_thing", "naming_both", "denying_a_property",
    # The parts of a steering text, whether a caption holds them, and how they are added to one.
    "SteeringPart", "Subject", "Mentions", "split_steering", "compose", "keeps_parts", "acts_like_its_kind",
    # The objects and claims of a caption, and the caption without its false ones.
    "Vocabulary", "COCO_WORDS", "CONDITIONS", "Claim", "ClaimKind", "SCENE_KINDS",
    "claims_in", "claimed_count", "without_claims",
    # Asking a model about a thing, and reading its yes or no.
    "with_article", "is_plural", "photo_prompt", "existence_question", "YesNo", "read_strictly", "PARSERS",
]  # fmt: skip
