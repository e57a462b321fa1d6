"""Taking in an AdaVision tree."""

from pathlib import Path

from multimon_core.config.paths import file_stamp
from multimon_core.errors import InputError
from multimon_core.images.jobs import ImportArgs, Imported
from multimon_core.images.queries import CASES, Source, add_test
from multimon_core.images.topics import ensure_topic
from multimon_core.images.tree_file import GUESSER, read_tree
from multimon_core.jobs.work import Work
from multimon_core.media.outputs import Output
from multimon_core.media.pictures import Picture, content_hash
from multimon_core.readers.pool import read_pool
from multimon_core.store.analysts import ANALYST
from multimon_core.store.cases import save_guesses
from multimon_core.store.history import Aspect, action
from multimon_core.store.images import StoredImage, find_image, save_image
from multimon_core.text.strings import sameness_key


def import_tree(work: Work, args: ImportArgs) -> Imported:
    """All of it or none. A label or note that the session already has stands, and an imputed label stays a guess."""
    session, rows = work.session, list(read_tree(Path(args.table), args.encoding))
    if not rows:
        raise InputError(f"{args.table} is empty: it holds no topics.")
    tests = [row for row in rows if row.image]
    images = {name: _image(work, name) for name in dict.fromkeys(row.image for row in tests)}
    with session.change():
        expected = {row.topic: row.expected for row in rows if row.expected}
        paths = dict.fromkeys(row.topic for row in rows)
        topics = {path: ensure_topic(session, path, expected.get(path)) for path in paths}
        ids = [
            add_test(session, topics[row.topic], images[row.image], Output(row.output), Source.IMPORTED)
            for row in tests
        ]
        with action(session, "import labels", shared=True) as change:
            for test, row in zip(CASES.get(session, ids), tests, strict=True):
                if row.label and sameness_key(row.labeler) == GUESSER:
                    save_guesses(session, [(test.id, row.label)])
                elif row.label and not test.label:
                    change.label([test.id], row.label, row.labeler or ANALYST)
                if row.description and not test.note:
                    change.set(Aspect.NOTE, [test.id], row.description)
    if missing := sum(not file_stamp(image.picture.path) for image in images.values()):
        work.progress.note(f"{missing:,} images are not on this machine. Their labels count, but they cannot be shown.")
    return {"topics": len(topics), "imported": len(set(ids)), "missing": missing}


def _image(work: Work, name: str) -> StoredImage:
    work.progress.tick()
    store, (path, _, member) = work.session.store, name.partition(".tar::")
    picture = Picture(f"{path}.tar", member) if member else Picture(name)
    stamp = file_stamp(picture.path)
    if known := find_image(store, picture, stamp):
        return known
    try:
        if member:
            picture = next((e.picture for e in read_pool([picture.path]) if e.picture.member == member), picture)
        content = content_hash(picture.read())
    except InputError:
        content = content_hash(name.encode())
    return save_image(store, picture, stamp, content)
