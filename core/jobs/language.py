"""The language of a job's texts, and of a session's pairs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict

from multimon_core.errors import InputError
from multimon_core.settings import ENGLISH_MODELS, PRESETS, Settings
from multimon_core.store.sessions import Key, Session
from multimon_core.text.languages import ENGLISH, detect_language, language_name


class SessionLanguage(TypedDict):
    code: str
    # What its texts looked like. It is another code where --language put that right.
    detected: str | None


_ENGLISH_ENCODERS = (Settings.encoder, Settings.clip, PRESETS["paper"]["encoder"])
_MULTILINGUAL_ENCODER = "google/siglip2-base-patch16-224"
_LANGUAGE = Key[SessionLanguage]("language")


def session_language(session: Session) -> str:
    """Of its corpus and pairs."""
    stored = session.get(_LANGUAGE)
    return stored["code"] if stored else ENGLISH


class JobLanguage:
    """It is --language, or else that of the texts that the job has read, or else the session's."""

    def __init__(self, session: Session, named: str) -> None:
        self._session, self._named = session, named
        self._read: SessionLanguage | None = None

    @property
    def code(self) -> str:
        return self._read["code"] if self._read else self._named or session_language(self._session)

    def read(self, texts: Sequence[str]) -> str:
        """Make the language of these texts the job's."""
        detected, stored = detect_language(texts), self._session.get(_LANGUAGE)
        # A correction need not be typed again for texts that look the same.
        is_like_the_session = detected is None or (stored is not None and stored["detected"] == detected)
        found = session_language(self._session) if is_like_the_session else detected
        self._read = SessionLanguage(code=self._named or found or ENGLISH, detected=detected)
        return self.code

    def of(self, texts: Sequence[str]) -> str:
        """For texts that have nothing to do with the session's corpus, and choose no model."""
        return self._named or detect_language(texts) or ENGLISH

    def suit(self, settings: Settings) -> Settings:
        """The models that the session chose for its own language do not hold for another."""
        chosen, remembered = Settings().suited_to(session_language(self._session)), self._session.settings
        by_language: dict[str, Any] = {
            role: "auto"
            for role in ENGLISH_MODELS
            if self.code != session_language(self._session)
            and getattr(settings, role) == remembered.get(role) == getattr(chosen, role)
        }
        return replace(settings, **by_language).suited_to(self.code)

    def check_session(self) -> None:
        """A session's verifier was chosen for one language, and would misjudge another."""
        own = session_language(self._session)
        if own != self.code and "verifier" in self._session.settings:
            raise InputError(
                f"The session {self._session.name} is in {language_name(own)}, "
                f"and these texts are in {language_name(self.code)}.\n"
                f"Use another --session for them. If they are in {language_name(own)} after all, add --language {own}."
            )

    def adopt(self) -> None:
        """Make it the session's."""
        self.check_session()
        stored = self._session.get(_LANGUAGE)
        own = self._read or stored or SessionLanguage(code=self.code, detected=None)
        if own != stored:
            self._session.set(_LANGUAGE, own)


def beyond_the_encoder(encoder: str, code: str) -> str:
    """Why this encoder's cosines with texts of the language say little of images. Empty unless that is known."""
    if code == ENGLISH or encoder not in _ENGLISH_ENCODERS:
        return ""
    return (
        f"{encoder} was trained on English, and these texts are in {language_name(code)}; "
        f"{_MULTILINGUAL_ENCODER} is an --encoder that reads it"
    )


def require_english(code: str, step: str, reason: str) -> None:
    """Refuse a step that would give a wrong number. `reason` finishes the sentence "... needs English, since"."""
    if code != ENGLISH:
        raise InputError(
            f"{step} needs English, since {reason}, and these texts are in {language_name(code)}.\n"
            "Give it English texts. If they are in English after all, add --language en."
        )
