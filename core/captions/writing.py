"""Having a model write the captions that are to be audited."""

from pathlib import Path

from multimon_core.captions.jobs import WriteArgs
from multimon_core.captions.results import Written
from multimon_core.errors import InputError
from multimon_core.export.formats import write_table
from multimon_core.jobs.work import Work
from multimon_core.readers.pool import read_pool
from multimon_core.text.chat import Reply
from multimon_core.vision.intake import readable
from multimon_core.vision.questions import Query, VisualQA


def write_captions(work: Work, args: WriteArgs) -> Written:
    images, broken = readable(work, [entry.picture for entry in read_pool(args.pool, args.column, args.encoding)])
    if not images:
        raise InputError(f"{', '.join(args.pool)} holds no images. Check the path.")
    vqa = VisualQA.under_test(work)
    queries = [Query(work.settings.question, [image]) for image in images.values()]
    replies = vqa.ask("caption", queries, args.max_tokens, "writing captions")
    rows = [
        {"image": picture.name, "caption": _whole_sentences(reply), "model": vqa.model.name}
        for picture, reply in zip(images, replies, strict=True)
    ]
    write_table(Path(args.out), rows)
    return {"captions": len(rows), "skipped": len(broken), "out": args.out}


def _whole_sentences(reply: Reply) -> str:
    """A sentence that the limit cut off is dropped, unless it is the only one."""
    if reply.cut_off and not reply.answer.endswith("."):
        return reply.answer[: reply.answer.rfind(". ") + 1] or reply.answer
    return reply.answer
