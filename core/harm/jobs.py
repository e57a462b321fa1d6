"""The job that tests a model on photos."""

from multimon_core.config.options import InputPath, ModelId, option
from multimon_core.harm.results import Harmed, Previewed
from multimon_core.jobs.arguments import WithColumn, WithImageFolder
from multimon_core.jobs.kinds import JobKind
from multimon_core.readers import kinds
from multimon_core.settings import CAPTIONS, ENCODER, REPLIES


class WithPhotos(WithImageFolder, WithColumn):
    TABLES = [kinds.CAPTIONS]
    table: InputPath = option("Photos with their captions.", positional=True, hint="with the columns image and caption")
    image_embeddings: InputPath | None = option(
        "A .npy file of the encoder's image vectors: one row for each distinct image, in the table's order.",
        default=None,
        label="Image vectors",
        hint="optional: a .npy file, to skip encoding the photos",
    )


class WithQueries(WithPhotos):
    """What a search test is built from."""

    TABLES = [kinds.CAPTIONS, kinds.OBJECTS, kinds.QUERIES]
    category: tuple[str, ...] = option("Only this category, by id or name.", default=())
    objects: InputPath | None = option(
        "Lists of the objects in each photo, to test queries such as `a dog without a ball`.",
        default=None,
        label="Object lists",
        hint="optional: tests `a dog without a ball`",
    )
    attribute: tuple[str, ...] = option(
        "A column of the table that holds an attribute of each photo, such as colour.",
        default=(),
        metavar="COLUMN",
        label="Attributes",
        hint="optional: columns such as colour",
    )
    queries: InputPath | None = option(
        "A log of real queries, with the columns query and perhaps count. These are tested, weighted by their counts.",
        default=None,
        label="Query log",
        hint="optional: the queries that people really ask",
    )


class HarmArgs(WithQueries):
    # No setting, since the session's `model` is that of another tab, and must not take the test unasked.
    vlm: ModelId | None = option(
        "A vision-language model to test in place of the encoder: an id or folder, or openai:MODEL.",
        default=None,
        flag="model",
        label="Model",
        hint="optional: a vision-language model to test instead",
    )
    count: int | None = option(
        "The most queries, and the most edited captions, for each category. "
        "Default: 200, with fewer captions before any scrape, and 40 for a vision-language model.",
        default=None,
        least=2,
        most=20_000,
        label="Per category",
        hint="200, or 40 for a vision-language model",
    )


class PreviewArgs(WithQueries):
    count: int = option("The most queries, and edited captions, for each category.", default=10, least=2, most=20_000)


# They read the categories, so they take their turn among the jobs that change those.
_AFTER_PAIRS = ("pairs",)
HARM = JobKind(
    "harm",
    "Harm on photos",
    HarmArgs,
    Harmed,
    run="harm.measuring:measure_harm",
    precheck="readers.precheck:precheck_captions",
    help="Test a search of real photos, and edited captions of them, for each category.",
    settings=(*ENCODER, *CAPTIONS, "model_url", "prompts", *REPLIES),
    in_manifest=True,
    between=_AFTER_PAIRS,
)
PREVIEW = JobKind(
    "preview",
    "Previewing a test",
    PreviewArgs,
    Previewed,
    run="harm.measuring:preview",
    precheck="readers.precheck:precheck_captions",
    help="Show the queries and edited captions that `harm` would test, without encoding any photo.",
    settings=CAPTIONS,
    between=HARM.between,
)
