"""Harm and checks as text, the same in the app and on the command line."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from multimon_core.compute.stats import FEWEST_TRIALS
from multimon_core.harm.figures import Line, is_telling, series
from multimon_core.harm.results import Changed, Checked, Checkpoint, Harm, Harmed, HarmRun, TwoPhoto
from multimon_tui.figures import Table, counted, joined, rate_with_evidence, short_name
from multimon_tui.headless.output import say, say_table

_BARS = "▁▂▃▄▅▆▇█"
_CHANGES_SHOWN = 10
_CHECKPOINTS_SHOWN = 8


class Sheet(NamedTuple):
    """What to say first, the tables, and how to read them."""

    headline: list[str]
    tables: list[Table]
    notes: list[str]


def show_sheet(sheet: Sheet) -> None:
    """The headline comes last, where a terminal leaves it in sight."""
    for table in sheet.tables:
        say_table(*table)
        say()
    for line in (*sheet.notes, *sheet.headline):
        say(line)


def wrong_with_evidence(figure: Mapping[str, Any]) -> str:
    return _with_evidence({**figure, "rate": figure["wrong"]})


def _with_evidence(rate: Mapping[str, Any]) -> str:
    return f"too few (n={rate['n']})" if 0 < rate["n"] < FEWEST_TRIALS else rate_with_evidence(rate)


def share_or_too_few(figure: Mapping[str, Any], name: str = "wrong", digits: int = 0) -> str:
    return "too few" if 0 < figure["n"] < FEWEST_TRIALS else percent(figure[name], digits)


def run_title(run: HarmRun) -> str:
    return f"{short_name(run['model'])} on {run['set']} (run {run['run']})"


def _left_out(counts: Mapping[str, Any]) -> list[str]:
    causes = {
        "trained_on": "whose photo the encoder was trained on, or is a likely copy of such a one",
        "cut_off": "whose edit lies past the encoder's last token",
        "unanswered": "that got no clear answer",
    }
    return [
        f"Left out: {counted(counts[name], 'trial')} {cause}." for name, cause in causes.items() if counts.get(name)
    ]


def percent(share: float | None, digits: int = 0) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


def harm_sheet(result: Harmed) -> Sheet:
    def row(name: str, harm: Harm) -> list[str]:
        left_out = (str(count or "") for count in (harm["rejected"], harm["unclear"]))
        return [name, wrong_with_evidence(harm), percent(harm["shuffled"]) if is_telling(harm) else "", *left_out]

    rows = [row(one["name"], one) for one in result["categories"]]
    rows += [row("all", result["overall"]), row("control", result["control"])]
    notes = [
        f"Wrong: the share of photos for which {short_name(result['model'])} prefers the edited caption to the true "
        "one. Each edit counts equally in both directions, so chance is 50%, as with the photos shuffled."
    ]
    if any(not one["n"] for one in result["categories"]):
        notes.append("Not measured: the category was left out, or no edit of it fits the captions in both directions.")
    if ties := result["overall"]["ties"]:
        notes.append(f"In {counted(ties, 'trial')} both captions scored alike, which counts as half wrong.")
    if result["missing"]:
        notes.append(f"{result['missing']:,} of the table's photos are not there or cannot be read.")
    headline = [f"{run_title(result)} is wrong {wrong_with_evidence(result['overall'])}."]
    if baseline := result["baseline"]:
        headline.append(
            f"On the same trials, {short_name(baseline['model'])} is wrong {wrong_with_evidence(baseline)}."
        )
    tables = [(["category", "wrong", "shuffled", "rejected", "unclear"], rows), *_two_photo_tables(result["two_photo"])]
    if result["failed_control"]:
        headline = [f"{run_title(result)} has no result."]
    return Sheet([*headline, *result["warnings"]], tables, [*notes, *_left_out(result)])


def _two_photo_tables(scores: TwoPhoto) -> list[Table]:
    figures: Mapping[str, Any] = scores
    meanings = {
        "text": "text score: both photos pick their text",
        "image": "image score: both texts pick their photo",
        "group": "group score: all four are right",
        "outranked": "a search puts the other photo first",
    }
    rows = [
        [meaning, percent(figures[name]), "–".join(map(percent, scores["intervals"][name]))]
        for name, meaning in meanings.items()
    ]
    rows = rows if scores["n"] >= FEWEST_TRIALS else [["too few", "", ""]]
    return [([f"{counted(scores['n'], 'pair')} with two photos", "", ""], rows)] if scores["n"] else []


def show_harm(result: Harmed) -> None:
    show_sheet(harm_sheet(result))
    say("`multimon photos` lists the photos that were got wrong. In the app, h shows them.")


def history_sheet(history: Sequence[Checkpoint]) -> Sheet:
    shown = list(history[-_CHECKPOINTS_SHOWN:])
    numbers = [str(number) for number in range(len(history) - len(shown) + 1, len(history) + 1)]
    tables: list[Table] = [
        ([title, "", "n", *numbers], list(map(_history_row, lines))) for title, lines in series(shown).items()
    ]
    legend = "  ".join(f"{number}: {_point_name(one, shown)}" for number, one in zip(numbers, shown, strict=True))
    return Sheet([], tables, [f"{history[-1]['set']}, from checkpoint to checkpoint.  {legend}"])


def _history_row(line: Line) -> list[str]:
    if line.too_few:
        return [line.name, "too few", line.n, *[""] * len(line.values)]
    return [line.name, _sparkline(line.values), line.n, *map(percent, line.values)]


def _point_name(point: Checkpoint, history: Sequence[Checkpoint]) -> str:
    """Checkpoints that were saved under one name are told apart by their revisions."""
    name = short_name(point["encoder"])
    if point["checked_at"] is None:
        return joined(name, short_name(point["revision"]), by=", by ")
    is_shared = sum(short_name(other["encoder"]) == name for other in history) > 1
    return f"{name} @{point['revision'].removeprefix('local-')[:6]}" if is_shared else name


def _sparkline(values: Sequence[float | None]) -> str:
    """From 0 to the highest of them."""
    top = max(value or 0 for value in values) or 1
    return "".join(" " if value is None else _BARS[round(value / top * (len(_BARS) - 1))] for value in values)


def show_history(result: Mapping[str, Any]) -> None:
    if runs := result["runs"]:
        rows = [[one["run"], one["set"], short_name(one["model"]), wrong_with_evidence(one["overall"])] for one in runs]
        say_table(("run", "test set", "model", "wrong"), rows)
        say(f"`multimon photos` lists run {runs[0]['run']}, and `multimon photos show RUN` changes that.")
        say()
    for history in result["sets"]:
        show_sheet(history_sheet(history))
        say()
    if not result["sets"]:
        say("No set has been checked in this session yet. `multimon check SET` does that.")


def check_sheet(result: Checked) -> Sheet:
    photos = result["photos"]
    on_photos = {one["name"]: wrong_with_evidence(one) for one in photos["categories"]} if photos else {}
    rows = [[one["name"], _with_evidence(one), on_photos.get(one["name"], "")] for one in result["categories"]]
    rows.append(
        ["all", rate_with_evidence(result), rate_with_evidence({**photos, "rate": photos["wrong"]}) if photos else ""]
    )
    tables = [(["category", "still failing", "wrong on photos" if photos else ""], rows)]
    tables += _two_photo_tables(photos["two_photo"]) if photos else []
    tables += [_changes(name, own) for name, own in (("fixed", result["fixed"]), ("broken", result["broken"])) if own]
    notes = [f"Since the export, {len(result['fixed']):,} are fixed and {len(result['broken']):,} broken."]
    if result["percentile"] is None:
        notes.append(f"A pair fails from a cosine of {result['min_similarity']:g}.")
    else:
        notes.append(f"A pair fails if it lies closer than {result['percentile']:.0%} of true paraphrases do.")
    if result["unjudged"]:
        notes.append(
            f"{counted(result['unjudged'], 'more pair')} still embed alike, but the verifier cannot tell that their "
            "meanings differ. Keep or reject them before the export, and they are settled."
        )
    if result["rejected"] or result["unclear"]:
        notes.append(f"Left out: {result['rejected']:,} rejected and {result['unclear']:,} unclear.")
    if photos and photos["missing"]:
        notes.append(f"Left out: {counted(photos['missing'], 'trial')} whose photo cannot be read.")
    notes += [*_left_out(photos or {}), *result["warnings"]]
    outcome = "passes" if result["passed"] else "does not pass"
    unlimited = result["passed"] and result["max_rate"] is None and result["max_wrong"] is None
    headline = f"{short_name(result['encoder'])} {outcome} {result['set']}{', with no limit set' if unlimited else ''}."
    return Sheet([headline, *result["reasons"]], tables, notes)


def _changes(name: str, changes: list[Changed]) -> Table:
    rows = [[one["by"], f"{one['text_a']} ↔ {one['text_b']}"] for one in changes[:_CHANGES_SHOWN]]
    if len(changes) > len(rows):
        rows.append(["", f"and {len(changes) - len(rows):,} more, which --json lists"])
    return [f"{name} by", "pair"], rows


def show_check(result: Checked) -> None:
    show_sheet(check_sheet(result))


def show_photos(result: Mapping[str, Any]) -> None:
    if first := next(iter(result["photos"]), None):
        say(f"{short_name(first['model'])} on {first['set']}")
    say_table(
        ("id", "category", "label", "photo", "true caption", "edit"),
        ([one[name] for name in ("id", "category", "label", "image_a", "text_a", "edit")] for one in result["photos"]),
    )
    say(
        "`multimon label reject ID` takes out a trial whose edited caption is true too, "
        "and `unclear` one that the photo cannot tell."
    )
