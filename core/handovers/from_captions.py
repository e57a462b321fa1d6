"""From a caption finding to work in another tool. The tools meet only here."""

from typing import Any

from multimon_core.captions.queries import WITH, WITHOUT, last_audit, select_errors
from multimon_core.images import queries as image_tests
from multimon_core.images.topics import Topic, ensure_topic
from multimon_core.media.outputs import Output
from multimon_core.probes import queries as probes
from multimon_core.store.cases import save_guesses
from multimon_core.store.groups import Group
from multimon_core.store.images import get_images
from multimon_core.store.labels import FAIL, KEEP, REJECT
from multimon_core.store.sessions import Session
from multimon_core.text.words import existence_question, with_article
from multimon_core.text.yes_no import YesNo

_MOST_IN_A_TOPIC = 200


def to_probes(session: Session, finding: Group, model: str) -> int:
    """Unasked questions about the claimed thing: where it is absent, with the feature and without, and where it is.

    An image whose case the analyst rejected is left out, since its right answer is in doubt.
    """
    error, feature = finding.evidence["text_error"], with_article(finding.evidence["visual_feature"])
    rejected = {case.image.id for case in select_errors(session, "f.id = ? AND label = ?", [finding.id, REJECT])}
    groups = {
        WITH: (f"with {feature}", YesNo.NO),
        WITHOUT: (f"without {feature}", YesNo.NO),
        "there": ("really there", YesNo.YES),
    }
    questions = [
        probes.Probe(f"{part}-{number}", group, existence_question(error), [image], [truth], {"object": error})
        for part, (group, truth) in groups.items()
        for number, image in enumerate(get_images(session.store, finding.evidence["_probes"][part]), 1)
        if image.id not in rejected
    ]
    facts = {"kind": probes.POPE, "model": model, "parser": "strict", "truth_by": finding.evidence["checked_by"]}
    return probes.save_set(session, finding.name, facts | {"finding": finding.description}, questions)


def pool_to_index(session: Session) -> dict[str, Any] | None:
    """A topic needs a pool to draw on. A session that has none gets the audited images."""
    if session.get("pool"):
        return None
    given = last_audit(session)["arguments"]
    if given["images"]:
        return {"pool": [given["images"]]}
    return {"pool": [given["table"]], "encoding": given["encoding"], "embeddings": given["embeddings"]}


def to_topic(session: Session, finding: Group) -> Topic:
    """The feature becomes a topic that starts with the flagged images. Their failing is a guess there."""
    where = "f.id = ? AND source = ? AND coalesce(label, ?) = ?"
    cases = list(select_errors(session, where, [finding.id, WITH, KEEP, KEEP]))[:_MOST_IN_A_TOPIC]
    with session.change():
        topic = ensure_topic(session, finding.evidence["visual_feature"].replace("/", " "))
        outputs = ((case.image, Output(case.caption[slice(*case.sentence)])) for case in cases)
        ids = [image_tests.add_test(session, topic, *output, image_tests.IMPORTED) for output in outputs]
        save_guesses(session, [(case_id, FAIL) for case_id in ids])
    return topic
