"""Harm as text, the same in the app and on the command line."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from multimon_core.compute.stats import FEWEST_TRIALS, is_too_few
from multimon_core.harm.figures import is_telling
from multimon_core.harm.results import Harm, Harmed, HarmRun, TwoPhoto
from multimon_tui.figures import Table, counted, rate_with_evidence, short_name
from multimon_tui.headless.output import say, say_table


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
    return with_evidence({**figure, "rate": figure["wrong"]})


def with_evidence(rate: Mapping[str, Any]) -> str:
    return f"too few (n={rate['n']})" if is_too_few(rate["n"]) else rate_with_evidence(rate)


def share_or_too_few(figure: Mapping[str, Any], name: str = "wrong", digits: int = 0) -> str:
    return "too few" if is_too_few(figure["n"]) else percent(figure[name], digits)


def run_title(run: HarmRun) -> str:
    return f"{short_name(run['model'])} on {run['set']} (run {run['run']})"


def left_out(counts: Mapping[str, Any]) -> list[str]:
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
        counts = (str(count or "") for count in (harm["rejected"], harm["unclear"]))
        return [name, wrong_with_evidence(harm), percent(harm["shuffled"]) if is_telling(harm) else "", *counts]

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
    tables = [(["category", "wrong", "shuffled", "rejected", "unclear"], rows), *two_photo_tables(result["two_photo"])]
    if result["failed_control"]:
        headline = [f"{run_title(result)} has no result."]
    return Sheet([*headline, *result["warnings"]], tables, [*notes, *left_out(result)])


def two_photo_tables(scores: TwoPhoto) -> list[Table]:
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
