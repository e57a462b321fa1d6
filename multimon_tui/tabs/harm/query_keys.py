"""Opening the query box, and its keys."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, cast

from multimon_core.errors import InputError
from multimon_core.harm.figures import own_run
from multimon_core.harm.queries import NAME as PHOTOS
from multimon_core.harm.queries import shown_run
from multimon_core.harm.results import HarmRun, WorstQuery
from multimon_core.harm.search.mark_queries import Mark, kept_queries
from multimon_core.harm.search.queries import search_findings
from multimon_core.harm.search.query_jobs import QueryArgs
from multimon_core.media.pictures import Picture
from multimon_core.readers.kinds import CAPTIONS
from multimon_core.readers.roles import roles_of
from multimon_core.settings import resolve
from multimon_core.text.strings import inert
from multimon_core.vision.photo_table import LAST_PHOTOS, IndexedPhotos
from multimon_tui.tabs.harm.forms import Screen, last_photos
from multimon_tui.tabs.harm.query_box import LAST_ASKED, Asked, QueryBox
from multimon_tui.triage import forms, keys, labelling, logs, navigation
from multimon_tui.triage.command import Command, Sections
from multimon_tui.triage.dialogs import Entry, Outcome, menu

_LEGEND = (
    "✗ a wrong result, ✓ a right one, · not marked. The row under a query has a sign for each rank, and underlines "
    "those on this page. A mark belongs to the query and the photo, whichever encoder found it. A kept query is "
    "tested by H, once it has a right and a wrong photo."
)


def open_query_box(screen: Screen, text: str = "", repairs: Mapping[str, str] | None = None) -> Outcome:
    """With no text it opens on the chosen category's worst query, or else on the last one.

    `repairs` gives, for an encoder, the repaired one to show beside it.
    """
    session = screen.session
    run = shown_run(session) if screen.TOOL.name == PHOTOS else own_run(session)
    worst = [] if text else _worst_queries(screen, run)

    def show(photos: IndexedPhotos) -> Outcome:
        asked = session.get(LAST_ASKED) or Asked(text="", beside="", beside_encoder="", repair="")
        if (repair := (repairs or {}).get(photos["encoder"], "")) != asked["repair"]:
            asked |= {"beside": "", "beside_encoder": repair, "repair": repair}
        if os.path.isabs(asked["beside_encoder"]) and not os.path.exists(asked["beside_encoder"]):
            asked["beside_encoder"] = ""
        if text:
            asked |= {"text": text, "beside": ""}
        elif worst:
            asked |= {"text": worst[0]["text"], "beside": "" if asked["beside_encoder"] else worst[0]["rival"]}
        return screen.app.ask(QueryBox(screen, photos, asked, SECTIONS, worst))

    last = session.get(LAST_PHOTOS)
    if run and run["is_encoder"] and (worst or not last):
        same_table: Mapping[str, Any] = last if last and last["table"] == run["table"] else {}
        return show(_photos({**same_table, **run, "encoder": run["model"]}))
    return show(last) if last else _ask_for_photos(screen, last_photos(screen), show)


def _worst_queries(screen: Screen, run: HarmRun | None) -> Sequence[WorstQuery]:
    category = screen.groups.current
    findings = search_findings(screen.session, run).get(category.id) if run and category else None
    return findings["worst"] if findings else []


def _photos(values: Mapping[str, Any]) -> IndexedPhotos:
    usual = {"column": None, "encoding": "utf-8"}
    values = {**values, "role": roles_of(values.get("role", ()), CAPTIONS, values["table"])}
    return cast(IndexedPhotos, {name: values.get(name, usual.get(name)) for name in IndexedPhotos.__annotations__})


def _ask_for_photos(screen: Screen, values: Mapping[str, Any], then: Callable[[IndexedPhotos], Outcome]) -> Outcome:
    def submit(typed: dict[str, Any]) -> Outcome:
        settings = resolve(screen.app.flags | {"encoder": typed.pop("encoder")}, screen.session.settings)
        args = QueryArgs.from_keywords(typed | {"text": ""}).portable()
        return then(_photos(vars(args) | {"encoder": settings.encoder}))

    options = forms.declared(QueryArgs, ["table", "images", "image_embeddings", "encoder", "encoding", "role"])
    note = "Without vectors, the first query encodes every photo. That is done once, and serves the Images tab too."
    roles = roles_of(values.get("role", ()), CAPTIONS, values.get("table", ""))
    start = {"encoder": screen.settings.encoder, **values, "role": roles}
    return screen.app.ask(forms.option_form("Photos to search", options, start, submit, note))


def _choose_photos(box: QueryBox) -> Outcome:
    def search(photos: IndexedPhotos) -> Outcome:
        if photos["encoder"] != box.photos["encoder"]:
            # It may have been the old encoder's repair, which would now have to encode every photo.
            box.asked["beside_encoder"] = ""
        box.photos = photos
        return box.perform(box.search)

    return _ask_for_photos(box.tab, box.photos, search)


def _other_queries(box: QueryBox) -> dict[str, tuple[str, str]]:
    """By its text, each one's rival and a remark. The category's worst come first, and then the kept ones."""
    worst = {one["text"]: (one["rival"], f"outranked {one['outranked']:.0%}") for one in box.worst}
    kept = {
        one.text: ("", f"kept: {len(one.right):,} right, {len(one.wrong):,} wrong") for one in kept_queries(box.session)
    }
    if not (worst or kept):
        raise InputError("No query is kept yet. T keeps this one.")
    return worst | kept


def _show_query(box: QueryBox, text: str, rival: str) -> None:
    box.set_focus(box.first.frames)
    box.search(text=text, beside="" if box.asked["beside_encoder"] else rival)


def _step_query(box: QueryBox, step: int) -> None:
    queries = _other_queries(box)
    texts, own = list(queries), box.asked["text"]
    text = texts[(texts.index(own) + step) % len(texts) if own in queries else 0]
    _show_query(box, text, queries[text][0])


def _list_queries(box: QueryBox) -> Outcome:
    entries = [
        Entry(text, partial(_show_query, box, text, rival), remark)
        for text, (rival, remark) in _other_queries(box).items()
    ]
    return box.app.ask(menu("Queries", entries))


def _copy(box: QueryBox) -> None:
    box.app.copy_to_clipboard(inert(Picture(*box.current["picture"]).name))
    box.status.say("Copied. Under tmux this needs `set-clipboard on`.")


def _show_help(box: QueryBox) -> Outcome:
    return box.app.ask(keys.help_page(SECTIONS, {"Anywhere": box.app.BINDINGS}, _LEGEND))


SECTIONS: Sections = {
    "Marks": (
        Command("y", "A wrong result; move on", partial(QueryBox.mark, mark=Mark.WRONG)),
        Command("n", "A right result; move on", partial(QueryBox.mark, mark=Mark.RIGHT)),
        Command("x", "Clear your mark", partial(QueryBox.mark, mark=None)),
        Command("u", "Undo", partial(QueryBox.reverse, undoing=True)),
        Command("U,ctrl+r", "Redo", partial(QueryBox.reverse, undoing=False)),
        Command("T", "Keep the query as a test", QueryBox.keep),
        Command("D", "Remove the query from the tests", QueryBox.drop),
        Command("at", "Give your name, for labels and undo", labelling.give_name),
    ),
    "Queries": (
        Command("slash,Q", "Type a query", lambda box: box.type_in(box.first)),
        Command("b", "Put a second query beside it", lambda box: box.type_in(box.second)),
        Command("E", "Put a second encoder beside it", QueryBox.choose_second_encoder),
        Command("equals_sign", "List the category's worst queries, and the kept ones", _list_queries),
        Command("right_square_bracket", "The next of those", partial(_step_query, step=1)),
        Command("left_square_bracket", "The previous of those", partial(_step_query, step=-1)),
        Command("ctrl+n", "Search other photos, or with another encoder", _choose_photos, while_typing=True),
    ),
    "Photos": (
        Command("right,down,j", "Next photo", lambda box: box.move(1)),
        Command("left,up,k", "Previous photo", lambda box: box.move(-1)),
        Command("pagedown", "Next page", lambda box: box.move(box.shape.page)),
        Command("pageup", "Previous page", lambda box: box.move(-box.shape.page)),
        Command("g,home", "First photo", lambda box: box.move(-box.cursor)),
        Command("G,end", "Last photo", lambda box: box.move(len(box.side.results))),
        Command("enter", "Fill the screen with the picture, or go back", QueryBox.zoom),
        Command("c", "Copy the photo's path", _copy),
        Command("I", "Draw pictures another way", navigation.next_graphics),
        Command("J", "Jobs: progress, cancel, resume and log", logs.show_jobs),
        Command("escape", "Back", QueryBox.back, while_typing=True),
        Command("question_mark,f1", "Help", _show_help, while_typing=True),
    ),
}
