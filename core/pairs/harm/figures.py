"""A category's harm, from its trials as the analyst has left them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from multimon_core.compute.stats import weighted_share
from multimon_core.pairs.categories import Kind, list_categories
from multimon_core.pairs.harm.queries import Outcome, outcomes_of
from multimon_core.pairs.results import HARM_RUNS, CategoryHarm, EditHarm, Harm, Harmed, HarmRun, Wrong
from multimon_core.store.sessions import Session
from multimon_core.text.edits import Edit

# A sound model is wrong on a few in a hundred of the control's trials.
_BLIND_CONTROL = 0.25


def direction_weights(edits: Sequence[str]) -> list[float]:
    """Weights under which both directions of each edit count alike, also after some trials were left out.

    A direction whose opposite has no trial gets none. Words that only trade places need no opposite.
    """
    counts = Counter(edits)
    weights = {}
    for name, count in counts.items():
        edit = Edit.parse(name)
        opposite = count if edit.swap else counts[str(edit.reversed())]
        weights[name] = (count + opposite) / 2 / count if opposite else 0.0
    return [weights[edit] for edit in edits]


def share_wrong(errors: Sequence[float], weights: Sequence[float], photos: Sequence[str]) -> Wrong:
    counted = [place for place, weight in enumerate(weights) if weight]
    share = weighted_share(
        [errors[place] for place in counted],
        [weights[place] for place in counted],
        [photos[place] for place in counted],
    )
    return Wrong(wrong=share["rate"], low=share["low"], high=share["high"], n=share["n"])


def harm_of(outcomes: Sequence[Outcome]) -> Harm:
    kept = [outcome for outcome in outcomes if not outcome.rejected]
    weights, photos = direction_weights([one.edit for one in kept]), [one.photo for one in kept]
    return {
        **share_wrong([one.wrong for one in kept], weights, photos),
        "shuffled": share_wrong([one.shuffled for one in kept], weights, photos)["wrong"],
        "rejected": len(outcomes) - len(kept),
    }


def harm_runs(session: Session) -> list[HarmRun]:
    return session.get(HARM_RUNS) or []


def own_harm(session: Session) -> Harmed | None:
    """That of the encoder whose pairs the session holds."""
    runs = [run for run in harm_runs(session) if run["model"] == session.settings.get("encoder")]
    return harm_result(session, runs[0]) if runs else None


def harm_result(session: Session, run: HarmRun) -> Harmed:
    """The most harmful category first. One that has no trial keeps its row."""
    by_category: defaultdict[int, list[Outcome]] = defaultdict(list)
    for outcome in outcomes_of(session, run["model"]):
        by_category[outcome.category_id].append(outcome)
    categories: list[CategoryHarm] = []
    control = harm_of([])
    for category in list_categories(session, also=list(by_category)):
        own = by_category[category.id]
        if category.kind == Kind.CONTROL:
            control = harm_of(own)
        elif category.kind != Kind.VISUAL:
            categories.append({"id": category.id, "name": category.name, **harm_of(own), "edits": _by_edit(own)})
    categories.sort(key=lambda one: (one["wrong"] is None, -one["low"]))
    overall = harm_of([outcome for one in categories for outcome in by_category[one["id"]]])
    return {**run, "overall": overall, "categories": categories, "control": control, "warnings": _warnings(control)}


def _by_edit(outcomes: Sequence[Outcome]) -> list[EditHarm]:
    grouped: defaultdict[Edit, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        grouped[Edit.parse(outcome.edit).undirected()].append(outcome)
    found: list[EditHarm] = [{"edit": f"{edit.before} / {edit.after}", **harm_of(own)} for edit, own in grouped.items()]
    return sorted(found, key=lambda one: -one["n"])


def _warnings(control: Harm) -> list[str]:
    if control["wrong"] is None:
        return ["The captions gave no control, since that needs main things of unlike classes, such as dogs and cars."]
    if control["low"] > _BLIND_CONTROL:
        return [
            f"Even the control is wrong {control['wrong']:.0%} of the time, so these figures say nothing about the "
            "categories. Check that the captions belong to the photos, and that the model can see them."
        ]
    return []
