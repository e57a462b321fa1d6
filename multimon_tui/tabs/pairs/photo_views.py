"""Harm, repairs and checks as text, the same in the app and on the command line."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from multimon_core.pairs.check_history import series
from multimon_core.pairs.results import GUARD_NAMES, Changed, Checked, Checkpoint, Harm, Harmed, Repaired, TwoPhoto
from multimon_tui.figures import Table, counted, rate_with_evidence, short_name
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


def wrong_with_evidence(figure: Mapping[str, Any] | None) -> str:
    return rate_with_evidence(figure and {**figure, "rate": figure["wrong"]})


def _percent(share: float | None, digits: int = 0) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


def harm_sheet(result: Harmed) -> Sheet:
    def row(name: str, harm: Harm) -> list[str]:
        return [name, wrong_with_evidence(harm), _percent(harm["shuffled"]), str(harm["rejected"] or "")]

    rows = [row(one["name"], one) for one in result["categories"]]
    rows += [row("all", result["overall"]), row("control", result["control"])]
    notes = [
        f"Wrong: the share of photos for which {short_name(result['model'])} prefers the edited caption to the true "
        "one. Each edit counts equally in both directions, so chance is 50%, as with the photos shuffled."
    ]
    if any(not one["n"] for one in result["categories"]):
        notes.append("Not measured: the category was left out, or no edit of it fits the captions in both directions.")
    if result["unanswered"]:
        notes.append(f"{counted(result['unanswered'], 'trial')} got no clear answer, and are left out.")
    tables = [(["category", "wrong", "shuffled", "rejected"], rows), *_two_photo_tables(result["two_photo"])]
    return Sheet(result["warnings"], tables, notes)


def _two_photo_tables(scores: TwoPhoto) -> list[Table]:
    figures: Mapping[str, Any] = scores
    meanings = {
        "text": "text score: both photos pick their text",
        "image": "image score: both texts pick their photo",
        "group": "group score: all four are right",
        "outranked": "a search puts the other photo first",
    }
    rows = [
        [meaning, _percent(figures[name]), "–".join(map(_percent, scores["intervals"][name]))]
        for name, meaning in meanings.items()
    ]
    return [([f"{counted(scores['n'], 'pair')} with two photos", "", ""], rows)] if scores["n"] else []


def show_harm(result: Harmed) -> None:
    show_sheet(harm_sheet(result))
    say("`multimon photos` lists the photos that were got wrong. In the app, h shows them.")


def repair_sheet(result: Repaired) -> Sheet:
    towers: list[Mapping[str, Any]] = [result["before"], result["after"], result["plain"]]
    rows = [
        [own[0]["name"], *(_percent(one["wrong"]) for one in own), f"{own[0]['n']:,}"]
        for own in zip(*(tower["categories"] for tower in towers), strict=True)
    ]
    rows.append(["all", *(_percent(tower["wrong"], 1) for tower in towers), f"{towers[0]['n']:,}"])
    rows.append(["all, photos shuffled", *(_percent(tower["shuffled"], 1) for tower in towers), ""])
    guards = []
    for guard in result["guards"]:
        said = "not measured"
        if change := guard["change"]:
            said = f"{100 * change['value']:+.1f} ({100 * change['low']:+.1f} to {100 * change['high']:+.1f})"
        figures = (_percent(tower[guard["name"]], 1) for tower in towers)
        guards.append([GUARD_NAMES[guard["name"]], *figures, said if guard["held"] else f"{said} BROKEN"])
    tables = [
        (["wrong on held-out photos", "before", "after", "plain", "n"], rows),
        (["guard: share right", "before", "after", "plain", "change in points"], guards),
    ]
    notes = [
        "Plain is the same training without the edited captions. A fall with the photos shuffled is a gain that comes "
        "from the texts alone.",
        f"The result loads as --encoder {result['encoder']}. Its folder also holds report.html.",
    ]
    return Sheet([result["verdict"]], tables, notes)


def show_repair(result: Repaired) -> None:
    show_sheet(repair_sheet(result))


def history_sheet(history: Sequence[Checkpoint]) -> Sheet:
    shown = list(history[-_CHECKPOINTS_SHOWN:])
    numbers = [str(number) for number in range(len(history) - len(shown) + 1, len(history) + 1)]
    tables: list[Table] = [
        (
            [title, "", *numbers],
            [[name, _sparkline(values), *map(_percent, values)] for name, values in rows.items()],
        )
        for title, rows in series(shown).items()
    ]
    legend = "  ".join(f"{number}: {short_name(one['encoder'])}" for number, one in zip(numbers, shown, strict=True))
    return Sheet([], tables, [f"{history[-1]['set']}, from checkpoint to checkpoint.  {legend}"])


def _sparkline(values: Sequence[float | None]) -> str:
    """From 0 to the highest of them."""
    top = max(value or 0 for value in values) or 1
    return "".join(" " if value is None else _BARS[round(value / top * (len(_BARS) - 1))] for value in values)


def show_history(result: Mapping[str, Any]) -> None:
    for history in result["sets"]:
        show_sheet(history_sheet(history))
        say()
    if not result["sets"]:
        say("No set has been checked in this session yet. `multimon check SET` does that.")


def check_sheet(result: Checked) -> Sheet:
    photos = result["photos"]
    on_photos = {one["name"]: wrong_with_evidence(one) for one in photos["categories"]} if photos else {}
    rows = [[one["name"], rate_with_evidence(one), on_photos.get(one["name"], "")] for one in result["categories"]]
    tables = [(["category", "still failing", "wrong on photos" if photos else ""], rows)]
    tables += _two_photo_tables(photos["two_photo"]) if photos else []
    tables += [_changes(name, own) for name, own in (("fixed", result["fixed"]), ("broken", result["broken"])) if own]
    notes = [
        f"{result['encoder']} fails on {rate_with_evidence(result)}{_against(result['rate'], result['max_rate'])}."
    ]
    if photos:
        notes.append(
            f"On photos it is wrong {wrong_with_evidence(photos)}{_against(photos['wrong'], result['max_wrong'])}."
        )
    notes.append(f"Since the export, {len(result['fixed']):,} are fixed and {len(result['broken']):,} broken.")
    if result["unjudged"]:
        notes.append(
            f"{counted(result['unjudged'], 'more pair')} still embed alike, but the verifier cannot tell that their "
            "meanings differ. Keep them before the export, and they count."
        )
    if result["calibrated"]:
        notes.append(f"By its own paraphrases, it fails on {rate_with_evidence(result['calibrated'])}.")
    elif result["percentile"] is None:
        notes.append(
            f"A pair fails from a cosine of {result['min_similarity']:g}. "
            "For an encoder of another family, whose cosines run otherwise, add --percentile 0.1."
        )
    return Sheet(result["warnings"], tables, notes)


def _against(share: float | None, limit: float | None) -> str:
    if share is None or limit is None:
        return ""
    return f", {'within' if share <= limit else 'above'} the limit of {limit:.0%}"


def _changes(name: str, changes: list[Changed]) -> Table:
    rows = [[one["by"], f"{one['text_a']} ↔ {one['text_b']}"] for one in changes[:_CHANGES_SHOWN]]
    if len(changes) > len(rows):
        rows.append(["", f"and {len(changes) - len(rows):,} more, which --json lists"])
    return [f"{name} by", "pair"], rows


def show_check(result: Checked) -> None:
    show_sheet(check_sheet(result)._replace(headline=[]))
    # The gravest comes last.
    for warning in reversed(result["warnings"]):
        rule = ["!" * 79] if warning.startswith("WARNING") else []
        for line in (*rule, warning, *rule):
            say(line)


def show_photos(result: Mapping[str, Any]) -> None:
    say_table(
        ("id", "category", "label", "photo", "true caption", "edit"),
        [[one[name] for name in ("id", "category", "label", "image_a", "text_a", "edit")] for one in result["photos"]],
    )
    say("If an edited caption is true of its photo too, `multimon label reject ID` takes it out of the figures.")
