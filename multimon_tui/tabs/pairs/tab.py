"""The Pairs tab: its keys, and its place on the first screen."""

_KEYS: Sections = {
    "Labels": (
        Command("y", "Keep, and move on", partial(labelling.label, name="keep")),
        Command("n", "Reject, and move on", partial(labelling.label, name="reject")),
        *keys.LABELLING,
    ),
    "Pairs": (
        Command("enter", "Fill the screen with the pair", pairs.open_row),
        Command("e", "Edit the pair, and score it again", pairs.edit),
        Command("a", "Add a pair of your own", partial(pairs.edit, blank=True)),
        Command("l", "More like this", pairs.more_like_this),
        *keys.LISTING,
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
}
