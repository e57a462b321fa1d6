"""The Probes tab: its keys, and its place on the first screen."""

from functools import partial

from multimon_core.probes.results import ErrorKind
from multimon_core.store.cases import Label
from multimon_tui.tabs.probes import forms
from multimon_tui.tabs.probes.screen import ProbesScreen
from multimon_tui.triage import keys, labelling
from multimon_tui.triage.command import Command, Sections
from multimon_tui.triage.dialogs import Outcome
from multimon_tui.triage.forms import export_form
from multimon_tui.triage.tab import Start, Tab


def _agree(screen: ProbesScreen) -> Outcome:
    guess = None if screen.cases.selecting else labelling.current_case(screen).guess
    return labelling.label(screen, guess or Label.FAIL)


_KEYS: Sections = {
    "Labels": (
        Command("y", "The model fails, in the way guessed if there is a guess", _agree),
        Command("f", "The model fails; move on", partial(labelling.label, name=Label.FAIL)),
        Command("n,p", "The model passes; move on", partial(labelling.label, name=Label.PASS)),
        *(Command(kind[0].upper(), f"It fails in: {kind}", partial(labelling.label, name=kind)) for kind in ErrorKind),
        *keys.LABELLING,
    ),
    "Answers": (keys.ZOOM, Command("i", "The question's next image", ProbesScreen.next_image), *keys.LISTING),
    "Sets": (
        Command("ctrl+n", "Build, ask or score questions", forms.new_set),
        Command("equals_sign", "Show the set's scores", forms.show_scores),
        Command("E", "Explain the set's errors", forms.explain),
        Command("C", "Compare the set with another", forms.compare),
        keys.FOLD,
        Command("D", "Remove the set", labelling.remove_set),
        Command("ctrl+e", "Export probes, or a report", partial(export_form, ending="-probes.jsonl")),
    ),
}
TAB = Tab(ProbesScreen, _KEYS, (Start("Probe a vision-language model", "with POPE or MMMU"),))
