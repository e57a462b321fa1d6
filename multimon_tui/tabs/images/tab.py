"""The Images tab: its keys, and its place on the first screen."""

from functools import partial

from multimon_core.images.jobs import SAMPLE
from multimon_core.images.pool_queries import POOL
from multimon_core.store.cases import Label
from multimon_tui.tabs.images import forms, topics
from multimon_tui.tabs.images.screen import ImagesScreen
from multimon_tui.triage import keys, labelling
from multimon_tui.triage.command import Command, Sections
from multimon_tui.triage.forms import export_form
from multimon_tui.triage.tab import Start, Tab

_KEYS: Sections = {
    "Labels": (
        Command("y,f", "The model fails; move on", partial(labelling.label, name=Label.FAIL)),
        Command("n,p", "The model passes; move on", partial(labelling.label, name=Label.PASS)),
        keys.UNCLEAR,
        Command("A", "Label the list from the pool's true classes", forms.label_from_pool),
        *keys.LABELLING,
    ),
    "Images": (
        keys.ZOOM,
        Command("space", "Bring the next round", topics.next_round),
        Command("r", "Draw a random sample, for an honest rate", partial(topics.next_round, kind=SAMPLE)),
        *keys.LISTING,
    ),
    "Topics": (
        Command("N", "Add a topic", topics.add),
        Command("s", "Suggest subtopics", topics.suggest),
        Command("R", "Rename or move the topic, or set its class", topics.change),
        Command("D", "Remove the topic", topics.remove),
    ),
    "Pool and model": (
        Command("ctrl+n", "Index a pool of images", forms.index),
        Command("m", "Choose the model under test", forms.choose_model),
        Command("F", "Fine-tune on the labelled images", forms.finetune),
        Command("equals_sign", "Show before and after fine-tuning", forms.show_finetuning),
        Command("B", "Find blind pairs, for the Pairs tab", forms.blind_pairs),
        Command("ctrl+e", "Export topics and images", partial(export_form, ending="-images")),
        Command("i", "Import an AdaVision tree, or an exported folder", forms.import_tree),
        Command("X", "Check a model against an export", forms.check),
        Command("M", "Show topics × models", forms.show_models),
    ),
}
_START = Start("Test a vision model", "on a folder of your images")
TAB = Tab(ImagesScreen, _KEYS, (_START,), is_begun=lambda session: session.get(POOL))
