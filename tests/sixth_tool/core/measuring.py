"""Finding long captions. Only the process that does the job imports this."""

from multimon_core.jobs.work import Work
from multimon_core.lengths.jobs import MeasureArgs, Measured
from multimon_core.lengths.queries import CASES, save_caption
from multimon_core.readers.corpus import read_corpus
from multimon_core.store.findings import save_finding


def measure(work: Work, args: MeasureArgs) -> Measured:
    texts = read_corpus([args.table], args.column, args.reading, work.progress).texts
    too_long = [text for text in texts if len(text.split()) > args.most]
    finding_id = save_finding(work.session, CASES.tool, "long", "Too long", "", {"table": args.table}, rank=0)
    for text in too_long:
        save_caption(work.session, finding_id, text, len(text.split()))
    return {"captions": len(texts), "too_long": len(too_long)}
