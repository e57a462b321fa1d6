"""The jobs of the Probes tool."""

from enum import StrEnum

from multimon_core.config.options import InputPath, OutputTable, option
from multimon_core.english import PARSERS
from multimon_core.jobs.arguments import Arguments, WithImageFolder, WithTables
from multimon_core.jobs.kinds import JobKind
from multimon_core.probes.results import Built, Explained, MmmuScores, PopeScores
from multimon_core.readers import kinds
from multimon_core.settings import HELPER, LANGUAGE_MODEL, MODEL, REPLIES

_ASK_HELP = "Put the questions to a model, and score it. Run again, it asks only what is left."
_ASK_SETTINGS = (*MODEL, "language", "prompts", *REPLIES)


class Sampling(StrEnum):
    """How POPE picks the absent objects: by chance, the commonest, or those often seen with the present ones."""

    RANDOM = "random"
    POPULAR = "popular"
    ADVERSARIAL = "adversarial"


class BuildArgs(WithTables):
    TABLES = [kinds.OBJECTS]
    objects: InputPath = option("What is there.", positional=True, hint="COCO instances, lists, or a folder of images")
    out: OutputTable = option("The file of questions to write.", label="Save as")
    sampling: tuple[Sampling, ...] = option("How absent objects are picked.", default=tuple(Sampling))
    count: int = option("How many images; 0 for all.", default=500, least=0, label="Images")
    per_image: int = option("Present objects, and as many absent ones.", default=3, least=1)


class _WithQuestions(WithImageFolder, WithTables):
    questions: InputPath = option("The file of questions.", positional=True)


class _AskArgs(_WithQuestions):
    out: OutputTable | None = option(
        "A file for the answers.", default=None, label="Save as", hint="optional: ANSWERS.jsonl"
    )


class _PopeArgs(_WithQuestions):
    key: InputPath | None = option(
        "The right answers, where the questions lack them, as AMBER's do.",
        default=None,
        hint="only if the questions lack it",
    )
    parser: str = option("How answers are read.", default="strict", choices=tuple(PARSERS))


class PopeAskArgs(_PopeArgs, _AskArgs):
    TABLES = [kinds.QUESTIONS]


class PopeScoreArgs(_PopeArgs):
    TABLES = [kinds.ANSWERS, kinds.QUESTIONS]
    answers: InputPath | None = option(
        "The file of answers, unless the first file holds them too.",
        default=None,
        positional=True,
        hint="unless the first file holds them too",
    )
    in_order: bool = option("Answers with no ids and no questions are in the questions' order.", default=False)


class AskStoredArgs(Arguments):
    set_id: int = option()


class MmmuAskArgs(_AskArgs):
    TABLES = [kinds.EXAM]
    max_tokens: int | None = option(
        "The longest response. Default: 1,024 (32 on a CPU), and more for one that is cut off.", default=None, least=1
    )


class MmmuScoreArgs(WithImageFolder, WithTables):
    TABLES = [kinds.EXAM]
    outputs: tuple[InputPath, ...] = option("A model's outputs.", positional=True, hint="a file or a folder")
    answers: InputPath | None = option(
        "The key, where the outputs lack it.", default=None, label="Key", hint="only if the outputs lack it"
    )
    questions: InputPath | None = option(
        "The questions, for their texts, images and image types.",
        default=None,
        hint="optional: for their texts and images",
    )


class ExplainArgs(MmmuScoreArgs):
    outputs: tuple[InputPath, ...] = option("A model's outputs, to score first.", default=(), positional=True)
    set_id: str | int | None = option(
        "A set in the session, in place of outputs. Default: the newest.", default=None, flag="set"
    )
    limit: int = option(
        "Explain a random sample of this many errors; 0 for all.", default=0, least=0, label="Errors", hint="0 for all"
    )
    retest: bool = option("Ask the model again without the image, if possible.", default=True)


POPE_BUILD = JobKind(
    "pope-build",
    "Building questions",
    BuildArgs,
    Built,
    run="probes.pope_questions:build",
    help="Build questions from COCO instances, object lists, or a folder of images and a detector.",
    settings=("detector", "language"),
)
POPE_ASK = JobKind(
    "pope-ask",
    "Asking POPE",
    PopeAskArgs,
    PopeScores,
    "probes.pope:ask",
    _ASK_HELP,
    settings=_ASK_SETTINGS,
    in_manifest=True,
    precheck="probes.precheck:precheck_pope_questions",
)
POPE_SCORE = JobKind(
    "pope-score",
    "Scoring POPE",
    PopeScoreArgs,
    PopeScores,
    run="probes.pope:score",
    help="Score answers that were given elsewhere.",
    settings=("language",),
    in_manifest=True,
    precheck="probes.precheck:precheck_pope_answers",
    self_contained=True,
)
# Asks questions of yes or no that are in the session already, such as those that another tool has handed over.
ASK_STORED = JobKind(
    "probes-ask", "Asking questions", AskStoredArgs, PopeScores, run="probes.pope:ask_stored", in_manifest=True
)
MMMU_ASK = JobKind(
    "mmmu-ask",
    "Asking MMMU",
    MmmuAskArgs,
    MmmuScores,
    "probes.mmmu:ask",
    _ASK_HELP,
    settings=_ASK_SETTINGS,
    in_manifest=True,
    precheck="probes.precheck:precheck_mmmu_questions",
)
MMMU_SCORE = JobKind(
    "mmmu-score",
    "Scoring MMMU",
    MmmuScoreArgs,
    MmmuScores,
    run="probes.mmmu:score",
    help="Score files or folders of outputs, by subject and image type.",
    settings=("language",),
    in_manifest=True,
    precheck="probes.precheck:precheck_mmmu_outputs",
    self_contained=True,
)
EXPLAIN = JobKind(
    "mmmu-explain",
    "Explaining errors",
    ExplainArgs,
    Explained,
    run="probes.explaining:explain",
    help="Sort errors into perception, knowledge, reasoning and other.",
    settings=(*MODEL, *HELPER, "language", *LANGUAGE_MODEL),
    in_manifest=True,
    precheck="probes.precheck:precheck_mmmu_outputs",
)
