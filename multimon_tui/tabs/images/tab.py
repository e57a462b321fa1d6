"""The Images tab: its keys, and its place on the first screen."""

_KEYS: Sections = {
    "Labels": (
        *keys.PASS_OR_FAIL,
        *keys.LABELLING,
    ),
    "Images": (
        keys.ZOOM,
        Command("space", "Bring the next round", topics.next_round),
        Command("r", "Draw a random sample, for an honest rate", partial(topics.next_round, kind="images-sample")),
        *keys.LISTING,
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
}
