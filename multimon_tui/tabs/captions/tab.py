"""The Captions tab: its keys, and its place on the first screen."""

_KEYS: Sections = {
    "Labels": (
        Command("y", "Confirm the sentence or finding, and move on", partial(captions.judge, name="keep")),
        Command("n", "Reject it, and move on", partial(captions.judge, name="reject")),
        *(c._replace(run=partial(captions.judge, name=None)) if c.keys == "x" else c for c in keys.LABELLING),
    ),
    "Sentences": (
        keys.ZOOM,
        *keys.LISTING,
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
}
