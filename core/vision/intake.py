"""Reading images for the first time, so that the store knows each by its content."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from multimon_core.config.paths import file_stamp
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import DECODING_THREADS, BrokenImage, Picture, content_hash, decode
from multimon_core.progress import Progress
from multimon_core.store.images import StoredImage, find_image, has_changed, save_image
from multimon_core.text.strings import digest, storable

_STEP = 256
_MOST_LISTED = 1000


def register_images(work: Work, given: Sequence[Picture], progress: Progress) -> dict[Picture, StoredImage | str]:
    """Each image's row or, if it cannot be read, the reason."""
    store, pictures = work.session.store, list(dict.fromkeys(given))
    found: dict[Picture, StoredImage | str] = {}
    with ThreadPoolExecutor(DECODING_THREADS) as threads:
        for start in range(0, len(pictures), _STEP):
            progress.update("reading images", start, len(pictures))
            stamps = {picture: file_stamp(picture.path) for picture in pictures[start : start + _STEP]}
            found |= {picture: known for picture in stamps if (known := _known(work, picture, stamps[picture]))}
            unread = [picture for picture in stamps if picture not in found]
            contents = list(threads.map(_content, unread))
            with store.write():
                for picture, content in zip(unread, contents, strict=True):
                    if isinstance(content, BrokenImage):
                        found[picture] = content.reason
                    else:
                        found[picture] = save_image(store, picture, stamps[picture], content)
    return {picture: found[picture] for picture in pictures}


def readable(work: Work, pictures: Sequence[Picture]) -> tuple[dict[Picture, StoredImage], list[dict[str, str]]]:
    """The images that can be read, and the others with their reasons, which also go to the job's log."""
    found = register_images(work, pictures, work.progress)
    broken = [{"image": storable(p.name), "reason": reason} for p, reason in found.items() if isinstance(reason, str)]
    if broken and len(broken) == len(found):
        raise InputError(
            f"None of the {len(found):,} images can be read, as {broken[0]['image']}: {broken[0]['reason']}."
        )
    for item in broken[:_MOST_LISTED]:
        work.progress.note(f"Skipped {item['image']}: {item['reason']}.")
    return _held_to(work, found), broken


def required(work: Work, pictures: Sequence[Picture]) -> dict[Picture, StoredImage]:
    """For work that would be wrong with an image left out."""
    found = register_images(work, pictures, work.progress)
    if broken := [(picture, reason) for picture, reason in found.items() if isinstance(reason, str)]:
        picture, reason = broken[0]
        raise InputError(
            f"{len(broken):,} of the {len(found):,} images cannot be read, as {storable(picture.name)}: "
            f"{reason}.\nName the folder that holds them with --images."
        )
    return _held_to(work, found)


def check_unchanged(work: Work, images: Iterable[StoredImage]) -> None:
    """For rows that an earlier job stored. What a model says of a new photo must not be kept as the old one's."""
    if changed := next((image for image in images if has_changed(work.session.store, image)), None):
        raise InputError(f"{changed.picture.name} has changed since it was read. Restore it, or index or import again.")


def _held_to(work: Work, found: Mapping[Picture, StoredImage | str]) -> dict[Picture, StoredImage]:
    """Those that can be read. A resumed job has to find the same."""
    images = {picture: image for picture, image in found.items() if isinstance(image, StoredImage)}
    if images:
        names = sorted(picture.name for picture in found)
        contents = sorted((picture.name, image.content) for picture, image in images.items())
        work.hold_to({f"One of {len(names):,} images (list {digest(names)[:6]})": digest(contents)})
    return images


def _known(work: Work, picture: Picture, stamp: str) -> StoredImage | str | None:
    if storable(picture.name) != picture.name:
        return "its name is not UTF-8"
    return find_image(work.session.store, picture, stamp) if stamp else None


def _content(picture: Picture) -> str | BrokenImage:
    try:
        data = picture.read()
        decode(data, picture.name, at_least=32)
    except BrokenImage as error:
        return error
    return content_hash(data)
