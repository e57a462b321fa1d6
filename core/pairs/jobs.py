"""The jobs of the Pairs tool."""

from typing import Any, Literal

from multimon_core.config.options import CorpusPath, InputPath, ModelId, OutputPath, option
from multimon_core.jobs.arguments import Arguments, WithEngine, WithImageFolder, WithTables
from multimon_core.jobs.kinds import Args, JobKind, Pace
from multimon_core.pairs.results import Calibrated, Embedded, EncoderComparison, Learned, PairsResult, Searched, Stop
from multimon_core.readers import kinds
from multimon_core.settings import CAPTIONS, ENCODER, LANGUAGE_MODEL, SCORING

_ENDINGS = {
    Stop.PAIRS: "its budget of pairs is spent",
    Stop.TOKENS: "its budget of tokens is spent",
    Stop.TIME: "its time is up",
    Stop.EXHAUSTED: "nothing new was left to write",
}


class WithCorpus(WithTables):
    TABLES = [kinds.CORPUS]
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


class WithPairColumns(WithTables):
    TABLES = [kinds.PAIRS]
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
    TABLES = [kinds.PARAPHRASES]
    paraphrases: InputPath | None = option("A table of true paraphrases.", default=None, positional=True)


class CompareArgs(Arguments):
    encoders: tuple[ModelId, ...] = option(
        "An encoder to compare. One alone meets the session's.", flag="encoder", label="With"
    )
    # The cosine that 9 in 10 true paraphrases reach is what a threshold for "the same" would be set to.
    percentile: float = option(
        "A pair fails from this percentile of true paraphrases up.", default=0.1, least=0, most=1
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
    precheck = "readers.precheck:precheck_corpus" if issubclass(arguments, WithCorpus) else ""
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


_FINDING = (*LANGUAGE_MODEL, *CAPTIONS, "rule")
RUN = _step("run", "Main job", RunArgs, "Scrape, categorize and generate.", *_FINDING, "fluency")
SCRAPE = _step("scrape", "Scraping", ScrapeArgs, "Find pairs that embed alike and mean different things.", *_FINDING)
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
    run="pairs.scoring.calibration:calibrate",
    help="Place cosines among true paraphrases: bundled ones, or your table.",
    settings=(*ENCODER, "language"),
    in_manifest=True,
)
COMPARE = JobKind(
    "compare",
    "Comparing encoders",
    CompareArgs,
    EncoderComparison,
    run="pairs.scoring.calibration:compare",
    help="Compare encoders on the session's categories, with calibrated rates, or on a search of photos.",
    settings=("encoder_url",),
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
    "score-typed", "Scoring pairs", ScoreTypedArgs, PairsResult, "pairs.scoring.importing:score_typed", pace=Pace.QUICK
)
SIMILAR = JobKind(
    "similar",
    "Finding like pairs",
    SimilarArgs,
    PairsResult,
    "pairs.labelling.suggesting:similar_pairs",
    pace=Pace.QUICK,
)
WARM = JobKind("warm", "Loading models", Arguments, PairsResult, "pairs.scoring.scores:warm_up", pace=Pace.QUICK)
LEARN = JobKind(
    "learn", "Learning the order", Arguments, Learned, "pairs.labelling.suggesting:learn_order", pace=Pace.UPKEEP
)
