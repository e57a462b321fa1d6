"""Pairs with two photos, in the layout that Winoground's loaders read (Thrush et al. 2022)."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from multimon_core.config.paths import filling
from multimon_core.errors import InputError
from multimon_core.export.formats import write_json_lines
from multimon_core.export.manifest import Exported, manifest_path, write_manifest
from multimon_core.media.pictures import BrokenImage
from multimon_core.pairs.pair import Flag, Pair
from multimon_core.pairs.splits import Split

_EXAMPLES = "examples.jsonl"


def write_winoground(folder: Path, pairs: Iterable[tuple[Pair, Split]], manifest: dict[str, Any]) -> Exported:
    """A pair whose photo cannot be read is left out, and counted as missing."""
    result: Exported = {"written": 0, "files": [str(folder / _EXAMPLES), str(folder / "images")], "missing": 0}

    def examples(images: Path) -> Iterator[dict[str, Any]]:
        for pair, split in pairs:
            photos = [photo for photo in pair.photos if photo]
            if len(photos) < 2 or Flag.SAME_PHOTO in pair.flags:
                continue
            try:
                opened = [photo.open() for photo in photos]
            except BrokenImage:
                result["missing"] += 1
                continue
            # The loaders add `.png` to a name themselves.
            names = {f"image_{side}": f"ex_{result['written']}_img_{side}" for side in (0, 1)}
            for name, image in zip(names.values(), opened, strict=True):
                image.save(images / f"{name}.png")
            tags = {"tag": pair.category or "", "secondary_tag": "", "collapsed_tag": pair.category or ""}
            captions = {"caption_0": pair.text_a, "caption_1": pair.text_b, "num_main_preds": 1}
            own = {"category": pair.category, "split": split, "severity": pair.severity, "label": pair.label}
            yield {"id": result["written"], **names, **captions, **tags, **own}
            result["written"] += 1

    with filling(folder) as scratch:
        (scratch / "images").mkdir()
        write_json_lines(scratch / _EXAMPLES, examples(scratch / "images"))
        if not result["written"]:
            raise InputError(
                f"A name with no ending, such as {folder.name}, is a folder in Winoground's layout, and none of these "
                "pairs has two photos that can be read.\n"
                "Give the file an ending such as .jsonl, or scrape a table with photos."
            )
        write_manifest(manifest_path(scratch / _EXAMPLES), manifest | {"written": result["written"]})
    return result
