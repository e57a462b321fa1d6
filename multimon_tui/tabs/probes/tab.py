"""The Probes tab: its keys, and its place on the first screen."""

_KEYS: Sections = {
    "Labels": (
        *keys.PASS_OR_FAIL,
        *(Command(kind[0].upper(), f"It fails in: {kind}", partial(labelling.label, name=kind)) for kind in ERROR_KINDS),
        Command("y", "Confirm the guessed kind of error", partial(labelling.accept_guess, keys="P, K, R and O")),
        *keys.LABELLING,
    ),
    "Answers": (
        keys.ZOOM,
        Command("i", "The question's next image", probes.next_image),
        *keys.LISTING,
    ),
    "Sets": (
        Command("ctrl+n", "Build, ask or score questions", probes.new_set),
        Command("equals_sign", "Show the set's scores", probes.show_scores),
        Command("E", "Explain the set's errors", probes.explain),
        Command("D", "Remove the set", labelling.remove_set),
        Command("ctrl+e", "Export probes", probes.export),
    ),
}
