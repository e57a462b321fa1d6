"""Having a model write the captions that are to be audited."""

from pathlib import Path

from multimon_core.captions.jobs import WriteArgs
from multimon_core.captions.results import Written
from multimon_core.errors import InputError, ModelError
from multimon_core.export.formats import write_table
from multimon_core.jobs.work import Work
from multimon_core.readers.pool import read_pool
from multimon_core.vision.intake import readable
from multimon_core.vision.questions import Query, VisualQA


def write_captions(work: Work, args: WriteArgs) -> Written:
    images, broken = readable(work, [entry.picture for entry in read_pool(args.pool, args.column, args.reading)])
    if not images:
        raise InputError(f"{', '.join(args.pool)} holds no images. Check the path.")
    vqa = VisualQA.under_test(work)
    queries = [Query(work.settings.question, [image]) for image in images.values()]
    replies = vqa.ask("caption", queries, args.max_tokens, "writing captions")
    rows = [
        {"image": picture.name, "caption": reply.answer, "model": vqa.model.name}
        for picture, reply in zip(images, replies, strict=True)
        if reply
    ]
    if not rows:
        work.replies.report_unanswered()
        raise ModelError("The model gave no whole caption. Read its replies with `multimon calls`, or try another.")
    write_table(Path(args.out), rows)
    return {"captions": len(rows), "skipped": len(broken), "unanswered": len(replies) - len(rows), "out": args.out}
