"""Working on single pairs."""

from dataclasses import replace

from multimon_core.errors import InputError
from multimon_core.pairs.jobs import SCORE_TYPED, SIMILAR, WARM, ScoreTypedArgs, SimilarArgs
from multimon_core.pairs.pair import Pair, PairSource
from multimon_core.pairs.results import PairsResult
from multimon_tui.tabs.pairs.rows import photos_on_disk
from multimon_tui.tabs.pairs.screen import PairsScreen
from multimon_tui.triage.dialogs import Field, Form, Outcome
from multimon_tui.triage.labelling import current_case, show_whole
from multimon_tui.triage.navigation import zoom


def _pair_of_texts(screen: PairsScreen) -> Pair:
    if (pair := current_case(screen)).source == PairSource.IMAGES:
        raise InputError("That needs a pair of texts, and these are images.")
    return pair


def edit(screen: PairsScreen, blank: bool = False) -> Outcome:
    """The edited pair is a new one, so the original and its label stay."""
    pair = None if blank else _pair_of_texts(screen)
    category = (pair.category if pair else screen.categories.current and screen.categories.current.name) or ""

    def scored(result: PairsResult) -> None:
        (new,) = result["pairs"]
        screen.status.say(f"Scored: {'a failure' if new['is_failure'] else 'not a failure'}.")
        screen.cases.insert(new["id"])

    def submit(first: str, second: str) -> None:
        if not (first.strip() and second.strip()):
            raise InputError("A pair needs two texts. Tab moves to the other.")
        screen.enqueue(SCORE_TYPED, ScoreTypedArgs(pairs=((first, second),), category=category), scored)
        screen.status.say("Scoring…", 120)

    screen.enqueue(WARM)
    texts = pair.texts if pair else ("", "")
    return screen.app.ask(
        Form("Edit the pair" if pair else "A new pair", [Field("A", texts[0]), Field("B", texts[1])], submit)
    )


def more_like_this(screen: PairsScreen) -> None:
    pair = _pair_of_texts(screen)

    def found(result: PairsResult) -> None:
        screen.status.say("Esc goes back to the whole list.")
        ids = (pair.id, *(neighbour["id"] for neighbour in result["pairs"]))
        screen.cases.show(replace(screen.cases.view, ids=ids), at=pair.id)

    screen.enqueue(SIMILAR, SimilarArgs(case_id=pair.id), found)
    screen.status.say("Looking for pairs like this…", 120)


def open_row(screen: PairsScreen) -> Outcome:
    if (
        screen.focused is screen.categories
        or current_case(screen).source == PairSource.IMAGES
        or any(photos_on_disk(current_case(screen)))
    ):
        zoom(screen)
        screen.redraw()
        return None
    return show_whole(screen)
