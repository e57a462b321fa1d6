"""The Captions tab: its keys, and its place on the first screen."""

from functools import partial

from multimon_core.captions.results import LAST_AUDIT
from multimon_core.store.cases import Label
from multimon_tui.tabs.captions import forms
from multimon_tui.tabs.captions.screen import CaptionsScreen
from multimon_tui.triage import keys
from multimon_tui.triage.command import Command, Sections
from multimon_tui.triage.tab import Start, Tab

_KEYS: Sections = {
    "Labels": (
        Command("y", "Confirm the sentence or finding, and move on", partial(forms.judge, name=Label.KEEP)),
        Command("n", "Reject it, and move on", partial(forms.judge, name=Label.REJECT)),
        *(key._replace(run=partial(forms.judge, name=None)) if key.keys == "x" else key for key in keys.LABELLING),
    ),
    "Sentences": (keys.ZOOM, Command("e", "Edit the sentence, for the cleaned data set", forms.edit), *keys.LISTING),
    "Findings": (
        Command("s", "Change the focus and the limits", forms.refocus),
        Command("P", "Probe the finding with questions of yes or no", forms.to_probes),
        Command("T", "Make the finding a topic in the Images tab", forms.to_topic),
    ),
    "Captions": (
        Command("ctrl+n", "Audit a table of captions", forms.audit),
        Command("W", "Have a model write captions", forms.write),
        Command("C", "Measure CHAIR", forms.chair),
        Command("equals_sign", "Show CHAIR", forms.show_chair),
        Command("ctrl+e", "Export a report, the cases, or the cleaned data set", forms.export),
    ),
}
_START = Start("Audit captions", "for things that their images do not show")
TAB = Tab(CaptionsScreen, _KEYS, (_START,), is_begun=lambda session: session.get(LAST_AUDIT))
