"""Keeping one session's pairs comparable: they are all scored by one encoder and one verifier."""

from multimon_core.config.precision import Precision
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.queries import has_pairs, reapply_thresholds
from multimon_core.store.sessions import DEVICE

_SCORING_SETTINGS = ("encoder", "verifier", "reference", "min_similarity", "min_different")


def named_encoder(work: Work, name: str) -> TextEncoder:
    """For work that stores no score. Another encoder is held beside the session's, and does not displace it."""
    work.progress.update("loading the encoder")
    return work.models.text_encoder("encoder" if name == work.session.settings.get("encoder") else "rival", name)


def check_models(work: Work) -> None:
    """Open the scoring models, and refuse to mix their scores with other models' in one session."""
    work.models.encoder()
    work.models.verifier()
    remembered = work.session.settings
    for role, name in {"encoder": work.settings.encoder, "verifier": work.settings.verifier}.items():
        if remembered.get(role, name) != name and has_pairs(work.session):
            raise InputError(
                f"The session {work.session.name} holds pairs scored by the {role} {remembered[role]}.\n"
                f"Use another --session for {name}, or `multimon compare`."
            )


def adopt_models(work: Work) -> None:
    """Make the scoring models and thresholds the session's own. Call this before storing scores."""
    check_models(work)
    session, encoder, verifier = work.session, work.models.encoder(), work.models.verifier()
    earlier = {model["revision"] for model in session.recorded("model") if model["name"] == encoder.name}
    if earlier and encoder.revision not in earlier:
        work.progress.note(f"{encoder.name} has changed since this session's earlier pairs were scored.")
    with session.store.write():
        work.record_model("encoder", encoder)
        work.record_model("verifier", verifier)
        if session.get(DEVICE) != str(encoder.device):
            session.set(DEVICE, str(encoder.device))
        # An encoder that overflows needs its precision in every later job.
        if work.settings.precision is not Precision.AUTO or "precision" in session.settings:
            work.remember("precision")
        if work.remember(*_SCORING_SETTINGS):
            reapply_thresholds(session, work.settings.min_similarity, work.settings.min_different)
