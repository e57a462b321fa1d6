"""From a caption finding to work in another tool. The tools meet only here."""

from pathlib import Path

from multimon_core.captions.jobs import AuditArgs
from multimon_core.captions.queries import errors_of, last_audit
from multimon_core.captions.results import Evidence
from multimon_core.english import YesNo, existence_question, with_article
from multimon_core.images.jobs import INDEX, IndexArgs
from multimon_core.images.pool_queries import POOL
from multimon_core.images.queries import ImageSource, add_test
from multimon_core.images.topics import Topic, ensure_topic
from multimon_core.media.outputs import Output
from multimon_core.probes.jobs import ASK_STORED, AskStoredArgs
from multimon_core.probes.queries import Probe, ProbeSetFacts, ProbeSetKind, save_set
from multimon_core.readers import kinds
from multimon_core.readers.roles import roles_of
from multimon_core.store.cases import Label, save_guesses
from multimon_core.store.findings import Finding
from multimon_core.store.images import get_images
from multimon_core.store.sessions import Session

# The two jobs take the arguments that `to_probes` and `pool_to_index` give.
__all__ = ["ASK_STORED", "INDEX", "pool_to_index", "to_probes", "to_topic"]
_MOST_IN_A_TOPIC = 200


def to_probes(session: Session, finding: Finding[Evidence], model: str) -> AskStoredArgs:
    """Unasked questions about the claimed thing: where it is absent, with the feature and without, and where it is.

    An image whose case the analyst rejected is left out, since its right answer is in doubt.
    """
    error, feature = finding.evidence["text_error"], with_article(finding.evidence["visual_feature"])
    rejected = {case.image.id for case in errors_of(session, finding.id) if case.label == Label.REJECT}
    groups = {
        "with": (f"with {feature}", YesNo.NO),
        "without": (f"without {feature}", YesNo.NO),
        "there": ("really there", YesNo.YES),
    }
    questions = [
        Probe(f"{part}-{number}", group, existence_question(error), [image], [truth], {"object": error})
        for part, (group, truth) in groups.items()
        for number, image in enumerate(get_images(session.store, finding.evidence["_probes"][part]), 1)
        if image.id not in rejected
    ]
    judge = finding.evidence["checked_by"]
    facts = ProbeSetFacts(
        kind=ProbeSetKind.POPE, model=model, parser="strict", truth_by=judge, finding=finding.description
    )
    return AskStoredArgs(set_id=save_set(session, f"{finding.name} · {Path(model).name}", facts, questions))


def pool_to_index(session: Session) -> IndexArgs | None:
    """A topic needs a pool to draw on. A session that has none gets the audited images."""
    if session.get(POOL):
        return None
    audited = AuditArgs.from_keywords(last_audit(session)["arguments"])
    if audited.images:
        return IndexArgs(pool=(audited.images,))
    role = tuple(roles_of(audited.role, kinds.POOL, audited.table))
    return IndexArgs(pool=(audited.table,), encoding=audited.encoding, role=role, embeddings=audited.embeddings)


def to_topic(session: Session, finding: Finding[Evidence]) -> Topic:
    """The feature becomes a topic that starts with the flagged images. Their outputs stay the captioner's."""
    cases = [case for case in errors_of(session, finding.id) if case.has_feature and case.label in (None, Label.KEEP)]
    captioner = f"the captioner of {Path(last_audit(session)['arguments']['table']).name}"
    with session.change():
        topic = ensure_topic(session, finding.evidence["visual_feature"].replace("/", " "))
        for case in cases[:_MOST_IN_A_TOPIC]:
            sentence = Output(case.caption[slice(*case.sentence)])
            test_id = add_test(session, topic, case.image, sentence, ImageSource.IMPORTED, model=captioner)
            save_guesses(session, [(test_id, Label.FAIL)])
    return topic
