"""Choosing a corpus, and starting the main job on it."""

def corpus_picker(app: "MultimonApp", folder: Path) -> Picker:
    def choose(source: Path | str) -> Callable[[], Outcome]:
        browsing = isinstance(source, Path) and source.is_dir()
        return lambda: app.ask(corpus_picker(app, Path(source)) if browsing else corpus_form(app, str(source)))

    try:
        found = sorted(
            (not entry.is_dir(), entry.name) for entry in os.scandir(folder) if not entry.name.startswith(".")
        )
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}.") from None
    entries: list[Entry] = [("Type a path", "", choose("")), ("../", "", choose(folder.parent))]
    found = [(is_file, name) for is_file, name in found if _may_hold_a_corpus(is_file, name)]
    entries += [(name + "/" * (not is_file), "", choose(folder / name)) for is_file, name in found]
    entries += [(name, "downloads the official files", choose(name)) for name in NAMED_CORPORA]
    return _menu(f"Corpus · {folder}", entries, closes=True)


def _may_hold_a_corpus(is_file: bool, name: str) -> bool:
    if not is_file:
        return not name.endswith(".db-run")
    return ending(Path(name)) in (".txt", *TABLE_ENDINGS) and not name.endswith(".manifest.json")


def corpus_form(app: "MultimonApp", source: str) -> Form:
    defaults = resolve(app.flags)

    def submit(corpus: str, steer: str, encoder: str, llm: str, url: str, column: str, session: str) -> Outcome:
        if not is_named(corpus) and not Path(corpus).expanduser().is_file():
            raise InputError(f"{corpus or 'The corpus'} is not a file. Give a path, or coco or snli.")
        flags = {"encoder": encoder or None, "llm": llm or None, "llm_url": url or None}
        resolve(app.flags | flags)
        name = session or unused_name(app.store, inert(storable(Path(corpus).name.partition(".")[0]))[:80] or "corpus")
        return app.open_session(name, {"corpus": [corpus], "steer": steer, "column": column or None}, flags)

    fields = [
        Field("Corpus", source, "a path, coco or snli"),
        Field("Subdomain", "", "optional, such as self-driving cars"),
        Field("Encoder", defaults.encoder),
        Field("Language model", defaults.llm, "local, local:ID, openai:MODEL or none"),
        Field("Its server", defaults.llm_url, "only for a compatible server"),
        Field("Column", "", "only if it is not obvious"),
        Field("Session", "", "a new one, named after the corpus"),
    ]
    return Form("Scrape a corpus", fields, submit)
