"""The jobs of the Sets tool."""

from dataclasses import replace
from typing import Any, Self, TypedDict

from multimon_core.config.options import InputPath, ModelId, OutputFolder, OutputTable, option
from multimon_core.export.manifest import Exported
from multimon_core.jobs.arguments import Arguments, WithImageFolder, WithTables
from multimon_core.jobs.kinds import JobKind
from multimon_core.readers import kinds
from multimon_core.sets.records import Contamination, PictureSetRates, Scorecard
from multimon_core.settings import ENCODER, HELPER, REPLIES

# The words that `features` takes, and the setting that each stands for.
FEATURE_SETTINGS = {"encoder": "encoder", "dinov2": "image_reference"}
# Each as `SetCase.as_json` gives it.
ListedCases = list[dict[str, Any]]
_A_SET, _ITS_OWN = "a folder or a table", "the generator's own"


class WithFeatures(WithTables):
    features: ModelId = option(
        "What images are compared on: encoder, dinov2, or a model's id or folder.",
        default="encoder",
        hint="encoder, dinov2, or a model's id",
    )
    train_embeddings: InputPath | None = option("A .npy file of the encoder's vectors for --train.", default=None)

    def portable(self) -> Self:
        """A word stays a word, even beside a folder of its name."""
        if self.features.lower() in FEATURE_SETTINGS:
            return replace(super().portable(), features=self.features)
        return super().portable()


class ImagesetArgs(WithFeatures):
    TABLES = [kinds.IMAGE_SET]
    generated: tuple[InputPath, ...] = option("The sets.", positional=True, hint="a set, or several with commas")
    reference: InputPath | None = option(
        "Real images, for quality and variety.", default=None, metavar="SET", hint="optional: for quality and variety"
    )
    train: InputPath | None = option(
        "Training images, in which to look for copies.",
        default=None,
        metavar="SET",
        hint="optional: to look for copies",
    )
    set_embeddings: tuple[InputPath, ...] = option("The encoder's vectors for each set.", default=(), flag="embeddings")
    reference_embeddings: InputPath | None = option("The encoder's vectors for --reference, as .npy.", default=None)
    column: str | None = option("The column that holds the prompts.", default=None, once=True)
    top: int = option("How many of the worst images --json lists.", default=50, least=0)


class ContaminationArgs(WithFeatures):
    TABLES = [kinds.POOL, kinds.CORPUS]
    benchmark: InputPath = option("The benchmark's images or texts.", positional=True, hint=_A_SET)
    train: InputPath = option("The training images or texts.", metavar="SET", label="Training", hint=_A_SET)
    texts: bool = option(
        "Compare texts, as is done for .txt files and with --column.", default=False, words=("images", "texts")
    )
    embeddings: InputPath | None = option("A .npy file of the encoder's vectors for the benchmark.", default=None)
    column: str | None = option(
        "The column that holds the texts.", default=None, once=True, hint="of texts, only if it is not obvious"
    )
    train_column: str | None = option("The same for --train, if it differs.", default=None, once=True)


class OrderArgs(Arguments):
    seeds: int = option("Pictures of each text.", default=2, least=1, most=100)
    controls: int | None = option("Control pairs. Default: a quarter as many, from 10.", default=None, least=0)


class PromptsArgs(OrderArgs):
    out: OutputTable = option("The table to write.", positional=True, metavar="FILE", label="Save as")


class DrawArgs(OrderArgs):
    steps: int | None = option(f"Denoising steps. Default: {_ITS_OWN}.", default=None, least=1, hint=_ITS_OWN)
    guidance: float | None = option(f"The guidance scale. Default: {_ITS_OWN}.", default=None, least=0, hint=_ITS_OWN)
    size: int | None = option(
        f"A picture's side in pixels. Default: {_ITS_OWN}.", default=None, least=8, most=4096, hint=_ITS_OWN
    )
    out: OutputFolder | None = option("The pictures' folder. Default: beside the database.", default=None)


class ImportPicturesArgs(WithImageFolder, WithTables):
    TABLES = [kinds.DRAWINGS]
    table: InputPath = option("The prompts.", positional=True, hint="the table or .txt list that they were drawn from")
    name: str | None = option("The set's name. Default: its folder's or table's.", default=None)


class ScoredSet(Scorecard):
    id: int
    copies: ListedCases
    worst: ListedCases
    unreal: ListedCases
    uncovered: ListedCases


class ScoredSets(ScoredSet):
    """The first set's card, with every set's under `sets`."""

    sets: list[ScoredSet]
    comparison_warnings: list[str]


class ContaminationChecked(Contamination):
    id: int
    description: str
    copies: ListedCases


class Drawn(TypedDict):
    id: int | None
    pictures: int
    drawn: int
    refused: int
    folder: str


class PicturesImported(TypedDict):
    id: int | None
    pictures: int
    skipped: int
    unrecorded: int


class Guessed(TypedDict):
    pictures: int
    guessed: int
    sets: list[PictureSetRates]


IMAGESET = JobKind(
    "imageset",
    "Scorecard",
    ImagesetArgs,
    ScoredSets,
    run="handovers.pairs_to_sets:score_sets",
    between=("pairs", "sets"),
    precheck="sets.set_files:precheck_sets",
    help="Score generated images: quality, variety, prompt and originality.\n\n"
    "A set is a folder, a table with image and prompt, or a .npy file of features. Several are compared side by side.",
    settings=(*ENCODER, "inception", "clip", "language"),
    in_manifest=True,
)
CONTAMINATION = JobKind(
    "contamination",
    "Contamination check",
    ContaminationArgs,
    ContaminationChecked,
    run="sets.contamination:check_contamination",
    help="Find a benchmark's images or texts in a training set.",
    settings=(*ENCODER, "language"),
    in_manifest=True,
)
PROMPTS = JobKind(
    "pictures-prompts",
    "Writing prompts",
    PromptsArgs,
    Exported,
    run="handovers.pairs_to_sets:write_prompts",
    between=("pairs", "sets"),
    help="Write a table of prompts, seeds and file names, to draw elsewhere.",
)
DRAW = JobKind(
    "pictures-draw",
    "Drawing",
    DrawArgs,
    Drawn,
    run="handovers.pairs_to_sets:draw_pairs",
    between=("pairs", "sets"),
    help="Draw both texts of each kept pair from the same seeds. Run again, it draws only what is left.",
    settings=("generator", "generator_url"),
    in_manifest=True,
)
IMPORT = JobKind(
    "pictures-import",
    "Importing pictures",
    ImportPicturesArgs,
    PicturesImported,
    run="handovers.pairs_to_sets:import_pictures",
    between=("pairs", "sets"),
    precheck="sets.drawing_files:precheck_drawings",
    help="Take in pictures that were drawn elsewhere, from that table or from an exported .txt list.",
    in_manifest=True,
)
GUESS = JobKind(
    "pictures-guess",
    "Guessing labels",
    Arguments,
    Guessed,
    run="sets.guessing:guess_pictures",
    help="Have a vision-language model guess which text each picture shows.",
    settings=(*HELPER, "prompts", *REPLIES),
    in_manifest=True,
)
