"""Every command of every tab."""

from functools import partial
from pathlib import Path

from multimon_core.store.labels import ERROR_KINDS
from multimon_tui.tabs.captions import forms as captions
from multimon_tui.tabs.images import forms as images
from multimon_tui.tabs.images import topics
from multimon_tui.tabs.pairs import categories, generation, results
from multimon_tui.tabs.pairs import editing as pairs
from multimon_tui.tabs.probes import forms as probes
from multimon_tui.tabs.sets import forms as sets
from multimon_tui.triage import labelling as triage
from multimon_tui.triage import logs, navigation
from multimon_tui.triage.command import Command, Sections
from multimon_tui.triage.help import show_help
from multimon_tui.triage.sessions import session_picker
from multimon_tui.triage.start import corpus_picker

_LABELLING = (
    Command("o", "Off-topic, and move on", partial(triage.label, name="off-topic")),
    Command("x", "Clear the label", partial(triage.label, name=None)),
    Command("u", "Undo", partial(triage.reverse, undoing=True)),
    Command("U,ctrl+r", "Redo", partial(triage.reverse, undoing=False)),
    Command("v", "Select a range", triage.select_range),
    Command("V", "Select all that the filter lists", triage.select_all),
    Command("t", "Write a note", triage.note),
)
_PASS_OR_FAIL = (
    Command("f", "The model fails; move on", partial(triage.label, name="fail")),
    Command("p", "The model passes; move on", partial(triage.label, name="pass")),
)
_ZOOM = Command("enter", "Fill the screen with the picture, or go back", navigation.zoom)
_LISTING = (
    Command("w", "Show the case in full", triage.show_whole),
    Command("c", "Copy the case's text or path", triage.copy),
    Command("slash", "Search and filter", navigation.start_filter),
    Command("S", "Sort by the next measure", navigation.next_sort),
    Command("right_square_bracket", "Next category, topic or finding", partial(navigation.step_group, step=1)),
    Command("left_square_bracket", "Previous category, topic or finding", partial(navigation.step_group, step=-1)),
    Command("escape", "Back", navigation.back, while_typing=True),
)
_SESSION = (
    Command("1", "The Pairs tab", lambda screen: screen.app.show_tab(screen.session, "pairs")),
    Command("2", "The Images tab", lambda screen: screen.app.show_tab(screen.session, "images")),
    Command("3", "The Captions tab", lambda screen: screen.app.show_tab(screen.session, "captions")),
    Command("4", "The Probes tab", lambda screen: screen.app.show_tab(screen.session, "probes")),
    Command("5", "The Sets tab", lambda screen: screen.app.show_tab(screen.session, "sets")),
    Command("I", "Draw pictures another way", navigation.next_graphics),
    Command("J", "Jobs: progress, cancel, resume and log", logs.show_jobs),
    Command("L", "Language-model calls", logs.show_calls),
    Command("ctrl+o", "Sessions: switch, rename, copy and delete", lambda s: s.app.ask(session_picker(s.app))),
    Command("question_mark,f1", "Help", show_help),
)

PAIRS: Sections = {
    "Labels": (
        Command("y", "Keep, and move on", partial(triage.label, name="keep")),
        Command("n", "Reject, and move on", partial(triage.label, name="reject")),
        *_LABELLING,
    ),
    "Pairs": (
        Command("enter", "Fill the screen with the pair", pairs.open_row),
        Command("e", "Edit the pair, and score it again", pairs.edit),
        Command("a", "Add a pair of your own", partial(pairs.edit, blank=True)),
        Command("l", "More like this", pairs.more_like_this),
        *_LISTING,
    ),
    "Categories": (
        Command("m", "Move pairs to a category, or split them off", categories.move),
        Command("R", "Rename or rewrite the category", categories.reword),
        Command("M", "Merge the category into another", categories.merge),
        Command("N", "Add a category", categories.add),
        Command("z", "Mute or unmute the category", categories.mute),
        Command("C", "Categorize again, keeping your choices", lambda screen: screen.enqueue("categorize")),
        Command("P", "Probe known kinds that captions rarely hold", lambda screen: screen.enqueue("gaps")),
    ),
    "Generation": (
        Command("s", "Steer to a subdomain, and generate", generation.focus_steering),
        Command("space", "Pause, resume or start generating", generation.pause_or_resume),
        Command("b", "Set what to avoid, and the budget", generation.controls),
        Command("plus", "Stray further from what was kept", partial(generation.change_stray, step=0.1)),
        Command("minus", "Stay closer to what was kept", partial(generation.change_stray, step=-0.1)),
    ),
    "Results": (
        Command("ctrl+n", "Scrape a corpus", lambda screen: screen.app.ask(corpus_picker(screen.app, Path.cwd()))),
        Command("ctrl+e", "Export", results.export),
        Command("E", "Compare encoders", results.compare),
        Command("equals_sign", "Show the comparison of encoders", results.show_comparison),
        Command("K", "Calibrate cosines against paraphrases", lambda screen: screen.enqueue("calibrate")),
    ),
    "Session": _SESSION,
}

IMAGES: Sections = {
    "Labels": (
        *_PASS_OR_FAIL,
        *_LABELLING,
    ),
    "Images": (
        _ZOOM,
        Command("space", "Bring the next round", topics.next_round),
        Command("r", "Draw a random sample, for an honest rate", partial(topics.next_round, kind="images-sample")),
        *_LISTING,
    ),
    "Topics": (
        Command("N", "Add a topic", topics.add),
        Command("s", "Suggest subtopics", topics.suggest),
        Command("R", "Rename or move the topic, or set its class", topics.change),
        Command("D", "Remove the topic", topics.remove),
    ),
    "Pool and model": (
        Command("ctrl+n", "Index a pool of images", images.index),
        Command("m", "Choose the model under test", images.choose_model),
        Command("F", "Fine-tune on the labelled images", images.finetune),
        Command("equals_sign", "Show before and after fine-tuning", images.show_finetuning),
        Command("B", "Find blind pairs, for the Pairs tab", images.blind_pairs),
        Command("ctrl+e", "Export topics and images", images.export),
        Command("i", "Import an AdaVision tree", images.import_tree),
    ),
    "Session": _SESSION,
}

CAPTIONS: Sections = {
    "Labels": (
        Command("y", "Confirm the sentence or finding, and move on", partial(captions.judge, name="keep")),
        Command("n", "Reject it, and move on", partial(captions.judge, name="reject")),
        *(c._replace(run=partial(captions.judge, name=None)) if c.keys == "x" else c for c in _LABELLING),
    ),
    "Sentences": (
        _ZOOM,
        *_LISTING,
    ),
    "Findings": (
        Command("s", "Change the focus and the limits", captions.refocus),
        Command("P", "Probe the finding with questions of yes or no", captions.to_probes),
        Command("T", "Make the finding a topic in the Images tab", captions.to_topic),
    ),
    "Captions": (
        Command("ctrl+n", "Audit a table of captions", captions.audit),
        Command("W", "Have a model write captions", captions.write),
        Command("C", "Measure CHAIR", captions.chair),
        Command("equals_sign", "Show CHAIR", captions.show_chair),
        Command("ctrl+e", "Export the cases, or the cleaned data set", captions.export),
    ),
    "Session": _SESSION,
}

PROBES: Sections = {
    "Labels": (
        *_PASS_OR_FAIL,
        *(Command(kind[0].upper(), f"It fails in: {kind}", partial(triage.label, name=kind)) for kind in ERROR_KINDS),
        Command("y", "Confirm the guessed kind of error", partial(triage.accept_guess, keys="P, K, R and O")),
        *_LABELLING,
    ),
    "Answers": (
        _ZOOM,
        Command("i", "The question's next image", probes.next_image),
        *_LISTING,
    ),
    "Sets": (
        Command("ctrl+n", "Build, ask or score questions", probes.new_set),
        Command("equals_sign", "Show the set's scores", probes.show_scores),
        Command("E", "Explain the set's errors", probes.explain),
        Command("D", "Remove the set", triage.remove_set),
        Command("ctrl+e", "Export probes", probes.export),
    ),
    "Session": _SESSION,
}

SETS: Sections = {
    "Labels": (
        Command("y", "Confirm the case, or a picture's guess", sets.agree),
        Command("n", "Reject the case; a picture shows neither text", sets.disagree),
        Command("a", "The picture shows text A", partial(triage.label, name="a")),
        Command("b", "The picture shows text B", partial(triage.label, name="b")),
        Command("s", "The two texts would look the same", partial(triage.label, name="same")),
        *_LABELLING,
    ),
    "Cases": (
        _ZOOM,
        *_LISTING,
    ),
    "Sets": (
        Command("ctrl+n", "Score a set, or check for contamination", sets.new_set),
        Command("equals_sign", "Show the sets side by side", sets.show_figures),
        Command("d", "Draw the kept pairs", sets.draw),
        Command("i", "Import pictures of pairs", sets.import_pictures),
        Command("E", "Have a model guess which text each picture shows", sets.guess),
        Command("D", "Remove the set", triage.remove_set),
        Command("ctrl+e", "Export a report, or the cases", sets.export),
    ),
    "Session": _SESSION,
}
