"""The Pairs tab: its keys, and its place on the first screen."""

from functools import partial

from multimon_core.pairs.jobs import CALIBRATE, CATEGORIZE, GAPS
from multimon_core.store.cases import Label
from multimon_tui.tabs.pairs import categories, editing, generation, photo_actions, results, start
from multimon_tui.tabs.pairs.photos_screen import PhotosScreen
from multimon_tui.tabs.pairs.screen import PairsScreen
from multimon_tui.triage import forms, keys, labelling, navigation
from multimon_tui.triage.command import Command, Sections
from multimon_tui.triage.tab import Start, Tab

_FIGURES = "Show the figures: harm, repair, checkpoints or encoders"
_ON_PHOTOS = (
    Command("H", "Measure the harm on photos", photo_actions.measure_harm),
    Command("F", "Repair the encoder", photo_actions.repair),
    Command("X", "Check an encoder against an exported set", photo_actions.check),
)
_KEYS: Sections = {
    "Labels": (
        Command("y", "Keep, and move on", partial(labelling.label, name=Label.KEEP)),
        Command("n", "Reject, and move on", partial(labelling.label, name=Label.REJECT)),
        keys.UNCLEAR,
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
    "Harm and repair": (
        Command("h", "Show the photos that were got wrong", photo_actions.open_photos),
        *_ON_PHOTOS,
    ),
    "Results": (
        Command("ctrl+n", "Scrape a corpus", lambda screen: start.choose_corpus(screen.app)),
        Command("ctrl+e", "Export", results.export),
        Command("E", "Compare encoders", results.compare),
        Command("equals_sign", _FIGURES, photo_actions.show_figures),
        Command("K", "Calibrate cosines against paraphrases", lambda screen: screen.enqueue(CALIBRATE)),
    ),
}
_STARTS = (
    Start("Scrape a corpus", "text, CSV, JSON, Parquet, COCO or SNLI", start.choose_corpus),
    Start("Run the demo", "800 bundled, model-written captions", start.run_demo),
)
_PHOTO_KEYS: Sections = {
    "Labels": (
        Command("y", "A real error; move on", partial(labelling.label, name=Label.KEEP)),
        Command("n", "The edited caption is true too; move on", partial(labelling.label, name=Label.REJECT)),
        keys.UNCLEAR,
        *keys.LABELLING,
    ),
    "Photos": (keys.ZOOM, *keys.LISTING),
    "Harm and repair": (
        Command("h", "Back to the pairs", partial(navigation.show_tab, tool=PhotosScreen.OWNER)),
        Command("O", "Show another test set or model", photo_actions.choose_run),
        *_ON_PHOTOS,
        Command("equals_sign", _FIGURES, photo_actions.show_figures),
        Command("ctrl+e", "Export", lambda screen: forms.export_form(screen, "-photos.jsonl")),
    ),
}
TAB = Tab(PairsScreen, _KEYS, _STARTS, parts=(Tab(PhotosScreen, _PHOTO_KEYS, ()),))
