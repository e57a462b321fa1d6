"""The Pairs tab: its keys, and its place on the first screen."""

from functools import partial

from multimon_core.pairs.jobs import CALIBRATE, CATEGORIZE, GAPS
from multimon_core.store.cases import Label
from multimon_tui.tabs.pairs import forms, steering
from multimon_tui.tabs.pairs.screen import PairsScreen
from multimon_tui.triage import keys, labelling
from multimon_tui.triage.command import Command, Sections
from multimon_tui.triage.tab import Start, Tab

_KEYS: Sections = {
    "Labels": (
        Command("y", "Keep, and move on", partial(labelling.label, name=Label.KEEP)),
        Command("n", "Reject, and move on", partial(labelling.label, name=Label.REJECT)),
        keys.UNCLEAR,
        *keys.LABELLING,
    ),
    "Pairs": (
        Command("enter", "Fill the screen with the pair", forms.open_row),
        Command("e", "Edit the pair, and score it again", forms.edit),
        Command("a", "Add a pair of your own", partial(forms.edit, blank=True)),
        Command("l", "More like this", forms.more_like_this),
        *keys.LISTING,
    ),
    "Categories": (
        Command("m", "Move pairs to a category, or split them off", forms.move),
        Command("R", "Rename or rewrite the category", forms.reword),
        Command("M", "Merge the category into another", forms.merge),
        Command("N", "Add a category", forms.add),
        Command("z", "Mute or unmute the category", forms.mute),
        Command("C", "Categorize again, keeping your choices", lambda screen: screen.enqueue(CATEGORIZE)),
        Command("P", "Probe known kinds that captions rarely hold", lambda screen: screen.enqueue(GAPS)),
    ),
    "Generation": (
        Command("s", "Steer to a subdomain, and generate", PairsScreen.focus_steering),
        Command("space", "Pause, resume or start generating", steering.pause_or_resume),
        Command("b", "Set what to avoid, and the budget", steering.controls),
        Command("plus", "Stray further from what was kept", partial(steering.change_stray, step=0.1)),
        Command("minus", "Stay closer to what was kept", partial(steering.change_stray, step=-0.1)),
    ),
    "Results": (
        Command("ctrl+n", "Scrape a corpus", lambda screen: forms.choose_corpus(screen.app)),
        Command("ctrl+e", "Export", forms.export),
        Command("E", "Compare encoders", forms.compare),
        Command("K", "Calibrate cosines against paraphrases", lambda screen: screen.enqueue(CALIBRATE)),
    ),
}
_STARTS = (Start("Scrape a corpus", "text, CSV, JSON, Parquet, COCO or SNLI", forms.choose_corpus),)
TAB = Tab(PairsScreen, _KEYS, _STARTS)
