"""The jobs of the Images tool."""

from typing import Any, NotRequired, TypedDict

from multimon_core.compute.stats import Rate
from multimon_core.config.options import InputPath, ModelId, NewFolder, option
from multimon_core.gate import Verdict
from multimon_core.images.comparing import TopicStanding
from multimon_core.images.queries import ImageTestJson
from multimon_core.images.topics import TopicJson
from multimon_core.jobs.arguments import Arguments, WithColumn, WithEngine, WithImageFolder, WithTables
from multimon_core.jobs.kinds import JobKind, Pace
from multimon_core.readers import kinds
from multimon_core.settings import ENCODER, HELPER, LANGUAGE_MODEL, MODEL, REPLIES
from multimon_core.store.sessions import Key

MODEL_UNDER_TEST = (*MODEL, "classes", "question")
_EXAMINING = (*MODEL_UNDER_TEST, "caption_tokens", *REPLIES)
ROUND_SIZE = 20


class IndexArgs(WithImageFolder, WithColumn):
    TABLES = [kinds.POOL]
    pool: tuple[InputPath, ...] = option(
        "The images.", positional=True, hint="a folder, a table of paths, or a .tar shard"
    )
    image_embeddings: InputPath | None = option(
        "A .npy file of the encoder's image vectors: one row for each distinct image, in the table's order.",
        default=None,
        label="Vectors",
        hint="only if you have them: FILE.npy",
    )
    embeddings: InputPath | None = option(
        "The same, or with one row for each of the table's rows. It is checked only where there are captions.",
        default=None,
    )


class Indexed(TypedDict):
    images: int
    skipped: int
    broken: list[dict[str, str]]


class WithTopic(Arguments):
    # An id outlasts a renaming.
    topic: str | int = option("The topic's path, or its id.", positional=True)


class WithExpected(Arguments):
    expected: str | None = option("The class that the topic's images belong to, by name or number.", default=None)


class RoundArgs(WithExpected, WithTopic):
    count: int = option("How many images to bring.", default=ROUND_SIZE, least=1)


class SampleArgs(RoundArgs):
    count: int = option("How many images to draw.", default=40, least=1)


class Round(TypedDict):
    topic: TopicJson
    tests: list[ImageTestJson]
    # A round says how long it took, and a sample how many images it was drawn from.
    seconds: NotRequired[float]
    matching: NotRequired[int]


class SuggestedTopic(TypedDict):
    name: str
    matching: int


class SuggestedTopics(TypedDict):
    topic: str
    suggestions: list[SuggestedTopic]


class SimulateArgs(Arguments):
    budget: int = option("Labels for each class.", default=100, least=1)
    signals: bool = option("Also run with each signal alone, and with each left out.", default=False)


class ClassFailures(TypedDict):
    label: str
    adaptive: int
    text_only: int


class WayTotals(TypedDict):
    name: str
    failures: int
    confident: int
    labels: int


class Simulated(TypedDict):
    adaptive: int
    text_only: int
    budget: int
    classes: list[ClassFailures]
    ways: list[WayTotals]
    round_seconds: float


class FinetuneArgs(Arguments):
    out: NewFolder = option("A new folder for the trained model.", label="Save in")
    topic: tuple[str, ...] = option(
        "Treat only this topic and its subtopics.", default=(), hint="every topic that has a class"
    )
    epochs: int = option("Passes over the labelled images.", default=5, least=1)
    rate: float = option("The learning rate.", default=1e-5, least=0, above=True, most=1)
    judged: int = option("The most images in a held-out group from the pool.", default=2000, least=0)


class Finetuned(TypedDict):
    # The accuracy on each held-out group.
    before: dict[str, Rate]
    after: dict[str, Rate]
    model: str
    revision: str
    out: str
    topics: list[str]
    trained_on: int
    replayed: int
    epochs: int
    rate: float
    seed: int


class _WithSuite(WithTables):
    TABLES = [kinds.TREE]
    table: InputPath = option(
        "An AdaVision tree, or a folder that `images export` wrote.",
        positional=True,
        metavar="TREE|FOLDER",
        label="File",
        hint="TREE.csv, or an exported folder",
    )


class ImportTreeArgs(_WithSuite):
    outputs_of: ModelId | None = option(
        "The model whose outputs it holds, if it does not say.", default=None, hint="a model, if the file names none"
    )


class TreeImported(TypedDict):
    topics: int
    imported: int
    missing: int
    # Outputs of other models than the session's own.
    foreign: NotRequired[int]


class CheckSuiteArgs(_WithSuite):
    max_rate: float | None = option(
        "Exit with status 1 if more than this share of the decided images fails.", default=None, least=0, most=1
    )


class ChangedTest(ImageTestJson):
    output_before: str | None


class SuiteChecked(Rate, Verdict):
    model: str
    # The rate of the suite's own model, on the same images.
    before: Rate
    undecided: int
    unclear: int
    missing: int
    topics: list[TopicStanding]
    fixed: list[ChangedTest]
    broken: list[ChangedTest]
    warnings: list[str]


class BlindPairsArgs(WithEngine):
    threshold: float = option("The encoder's least cosine.", default=0.95, least=-1, most=1, label="Alike")
    below: float = option("The reference's cosine lies below this.", default=0.6, least=-1, most=1, label="Apart")
    top: int = option("How many pairs to find.", default=150, least=1)


class BlindPairs(TypedDict):
    candidates: int
    pairs: list[dict[str, Any]]


LAST_SUGGESTIONS = Key[SuggestedTopics]("topic suggestions")
LAST_FINETUNING = Key[Finetuned]("finetuning")

INDEX = JobKind(
    "images-index",
    "Indexing images",
    IndexArgs,
    Indexed,
    run="images.pool:index_pool",
    precheck="images.pool_files:precheck_index",
    help="Make folders, tables or WebDataset shards the session's pool.",
    settings=ENCODER,
    in_manifest=True,
)
ROUND = JobKind(
    "images-round",
    "Image round",
    RoundArgs,
    Round,
    run="images.rounds:next_round",
    help="Bring a topic the images most likely to fail. `multimon label fail ID...` labels them.",
    settings=_EXAMINING,
    pace=Pace.QUICK,
    in_manifest=True,
)
SAMPLE = JobKind(
    "images-sample",
    "Random sample",
    SampleArgs,
    Round,
    run="images.rounds:draw_sample",
    help="Draw a topic's images at random, for an honest rate.",
    settings=_EXAMINING,
    pace=Pace.QUICK,
    in_manifest=True,
)
SUGGEST = JobKind(
    "images-suggest",
    "Suggesting topics",
    WithTopic,
    SuggestedTopics,
    run="images.suggesting:suggest_topics",
    help="Suggest subtopics, each with its count of matching images.",
    settings=LANGUAGE_MODEL,
)
SIMULATE = JobKind(
    "images-simulate",
    "Simulation",
    SimulateArgs,
    Simulated,
    run="images.simulation:simulate",
    help="Count the failures that the loop finds, with the pool's true labels as the analyst.",
    settings=_EXAMINING,
)
FINETUNE = JobKind(
    "images-finetune",
    "Fine-tuning",
    FinetuneArgs,
    Finetuned,
    run="images.finetuning:finetune",
    help="Train a classifier on the labelled images, and report before and after. Other topics serve as controls.",
    settings=_EXAMINING,
)
IMPORT = JobKind(
    "images-import",
    "Importing tests",
    ImportTreeArgs,
    TreeImported,
    run="images.importing:import_tree",
    precheck="images.tree_file:precheck_tree",
    help="Take in the topics and labels of an AdaVision tree, or of an exported folder.",
    in_manifest=True,
)
CHECK = JobKind(
    "images-check",
    "Checking a model",
    CheckSuiteArgs,
    SuiteChecked,
    run="images.checking:check_suite",
    precheck="images.tree_file:precheck_tree",
    help="Run an exported suite on another model, and list what it fixed and broke.",
    settings=_EXAMINING,
    in_manifest=True,
)
BLIND_PAIRS = JobKind(
    "blind-pairs",
    "Blind pairs",
    BlindPairsArgs,
    BlindPairs,
    run="handovers.blind_pairs:find_blind_pairs",
    between=("images", "pairs"),
    help="Find images that the encoder confuses. They are triaged in the Pairs tab.",
    settings=("image_reference", *HELPER, *REPLIES),
    in_manifest=True,
)
