"""The Sets tab: its keys, and its place on the first screen."""

_KEYS: Sections = {
    "Labels": (
        Command("y", "Confirm the case, or a picture's guess", sets.agree),
        Command("n", "Reject the case; a picture shows neither text", sets.disagree),
        Command("a", "The picture shows text A", partial(labelling.label, name="a")),
        Command("b", "The picture shows text B", partial(labelling.label, name="b")),
        Command("s", "The two texts would look the same", partial(labelling.label, name="same")),
        *keys.LABELLING,
    ),
    "Cases": (
        keys.ZOOM,
        *keys.LISTING,
    ),
    "Sets": (
        Command("ctrl+n", "Score a set, or check for contamination", sets.new_set),
        Command("equals_sign", "Show the sets side by side", sets.show_figures),
        Command("d", "Draw the kept pairs", sets.draw),
        Command("i", "Import pictures of pairs", sets.import_pictures),
        Command("E", "Have a model guess which text each picture shows", sets.guess),
        Command("D", "Remove the set", labelling.remove_set),
        Command("ctrl+e", "Export a report, or the cases", sets.export),
    ),
}
