"""The Probes tab: its keys, and its place on the first screen."""

from functools import partial

from multimon_core.probes.results import ErrorKind
from multimon_tui.tabs.probes import forms
from multimon_tui.tabs.probes.screen import ProbesScreen
from multimon_tui.triage import keys, labelling
from multimon_tui.triage.command import Command, Sections
from multimon_tui.triage.forms import export_form
from multimon_tui.triage.tab import Start, Tab

_KEYS: Sections = {
    "Labels": (
        *keys.PASS_OR_FAIL,
        *(Command(kind[0].upper(), f"It fails in: {kind}", partial(labelling.label, name=kind)) for kind in ErrorKind),
        Command("y", "Confirm the guessed kind of error", partial(labelling.accept_guess, keys="P, K, R and O")),
        *keys.LABELLING,
    ),
    "Answers": (keys.ZOOM, Command("i", "The question's next image", ProbesScreen.next_image), *keys.LISTING),
    "Sets": (
        Command("ctrl+n", "Build, ask or score questions", forms.new_set),
        Command("equals_sign", "Show the set's scores", forms.show_scores),
        Command("E", "Explain the set's errors", forms.explain),
        Command("D", "Remove the set", labelling.remove_set),
        Command("ctrl+e", "Export probes", partial(export_form, ending="-probes.jsonl")),
    ),
}
TAB = Tab(ProbesScreen, _KEYS, (Start("Probe a vision-language model", "with POPE or MMMU"),))
