"""The jobs of the Pairs tool."""

from typing import Any, Literal

from multimon_core.config.options import CorpusPath, InputPath, ModelId, NewFolder, OutputPath, option
from multimon_core.jobs.arguments import Arguments, WithColumn, WithEncoding, WithEngine, WithImageFolder
from multimon_core.jobs.kinds import Args, JobKind, Pace
from multimon_core.pairs.results import (
    Calibrated,
    Checked,
    Embedded,
    EncoderComparison,
    Harmed,
    Learned,
    PairsResult,
    Repaired,
    Searched,
    Stop,
)
from multimon_core.settings import ENCODER, LANGUAGE_MODEL, REPLIES, SCORING

_ENDINGS = {
    Stop.PAIRS: "its budget of pairs is spent",
    Stop.TOKENS: "its budget of tokens is spent",
    Stop.TIME: "its time is up",
    Stop.EXHAUSTED: "nothing new was left to write",
}


class WithCorpus(WithEncoding):
    column: tuple[str, ...] | None = option(
        "The column of texts: a name, a pattern such as 'answer*' or, if there is no header, a number.",
        default=None,
        hint="only if it is not obvious: a name, or answer*",
    )
    join: tuple[str, ...] = option(
        "Columns whose texts are put after those of --column, the first after the first and so on.",
        default=(),
        hint="optional: columns that continue those texts",
    )
    lines: bool = option("Every line is a text, even if the file looks like a table.", default=False)
    corpus: tuple[CorpusPath, ...] = option("Caption files.", positional=True, hint="a path, coco or snli")


class WithPairColumns(WithEncoding):
    columns: tuple[str, str] | None = option(
        "The two columns of a pair, by name or, if there is no header, by number.", default=None, metavar="A B"
    )


class WithSteer(Arguments):
    steer: str = option(
        "A subdomain, such as 'self-driving cars'.",
        default="",
        label="Subdomain",
        hint="optional, such as self-driving cars",
    )


class WithControls(Arguments):
    avoid: str = option(
        "Things to leave out, separated by commas.",
        default="",
        commas=True,
        hint="things to leave out, separated by commas",
    )
    stray: float = option("From 0, close to the kept pairs, to 1, far from them.", default=0.5, least=0, most=1)


class ScrapeArgs(WithImageFolder, WithEngine, WithSteer, WithCorpus):
    embeddings: InputPath | None = option("A .npy file of the encoder's vectors, one row per record.", default=None)
    threshold: float = option("A candidate's least cosine.", default=0.9, least=-1, most=1)
    top: int = option("How many pairs to confirm.", default=150, least=1)


def _budget(help: str, default: int, label: str) -> Any:
    return option(f"{help}; 0 for no limit.", default=default, least=0, empty=0, label=label, hint="no limit")


class GenerateArgs(WithControls, WithSteer):
    count: int = _budget("How many pairs to try", 300, "Pairs")
    max_tokens: int = _budget("A budget of language-model tokens", 0, "Tokens")
    max_seconds: float = _budget("Seconds to spend on writing and scoring", 0, "Seconds")
    source: Literal["both", "llm", "edits"] = option("Who writes the pairs.", default="both")
    category: tuple[str, ...] = option("Write only for this category, by id or name.", default=())
    judged: bool | None = option("Ask the language model whether each difference matters.", default=None, flag="judge")


class RunArgs(GenerateArgs, ScrapeArgs):
    pass


class ScoreArgs(WithPairColumns):
    table: InputPath = option("A table of pairs.", positional=True, metavar="PAIRS")


class ScoreTypedArgs(Arguments):
    pairs: tuple[tuple[str, str], ...] = option()
    category: str = option(default="")


class SimilarArgs(Arguments):
    case_id: int = option()
    count: int = option(default=50, least=0)


class CalibrateArgs(WithPairColumns):
    paraphrases: InputPath | None = option("A table of true paraphrases.", default=None, positional=True)


class CompareArgs(Arguments):
    encoders: tuple[ModelId, ...] = option(
        "An encoder to compare. One alone meets the session's.", flag="encoder", label="With"
    )
    # The cosine that 9 in 10 true paraphrases reach is what a threshold for "the same" would be set to.
    percentile: float = option(
        "A pair fails from this percentile of true paraphrases up.", default=0.1, least=0, most=1
    )


class CheckArgs(WithImageFolder, WithPairColumns):
    table: InputPath = option("An exported set.", positional=True, metavar="SET")
    max_rate: float | None = option(
        "Exit with status 1 if more than this share still fails.", default=None, least=0, most=1, hint="no limit"
    )
    max_wrong: float | None = option(
        "Exit with status 1 if more than this share of the set's photos prefer the false caption.",
        default=None,
        least=0,
        most=1,
        hint="no limit",
    )
    percentile: float | None = option(
        "Judge by this percentile of true paraphrases, not by a raw cosine.", default=None, least=0, most=1
    )


class WithPhotos(WithImageFolder, WithColumn):
    table: InputPath = option("Photos with their captions.", positional=True, hint="with the columns image and caption")
    image_embeddings: InputPath | None = option(
        "A .npy file of the encoder's image vectors: one row for each distinct image, in the table's order.",
        default=None,
        label="Image vectors",
        hint="optional: a .npy file, to skip encoding the photos",
    )
    category: tuple[str, ...] = option("Only this category, by id or name.", default=())


class HarmArgs(WithPhotos):
    # No setting, since the session's `model` is that of another tab, and must not take the test unasked.
    vlm: ModelId | None = option(
        "A vision-language model to test in place of the encoder: an id or folder, or openai:MODEL.",
        default=None,
        flag="model",
        label="Model",
        hint="optional: a vision-language model to test instead",
    )
    count: int | None = option(
        "The most edited captions for each category. Default: 200, or 40 for a vision-language model.",
        default=None,
        least=2,
        most=20_000,
        label="Per category",
        hint="200, or 40 for a vision-language model",
    )


def _by_device(help: str, most: int) -> Any:
    return option(f"{help} The default suits the device.", default=None, least=1, most=most, hint="suits the device")


class RepairArgs(WithPhotos):
    out: NewFolder = option("A new folder for the repaired encoder.", label="To")
    steps: int | None = _by_device("How many steps to train for.", 100_000)
    layers: int | None = _by_device("How many of the text tower's last layers to train.", 1000)
    count: int | None = _by_device("The most held-out edited captions for each category.", 20_000)
    rate: float | None = option(
        "The highest learning rate. The default suits the device.", default=None, least=0, most=1, above=True
    )
    zero_shot: InputPath | None = option(
        "A table of images with the column label, for the guard on zero-shot accuracy. "
        "Default: the held-out photos, by the main thing in their captions.",
        default=None,
        metavar="TABLE",
    )


class EmbedArgs(WithCorpus):
    out: OutputPath = option("The .npy file to write.")
    cache: bool = option("Whether to use the cache of vectors.", default=True)


class SearchArgs(WithEngine):
    vectors: InputPath = option("A .npy file.", positional=True)
    threshold: float = option("The least cosine.", default=0.9, least=-1, most=1)
    out: OutputPath | None = option("A .npy file for the rows (i, j), closest first.", default=None)
    limit: int = option("How many of the closest pairs to keep.", default=20_000_000, least=1)
    cache: bool = option("Whether to keep hnswlib's index for the next search.", default=True)


def _ending(result: PairsResult) -> str:
    return f"{_ENDINGS[result['stopped']]}. In Pairs, Space writes more." if "stopped" in result else ""


def _step(name: str, title: str, arguments: type[Args], help: str, *settings: str) -> JobKind[Args, PairsResult]:
    """A job that stores pairs or sorts them. `pipeline` has a function of its name."""
    run, settings = f"pairs.pipeline:{name}", (*SCORING, *settings)
    precheck = "readers.first_look:at_corpus" if issubclass(arguments, WithCorpus) else ""
    return JobKind(
        name,
        title,
        arguments,
        PairsResult,
        run,
        help,
        settings,
        in_manifest=True,
        unstored=("pairs",),
        ending=_ending,
        precheck=precheck,
    )


RUN = _step("run", "Main job", RunArgs, "Scrape, categorize and generate.", *LANGUAGE_MODEL, "rule", "fluency")
SCRAPE = _step(
    "scrape", "Scraping", ScrapeArgs, "Find pairs that embed alike and mean different things.", *LANGUAGE_MODEL, "rule"
)
CATEGORIZE = _step(
    "categorize", "Categorizing", Arguments, "Sort the session's pairs into named categories.", *LANGUAGE_MODEL
)
GENERATE = _step(
    "generate",
    "Generating",
    GenerateArgs,
    "Write, score and store new pairs for each category.",
    *LANGUAGE_MODEL,
    "fluency",
)
SCORE = _step("score", "Scoring pairs", ScoreArgs, "Import and score a table with text_a and text_b, or an export.")
GAPS = _step("gaps", "Probing known kinds", Arguments, "Probe the known kinds of failure that captions rarely hold.")
CALIBRATE = JobKind(
    "calibrate",
    "Calibration",
    CalibrateArgs,
    Calibrated,
    run="pairs.calibration:calibrate",
    help="Place cosines among true paraphrases: bundled ones, or your table.",
    settings=ENCODER,
    in_manifest=True,
)
COMPARE = JobKind(
    "compare",
    "Comparing encoders",
    CompareArgs,
    EncoderComparison,
    run="pairs.rescoring:compare",
    help="Compare encoders on the session's categories, with calibrated rates.",
)
HARM = JobKind(
    "harm",
    "Harm on photos",
    HarmArgs,
    Harmed,
    run="pairs.harm.measuring:measure_harm",
    precheck="readers.first_look:at_captions",
    help="Count how often real photos prefer a false caption, for each category.",
    settings=(*ENCODER, "model_url", "prompts", *REPLIES),
    in_manifest=True,
)
REPAIR = JobKind(
    "repair",
    "Repair",
    RepairArgs,
    Repaired,
    run="pairs.repair.repairing:repair",
    precheck="readers.first_look:at_captions",
    help="Train the encoder's text tower on the categories, and judge it on held-out photos.",
    settings=ENCODER,
    in_manifest=True,
)
CHECK = JobKind(
    "check",
    "Checking a set",
    CheckArgs,
    Checked,
    "pairs.checking:check",
    "Score an exported set again, as a regression test.",
    SCORING,
    precheck="pairs.pair_files:precheck_pairs",
)
EMBED = JobKind(
    "embed",
    "Embedding",
    EmbedArgs,
    Embedded,
    "pairs.scraping.corpus_vectors:embed",
    "Write one unit vector for each record.",
    ENCODER,
)
SEARCH = JobKind(
    "search",
    "Search",
    SearchArgs,
    Searched,
    run="pairs.scraping.corpus_vectors:search",
    help="Count the pairs of rows in a .npy file at or above a cosine.",
)
SCORE_TYPED = JobKind(
    "score-typed", "Scoring pairs", ScoreTypedArgs, PairsResult, "pairs.importing:score_typed", pace=Pace.QUICK
)
SIMILAR = JobKind(
    "similar", "Finding like pairs", SimilarArgs, PairsResult, "pairs.neighbours:similar_pairs", pace=Pace.QUICK
)
WARM = JobKind("warm", "Loading models", Arguments, PairsResult, "pairs.scoring:warm_up", pace=Pace.QUICK)
LEARN = JobKind("learn", "Learning the order", Arguments, Learned, "pairs.learning:learn_order", pace=Pace.UPKEEP)
