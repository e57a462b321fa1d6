"""Taking in an exported suite of tests."""

from collections.abc import Sequence
from pathlib import Path

from multimon_core.config.paths import file_stamp
from multimon_core.errors import InputError
from multimon_core.images.jobs import ImportTreeArgs, TreeImported
from multimon_core.images.queries import CASES, ImageSource, ImageTest, add_test
from multimon_core.images.topic_queries import UNKNOWN_MODEL, own_model
from multimon_core.images.topics import ensure_topic
from multimon_core.images.tree_file import GUESSER, TreeRow, read_suite
from multimon_core.jobs.work import Work
from multimon_core.media.outputs import Output
from multimon_core.media.pictures import content_hash
from multimon_core.readers.image_files import picture_at
from multimon_core.store.analysts import ANALYST
from multimon_core.store.cases import save_guesses
from multimon_core.store.history import Aspect, action
from multimon_core.store.images import StoredImage, find_image, save_image
from multimon_core.text.strings import sameness_key


def import_tree(work: Work, args: ImportTreeArgs) -> TreeImported:
    rows = read_suite(Path(args.table), args.reading)
    tests = take_in(work, rows, args.outputs_of)
    missing = len({test.image.id for test in tests if not file_stamp(test.image.picture.path)})
    if missing:
        work.progress.note(f"{missing:,} images are not on this machine. Their labels count, but they cannot be shown.")
    own = own_model(work.session)
    foreign = sum(test.model != own for test in tests)
    if any(test.model == UNKNOWN_MODEL for test in tests):
        work.progress.note("The file does not say whose outputs it holds. To say so, import it with --outputs-of ID.")
    if foreign:
        work.progress.note(
            f"{foreign:,} outputs are not those of {own}, so they are not in its rates or exports. "
            "`multimon images check` runs their images on it."
        )
    return {"topics": len({row.topic for row in rows}), "imported": len(tests), "missing": missing, "foreign": foreign}


def take_in(work: Work, rows: Sequence[TreeRow], model: str | None = None) -> list[ImageTest]:
    """All of it or none. A label or note that the session already has stands, and an imputed label stays a guess.

    `model` is for the rows that name none.
    """
    session = work.session
    tests = [row for row in rows if row.image]
    images = {name: _image(work, name) for name in dict.fromkeys(row.image for row in tests)}
    with session.change():
        expected = {row.topic: row.expected for row in rows if row.expected}
        paths = dict.fromkeys(row.topic for row in rows)
        topics = {path: ensure_topic(session, path, expected.get(path)) for path in paths}
        ids = []
        for row in tests:
            whose = model if row.model in ("", UNKNOWN_MODEL) else row.model
            ids.append(
                add_test(
                    session, topics[row.topic], images[row.image], Output(row.output), ImageSource.IMPORTED, model=whose
                )
            )
        with action(session, "import labels", shared=True) as change:
            for test, row in zip(CASES.get(session, ids), tests, strict=True):
                if row.label and sameness_key(row.labeler) == GUESSER:
                    save_guesses(session, [(test.id, row.label)])
                elif row.label and not test.label:
                    change.label([test.id], row.label, row.labeler or ANALYST)
                if row.description and not test.note:
                    change.set(Aspect.NOTE, [test.id], row.description)
    return CASES.get(session, list(dict.fromkeys(ids)))


def _image(work: Work, name: str) -> StoredImage:
    work.progress.tick()
    store, picture = work.session.store, picture_at(name, Path())
    stamp = file_stamp(picture.path)
    if known := find_image(store, picture, stamp):
        return known
    try:
        content = content_hash(picture.read())
    except InputError:
        content = content_hash(name.encode())
    return save_image(store, picture, stamp, content)
