"""A run's figures, from its trials as the analyst has left them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from multimon_core.compute.stats import FEWEST_TRIALS, Interval, is_too_few, weighted_share
from multimon_core.gate import failed_control
from multimon_core.harm.queries import SetCategory, TrialOutcome, harm_runs, outcomes_of, set_categories
from multimon_core.harm.results import (
    SEARCH_CONTROL_TASK,
    Baseline,
    CategoryHarm,
    EditHarm,
    Harm,
    Harmed,
    HarmRun,
    Search,
    SearchFindings,
    Wrong,
)
from multimon_core.harm.search.queries import search_findings
from multimon_core.pairs.categories import CategoryKind, list_categories
from multimon_core.store.cases import Label
from multimon_core.store.sessions import Session
from multimon_core.store.written_captions import written_captions
from multimon_core.text.edits import Edit


def direction_weights(edits: Sequence[str]) -> list[float]:
    """Weights under which both directions of each edit count alike, also after some trials were left out.

    Every trial counts: one whose edit has no opposite among these weighs 1.
    """
    counts = Counter(edits)
    weights = {}
    for name, count in counts.items():
        edit = Edit.parse(name)
        opposite = 0 if edit.swap else counts[str(edit.reversed())]
        weights[name] = (count + opposite) / 2 / count if opposite else 1.0
    return [weights[edit] for edit in edits]


def share_wrong(errors: Sequence[float], weights: Sequence[float], photos: Sequence[str]) -> Wrong:
    share = weighted_share(errors, weights, photos)
    too_few = is_too_few(share["n"])
    return Wrong(wrong=share["rate"], low=share["low"], high=share["high"], n=share["n"], too_few=too_few)


def is_telling(figure: Interval | None) -> bool:
    return figure is not None and figure["n"] >= FEWEST_TRIALS


def harm_of(outcomes: Sequence[TrialOutcome], search: Search | None = None) -> Harm:
    kept = [outcome for outcome in outcomes if outcome.label in (None, Label.KEEP)]
    weights, photos = direction_weights([one.edit for one in kept]), [one.photo for one in kept]
    unclear = sum(outcome.label == Label.UNCLEAR for outcome in outcomes)
    return {
        **share_wrong([one.wrong for one in kept], weights, photos),
        "search": search,
        "shuffled": share_wrong([one.shuffled for one in kept], weights, photos)["wrong"],
        "ties": sum(outcome.wrong == 0.5 for outcome in kept),
        "rejected": len(outcomes) - len(kept) - unclear,
        "unclear": unclear,
    }


def own_run(session: Session) -> HarmRun | None:
    """That of the encoder whose pairs the session holds: on the set that is shown, or else on its own last one."""
    runs = harm_runs(session)
    own = [run for run in runs if run["model"] == session.settings.get("encoder")]
    return next(reversed([run for run in own if run["set_key"] == runs[-1]["set_key"]] or own), None)


def own_harm(session: Session) -> Harmed | None:
    run = own_run(session)
    return harm_result(session, run) if run else None


def harm_result(session: Session, run: HarmRun) -> Harmed:
    """The most harmful category first: by search, then those that only caption trials measured, then the rest."""
    outcomes, searches = outcomes_of(session, run), search_findings(session, run)
    by_category: defaultdict[int, list[TrialOutcome]] = defaultdict(list)
    for outcome in outcomes.values():
        by_category[outcome.category_id].append(outcome)
    categories: list[CategoryHarm] = []
    control = harm_of([])
    present = [SetCategory(one.id, one.name, one.kind) for one in list_categories(session)]
    for category in dict.fromkeys([*present, *set_categories(session, run)]):
        own, found = by_category[category.id], searches.get(category.id, only_figure(None))
        if category.kind == CategoryKind.CONTROL:
            control = harm_of(own, found["search"])
        elif category.kind != CategoryKind.VISUAL:
            categories.append(
                {"id": category.id, "name": category.name, **harm_of(own), **found, "edits": _by_edit(own)}
            )
    categories.sort(key=_rank)
    counted = {one["id"] for one in categories}
    tested = {id_: outcome for id_, outcome in outcomes.items() if outcome.category_id in counted}
    warnings = [
        f"{reason} So these figures say nothing about the categories. "
        "Check that the captions belong to the photos, and that the model can see them."
        for reason in _blindness(control)[:1]
    ]
    is_blind = bool(warnings)
    if control["wrong"] is None and tested:
        warnings.append(
            "The caption trials have no control, which needs main things of unlike classes, as dogs and cars are."
        )
    if written := written_captions(session, run["table"]):
        warnings.append(written["caveat"])
    return {
        **run,
        "overall": harm_of(list(tested.values()), searches.get(None, only_figure(None))["search"]),
        "categories": categories,
        "control": control,
        "failed_control": is_blind,
        "baseline": _baseline(session, run, tested),
        "written_captions": written,
        "warnings": warnings,
    }


def only_figure(search: Search | None) -> SearchFindings:
    return SearchFindings(search=search, side=None, probe=None, worst=[])


def _rank(category: CategoryHarm) -> tuple[int, float]:
    if (search := category["search"]) and is_telling(search):
        return 0, -search["low"]
    return (1, -category["low"]) if is_telling(category) else (2, -category["n"])


def _blindness(control: Harm) -> list[str]:
    search, reasons = control["search"], []
    if search and is_telling(search):
        reasons += failed_control(search["outranked"], SEARCH_CONTROL_TASK)
    if is_telling(control):
        reasons += failed_control(control["wrong"], "tell a caption's main thing from an unrelated one")
    return reasons


def _by_edit(outcomes: Sequence[TrialOutcome]) -> list[EditHarm]:
    grouped: defaultdict[Edit, list[TrialOutcome]] = defaultdict(list)
    for outcome in outcomes:
        grouped[Edit.parse(outcome.edit).undirected()].append(outcome)
    found: list[EditHarm] = [{"edit": f"{edit.before} / {edit.after}", **harm_of(own)} for edit, own in grouped.items()]
    return sorted(found, key=lambda one: -one["n"])


def _baseline(session: Session, run: HarmRun, tested: dict[int, TrialOutcome]) -> Baseline | None:
    """The session's encoder on the very trials of this run, which may be only some of their set."""
    encoder = session.settings.get("encoder")
    runs = [one for one in harm_runs(session) if (one["model"], one["set_key"]) == (encoder, run["set_key"])]
    if run["model"] == encoder or not runs:
        return None
    outcomes = outcomes_of(session, runs[-1])
    if not tested.keys() <= outcomes.keys():
        return None
    # A search of fewer photos is another test.
    is_same_search = run["searched"] and run["searched"] == runs[-1]["searched"]
    search = search_findings(session, runs[-1]).get(None, only_figure(None))["search"] if is_same_search else None
    return {"model": runs[-1]["model"], **harm_of([outcomes[case_id] for case_id in tested], search)}
