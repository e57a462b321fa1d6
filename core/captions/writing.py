"""Having a model write the captions that are to be audited."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.export.formats import check_table_target, write_table
from multimon_core.jobs.work import Work
from multimon_core.readers.pool import read_pool
from multimon_core.vision.intake import readable
from multimon_core.vision.questions import Query, VisualQA


def write_captions(
    work: Work, pool: Sequence[str], out: str, max_tokens: int = 120, column: str | None = None, encoding: str = "utf-8"
) -> dict[str, Any]:
    """A sentence that the limit cut off is dropped, unless it is the only one."""
    check_table_target(Path(out), pool)
    images, broken = readable(work, [entry.picture for entry in read_pool(pool, column, encoding)])
    if not images:
        raise InputError(f"{', '.join(pool)} holds no images. Check the path.")
    if any(picture.member for picture in images):
        raise InputError("A table of captions names image files. Unpack the shards first.")
    vqa = VisualQA.under_test(work)
    queries = [Query(work.settings.question, [image]) for image in images.values()]
    replies = vqa.ask("caption", queries, max_tokens, "writing captions")
    texts = [
        (r.answer[: r.answer.rfind(". ") + 1] or r.answer) if r.cut_off and r.answer[-1:] != "." else r.answer
        for r in replies
    ]
    rows = [
        {"image": picture.path, "caption": text, "model": vqa.model.name}
        for picture, text in zip(images, texts, strict=True)
    ]
    write_table(Path(out), rows)
    return {"captions": len(rows), "skipped": len(broken), "out": out}
