"""How often a picture fails to show the text that it was drawn from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from multimon_core.compute.stats import Rate, clustered_ratio
from multimon_core.errors import InputError
from multimon_core.sets.queries import CASES, JudgedPicture, judged_pictures, sets_of_kind
from multimon_core.sets.records import CONTROL, PictureRate, PictureSetRates, SetKind, Sighting
from multimon_core.store.cases import Label
from multimon_core.store.findings import Finding, list_findings
from multimon_core.store.sessions import Session


def check_has_pictures(session: Session) -> None:
    if not sets_of_kind(session, SetKind.PICTURES):
        raise InputError(
            "There are no pictures of pairs yet. Run `multimon pictures draw`, or press d in the Sets tab."
        )


def describe_sets(session: Session) -> list[dict[str, Any]]:
    """Every set as JSON, with its figures. Those of pictures follow the labels, so they are not stored."""
    rates = {one["id"]: one for one in picture_rates(session)}
    wholes = [group for group in list_findings(session, CASES.tool) if not group.parent]
    return [{**whole.as_json(), **rates.get(whole.id, {})} for whole in wholes]


def picture_rates(session: Session) -> list[PictureSetRates]:
    """For each set by category, beside the control pairs. People's labels and a model's guesses are counted apart."""
    return [_set_rates(session, whole) for whole in sets_of_kind(session, SetKind.PICTURES)]


def _set_rates(session: Session, whole: Finding[Any]) -> PictureSetRates:
    categories: list[PictureRate] = []
    control, of_all_pairs = None, []
    for group in (group for group in list_findings(session, CASES.tool) if group.parent == whole.id):
        pictures = judged_pictures(session, group.id)
        if group.name == CONTROL:
            control = _figures(group.id, pictures)
        else:
            categories.append({"name": group.name, **_figures(group.id, pictures)})
            of_all_pairs += pictures
    return {"name": whole.name, **_figures(whole.id, of_all_pairs), "categories": categories, "control": control}


def _figures(group_id: int, pictures: Sequence[JudgedPicture]) -> PictureRate:
    labels = Counter(one.label for one in pictures if one.label)
    showing_a_text = [one for one in pictures if one.drawn and one.label in (Sighting.A, Sighting.B)]
    return {
        "id": group_id,
        **_rate(pictures, lambda one: one.label),
        "pictures": len(pictures),
        "labelled": labels.total(),
        "other_text": sum(one.label != one.drawn for one in showing_a_text),
        "neither": labels[Sighting.NEITHER],
        "same": labels[Sighting.SAME],
        "unrecorded": sum(not one.drawn for one in pictures),
        "guessed": _rate(pictures, lambda one: one.guess),
    }


def _rate(pictures: Sequence[JudgedPicture], seen: Callable[[JudgedPicture], str | None]) -> Rate:
    """Texts that would look the same can be drawn neither rightly nor wrongly. A pair's pictures fail together."""
    by_pair = defaultdict(list)
    for one in pictures:
        if one.drawn and seen(one) not in (None, Sighting.SAME, Label.OFF_TOPIC):
            by_pair[one.pair].append(seen(one) != one.drawn)
    return clustered_ratio([sum(own) for own in by_pair.values()], [len(own) for own in by_pair.values()])
