"""The Pairs tab: its keys, and its place on the first screen."""

from functools import partial

from multimon_core.pairs.jobs import CALIBRATE, CATEGORIZE, GAPS
from multimon_core.store.cases import Label
from multimon_tui.tabs.pairs import categories, editing, generation, results, start
from multimon_tui.tabs.pairs.screen import PairsScreen
from multimon_tui.triage import keys, labelling
from multimon_tui.triage.command import Command, Sections
from multimon_tui.triage.tab import Start, Tab

_KEYS: Sections = {
    "Labels": (
        Command("y", "Keep, and move on", partial(labelling.label, name=Label.KEEP)),
        Command("n", "Reject, and move on", partial(labelling.label, name=Label.REJECT)),
        *keys.LABELLING,
    ),
    "Pairs": (
        Command("enter", "Fill the screen with the pair", editing.open_row),
        Command("e", "Edit the pair, and score it again", editing.edit),
        Command("a", "Add a pair of your own", partial(editing.edit, blank=True)),
        Command("l", "More like this", editing.more_like_this),
        *keys.LISTING,
    ),
    "Categories": (
        Command("m", "Move pairs to a category, or split them off", categories.move),
        Command("R", "Rename or rewrite the category", categories.reword),
        Command("M", "Merge the category into another", categories.merge),
        Command("N", "Add a category", categories.add),
        Command("z", "Mute or unmute the category", categories.mute),
        Command("C", "Categorize again, keeping your choices", lambda screen: screen.enqueue(CATEGORIZE)),
        Command("P", "Probe known kinds that captions rarely hold", lambda screen: screen.enqueue(GAPS)),
    ),
    "Generation": (
        Command("s", "Steer to a subdomain, and generate", PairsScreen.focus_steering),
        Command("space", "Pause, resume or start generating", generation.pause_or_resume),
        Command("b", "Set what to avoid, and the budget", generation.controls),
        Command("plus", "Stray further from what was kept", partial(generation.change_stray, step=0.1)),
        Command("minus", "Stay closer to what was kept", partial(generation.change_stray, step=-0.1)),
    ),
    "Results": (
        Command("ctrl+n", "Scrape a corpus", lambda screen: start.choose_corpus(screen.app)),
        Command("ctrl+e", "Export", results.export),
        Command("E", "Compare encoders", results.compare),
        Command("equals_sign", "Show the comparison of encoders", results.show_comparison),
        Command("K", "Calibrate cosines against paraphrases", lambda screen: screen.enqueue(CALIBRATE)),
    ),
}
_STARTS = (
    Start("Scrape a corpus", "text, CSV, JSON, Parquet, COCO or SNLI", start.choose_corpus),
    Start("Run the demo", "800 bundled, model-written captions", start.run_demo),
)
TAB = Tab(PairsScreen, _KEYS, _STARTS)
