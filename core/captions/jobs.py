"""The jobs of the Captions tool."""

from multimon_core.captions.results import Audited, Chair, Written
from multimon_core.config.options import InputPath, OutputTable, option
from multimon_core.jobs.arguments import WithColumn, WithImageFolder
from multimon_core.jobs.kinds import JobKind
from multimon_core.readers import kinds
from multimon_core.settings import ENCODER, HELPER, MODEL, REPLIES


class CaptionFiles(WithColumn, WithImageFolder):
    """A table of captions, and what is known about its images."""

    TABLES = [kinds.CAPTIONS, kinds.OBJECTS]
    table: InputPath = option(
        "A table of captions.", positional=True, label="Captions", hint="a table with the columns image and caption"
    )
    objects: InputPath | None = option(
        "What each image holds: COCO instances, or a table.", default=None, hint="optional: COCO instances, or lists"
    )
    references: InputPath | None = option(
        "Trusted captions of the same images.", default=None, hint="optional: trusted captions"
    )
    synonyms: InputPath | None = option(
        "Your own vocabulary: a line for each object.",
        default=None,
        label="Vocabulary",
        hint="optional: your objects and their synonyms",
    )


class AuditArgs(CaptionFiles):
    embeddings: InputPath | None = option("A .npy file of the encoder's image vectors, one per record.", default=None)
    focus: str = option(
        "Look only for errors or features near this text, such as 'vehicles, night'.",
        default="",
        commas=True,
        hint="such as vehicles, night",
    )
    min_rate: float = option("The least error rate with the feature.", default=0.1, least=0, most=1, label="Least rate")
    min_cases: int = option("The fewest images that show it.", default=4, least=2, label="Fewest cases")
    alpha: float = option("The chance of any finding where there is none.", default=0.05, least=0, most=1)
    top: int = option("The most findings.", default=10, least=1, label="Most findings")


class WriteArgs(WithColumn):
    TABLES = [kinds.POOL]
    pool: tuple[InputPath, ...] = option(
        "The images to caption.", positional=True, label="Images", hint="a folder, or a table of paths"
    )
    out: OutputTable = option("The table to write.", label="Save as")
    max_tokens: int = option(
        "The tokens that a caption gets at first. One that is cut off gets more.", default=120, least=1
    )


AUDIT = JobKind(
    "captions-audit",
    "Caption audit",
    AuditArgs,
    Audited,
    run="captions.audit:audit",
    precheck="readers.precheck:precheck_captions",
    help="Find recurring errors, and the visual feature that each goes with.",
    settings=("detector", *HELPER, *ENCODER, "language", "prompts", *REPLIES),
    in_manifest=True,
)
CHAIR = JobKind(
    "captions-chair",
    "CHAIR",
    CaptionFiles,
    Chair,
    run="captions.chair:chair",
    precheck="readers.precheck:precheck_captions",
    help="Measure how many of the objects named are not there.",
    settings=("detector", "language"),
)
WRITE = JobKind(
    "captions-write",
    "Writing captions",
    WriteArgs,
    Written,
    run="captions.writing:write_captions",
    precheck="readers.precheck:precheck_pool",
    help="Have a model caption a folder or table of images.",
    settings=(*MODEL, "question", *REPLIES),
)
