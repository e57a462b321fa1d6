"""Which language some texts are in, by py3langid (Lui and Baldwin 2012, "langid.py")."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from multimon_core.errors import InputError

ENGLISH = "en"
_NAMES = {
    "ar": "Arabic", "bn": "Bengali", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek", "en": "English",
    "es": "Spanish", "fa": "Persian", "fi": "Finnish", "fr": "French", "he": "Hebrew", "hi": "Hindi", "hu": "Hungarian",
    "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean", "nl": "Dutch", "no": "Norwegian",
    "pl": "Polish", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sv": "Swedish", "th": "Thai",
    "tr": "Turkish", "uk": "Ukrainian", "ur": "Urdu", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip
_SAMPLE = 200
# A group has at least this many of each.
_TEXTS_PER_VOTE, _CHARACTERS_PER_VOTE = 5, 100
_CHARACTERS_PER_TEXT = 300
# A few brand names can look like any language, so another one has to be this many times as likely as English.
_ODDS_AGAINST_ENGLISH = 1000
# Below this, English leads only because nothing in the texts points anywhere.
_LEAST_LIKELIHOOD = 0.15


def language_name(code: str) -> str:
    return _NAMES.get(code, f"the language {code}")


def language_code(given: str) -> str:
    """The code in what a user typed, such as de in de-CH."""
    code = given.strip().lower().replace("_", "-").partition("-")[0]
    if len(code) != 2 or not (code.isascii() and code.isalpha()):
        raise InputError(f"--language must be a code of two letters, such as en, de or zh, not {given!r}.")
    return code


def detect_language(texts: Sequence[str]) -> str | None:
    """The language of most of the texts, or None if they are too few or too odd to tell.

    Small groups vote, since in one long sample a few foreign texts can outweigh all the rest.
    """
    size = min(len(texts), _SAMPLE)
    sample = [texts[step * len(texts) // size][:_CHARACTERS_PER_TEXT] for step in range(size)]
    groups = max(1, min(size // _TEXTS_PER_VOTE, sum(map(len, sample)) // _CHARACTERS_PER_VOTE))
    votes = Counter(_vote(sample[size * at // groups : size * (at + 1) // groups]) for at in range(groups))
    foreign = Counter({code: count for code, count in votes.items() if code not in (ENGLISH, None)})
    if 2 * foreign.total() > votes.total():
        return foreign.most_common(1)[0][0]
    return ENGLISH if votes[ENGLISH] > votes[None] else None


def _vote(texts: Sequence[str]) -> str | None:
    (best, likelihood), *others = _identifier().rank("\n".join(texts))
    if best == ENGLISH:
        return ENGLISH if likelihood > _LEAST_LIKELIHOOD else None
    return best if likelihood > _ODDS_AGAINST_ENGLISH * dict(others)[ENGLISH] else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Dialects and creoles have three letters, and take votes from their parents. Latin takes names and placeholders.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2 and code != "la"])
    return identifier
