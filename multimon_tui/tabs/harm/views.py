"""Harm as text, the same in the app and on the command line."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from multimon_core.compute.stats import FEWEST_TRIALS, is_too_few
from multimon_core.english import kind_name_of
from multimon_core.harm.figures import is_telling
from multimon_core.harm.results import Harm, Harmed, HarmRun, Outranked, Previewed, Search, TwoPhoto
from multimon_core.text.languages import ENGLISH, language_name
from multimon_tui.figures import Table, counted, rate_with_evidence, short_name
from multimon_tui.headless.output import say, say_table

SIDES = {
    "text": "the image vectors hold the difference, so the query can be mended with no new index.",
    "image": "a probe cannot find the difference in the image vectors, so no repair of the text will help.",
}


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


def outranked_with_evidence(search: Outranked | None) -> str:
    if search is None:
        return "not measured"
    if search["too_few"]:
        return f"too few ({search['n']} photos)"
    return f"{search['outranked']:.0%} ({100 * search['low']:.0f}–{search['high']:.0%})"


def harm_sheet(result: Harmed) -> Sheet:
    """Search comes first, and the caption trials second."""
    parts = [_search_sheet(result), _caption_sheet(result)]
    headline = [f"{run_title(result)}:", *(line for part in parts for line in part.headline)]
    if result["failed_control"]:
        headline = [f"{run_title(result)} has no result."]
    notes = [note for part in parts for note in part.notes]
    if unmeasured := [one["name"] for one in result["categories"] if not (one["n"] or one["search"])]:
        notes.append(f"Not measured: {', '.join(unmeasured)}. They were left out, or too few captions fit both sides.")
    if result["missing"]:
        notes.append(f"{result['missing']:,} of the table's photos are not there or cannot be read.")
    return Sheet([*headline, *result["warnings"]], [table for part in parts for table in part.tables], notes)


def _search_sheet(result: Harmed) -> Sheet:
    overall, searched = result["overall"]["search"], result["searched"]
    if not (overall and searched):
        return Sheet([], [], [])

    def row(name: str, search: Search | None, side: str = "") -> list[str]:
        in_top = percent(search["rival_in_top"]) if search and is_telling(search) else ""
        return [name, outranked_with_evidence(search), in_top, f"{search['queries']:,}" if search else "", side]

    measured = [one for one in result["categories"] if one["search"]]
    rows = [row(one["name"], one["search"], one["side"] or "") for one in measured]
    rows += [row("all", overall), row("control", result["control"]["search"])]
    notes = [
        "Outranked: how often a search ranks a photo of the query's rival above one that fits, as a blue shirt for "
        "“red shirt”. Chance is 50%. The top 5 counts only photos that the table says are the rival's.",
        *(f"Side {side}: {SIDES[side]}" for side in SIDES if any(one["side"] == side for one in measured)),
    ]
    if not any(kind_name_of(one["name"]) == "negation" for one in measured):
        notes.append(
            "Negation is not measured on search: only --objects or --attribute can say that a thing is absent."
        )
    if searched["language"] != ENGLISH:
        notes.append(
            f"No captions were edited: that needs English, and these are {language_name(searched['language'])}."
        )
    if searched["trained_on"]:
        notes.append(f"Not searched: {counted(searched['trained_on'], 'photo')} that the encoder was fitted on.")
    if searched["logged_share"] is not None:
        notes.append(
            f"The queries are the log's, weighted by their counts. They make up {searched['logged_share']:.0%} of its "
            "searches. For the others, the table does not tell which photos fit and which fit a rival."
        )
    evidence = f"{counted(overall['queries'], 'query')} over {counted(searched['photos'], 'photo')}"
    headline = [f"On search it is outranked {outranked_with_evidence(overall)}, in {evidence}."]
    if (baseline := result["baseline"]) and baseline["search"]:
        name, figure = short_name(baseline["model"]), outranked_with_evidence(baseline["search"])
        headline.append(f"On the same search, {name} is outranked {figure}.")
    return Sheet(headline, [(["search", "outranked", "rival in top 5", "queries", "side"], rows)], notes)


def _caption_sheet(result: Harmed) -> Sheet:
    def row(name: str, harm: Harm) -> list[str]:
        counts = (str(count or "") for count in (harm["rejected"], harm["unclear"]))
        return [name, wrong_with_evidence(harm), percent(harm["shuffled"]) if is_telling(harm) else "", *counts]

    rows = [row(one["name"], one) for one in result["categories"] if one["edits"]]
    if not rows:
        return Sheet([], two_photo_tables(result["two_photo"]), left_out(result))
    rows += [row("all", result["overall"]), row("control", result["control"])]
    notes = [
        "Wrong: the share of photos that prefer an edited caption to the true one. Each edit counts equally in both "
        "directions, so chance is 50%, as with the photos shuffled."
    ]
    if ties := result["overall"]["ties"]:
        notes.append(f"In {counted(ties, 'trial')} both captions scored alike, which counts as half wrong.")
    headline = [f"On edited captions it is wrong {wrong_with_evidence(result['overall'])}."]
    if baseline := result["baseline"]:
        headline.append(
            f"On the same trials, {short_name(baseline['model'])} is wrong {wrong_with_evidence(baseline)}."
        )
    tables = [(["captions", "wrong", "shuffled", "rejected", "unclear"], rows), *two_photo_tables(result["two_photo"])]
    return Sheet(headline, tables, [*notes, *left_out(result)])


def preview_sheet(result: Previewed) -> Sheet:
    tables: list[Table] = []
    notes = []
    for category in result["categories"]:
        name = category["name"]
        if queries := [
            [one["text"], str(one["fitting"]), one["rival"], str(one["rivals"])] for one in category["queries"]
        ]:
            tables.append(([f"{name}: query", "photos", "rival", "photos"], queries))
        if trials := [[one["caption"], one["edited"]] for one in category["trials"]]:
            tables.append(([f"{name}: true caption", "edited"], trials))
        if not (queries or trials):
            notes.append(
                f"Nothing in this table tests {name}. Give it pairs, or describe it by words that the captions use "
                "in the same place, as in “boots / sandals / sneakers”."
            )
    return Sheet([] if tables or notes else ["Nothing in this table tests any category."], tables, notes)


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
