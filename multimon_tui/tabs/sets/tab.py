"""The Sets tab: its keys, and its place on the first screen."""

from functools import partial

from multimon_core.errors import InputError
from multimon_core.sets.records import Sighting
from multimon_core.store.cases import Label
from multimon_tui.tabs.sets import forms
from multimon_tui.tabs.sets.screen import SetsScreen
from multimon_tui.triage import keys, labelling
from multimon_tui.triage.command import Command, Sections
from multimon_tui.triage.dialogs import Outcome
from multimon_tui.triage.forms import export_form
from multimon_tui.triage.tab import Start, Tab


def _agree(screen: SetsScreen) -> Outcome:
    if not screen.blind:
        return labelling.label(screen, Label.KEEP)
    if screen.cases.selecting or not (guess := labelling.current_case(screen).guess):
        raise InputError("y confirms one guess at a time. E makes guesses, and a, b, n and s give your own label.")
    return labelling.label(screen, guess)


def _disagree(screen: SetsScreen) -> Outcome:
    return labelling.label(screen, Sighting.NEITHER if screen.blind else Label.REJECT)


_KEYS: Sections = {
    "Labels": (
        Command("y", "Confirm the case, or a picture's guess", _agree),
        Command("n", "Reject the case; a picture shows neither text", _disagree),
        Command("a", "The picture shows text A", partial(labelling.label, name=Sighting.A)),
        Command("b", "The picture shows text B", partial(labelling.label, name=Sighting.B)),
        Command("s", "The two texts would look the same", partial(labelling.label, name=Sighting.SAME)),
        *keys.LABELLING,
    ),
    "Cases": (keys.ZOOM, *keys.LISTING),
    "Sets": (
        Command("ctrl+n", "Score a set, or check for contamination", forms.new_set),
        Command("equals_sign", "Show the sets side by side", forms.show_figures),
        Command("d", "Draw the kept pairs", forms.draw),
        Command("i", "Import pictures of pairs", forms.import_pictures),
        Command("E", "Have a model guess which text each picture shows", forms.guess),
        keys.FOLD,
        Command("D", "Remove the set", labelling.remove_set),
        Command("ctrl+e", "Export a report, or the cases", partial(export_form, ending="-sets.html")),
    ),
}
TAB = Tab(SetsScreen, _KEYS, (Start("Score generated images", "quality, variety, prompt and originality"),))
