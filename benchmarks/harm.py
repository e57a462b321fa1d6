"""Does severity foretell harm? Each edit's severity, beside how often Flickr8k's photos prefer the edited caption.

It reads flickr8k/captions.csv, and for CLIP flickr8k/images.clip.npy. Another encoder embeds the photos itself.
"""

import tempfile
from pathlib import Path
from statistics import fmean

from common import describe_hardware, parser
from corpora import CLIP
from scipy.stats import spearmanr

from multimon_core.api import Multimon
from multimon_core.compute.stats import FEWEST_TRIALS
from multimon_core.harm.jobs import HarmArgs
from multimon_core.harm.judges import CaptionChoice, EncoderJudge, wrongness
from multimon_core.harm.photo_vectors import PhotoVectors
from multimon_core.harm.photos import read_photos
from multimon_core.harm.trials import Editor
from multimon_core.jobs.work import Work
from multimon_core.models.model_cache import ModelCache
from multimon_core.pairs.scoring.severity import severities
from multimon_core.progress import SILENT
from multimon_core.text.edits import Edit

# Contrasts that Flickr8k's captions often have on both sides. They were chosen before any was measured.
EDITS = (
    *("into/out of", "in front of/behind", "up/down", "on/under", "inside/outside", "running/walking"),
    *("sitting/standing", "standing/walking", "jumping/running", "swimming/running", "two/three", "large/small"),
    *("young/old", "boy/girl", "man/woman", "boy/man", "girl/woman", "red/blue", "black/white", "black/brown"),
    *("green/yellow", "shirt/jacket", "grass/snow", "beach/street", "water/grass", "soccer/basketball"),
)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--encoder", default=CLIP)
    options.add_argument("--photos", type=int, default=4000, help="use the first so many")
    options.add_argument("--count", type=int, default=200, help="the most trials for each edit")
    options.add_argument("--severities", type=int, default=40, help="how many of those give the severity")
    arguments = options.parse_args()
    describe_hardware(arguments.device)
    folder = arguments.data / "flickr8k"
    supplied = str(folder / "images.clip.npy") if arguments.encoder == CLIP else None
    with (
        tempfile.TemporaryDirectory() as scratch,
        Multimon(db=Path(scratch, "harm.db"), device=arguments.device) as opened,
    ):
        work = Work(opened.session, opened.settings, ModelCache(), SILENT, 0)
        table = read_photos(work, HarmArgs(table=str(folder / "captions.csv")))
        encoder = work.models.text_encoder("encoder", arguments.encoder)
        judge = EncoderJudge(work, encoder, PhotoVectors(work, encoder, table, supplied))
        editor = Editor(table[: arguments.photos], 0, SILENT)
        sets = {name: editor.balanced([Edit(*name.split("/"))], arguments.count) for name in EDITS}
        figures = []
        for name, trials in (sets | {"the control": editor.control(arguments.count)}).items():
            if len(trials) < FEWEST_TRIALS:
                print(f"{name:20} has only {len(trials)} trials, and is left out")
                continue
            margins = judge.choose_captions([CaptionChoice(one.photo, one.caption, one.edited) for one in trials])
            own = severities(encoder, [(one.caption, one.edited) for one in trials[: arguments.severities]], SILENT)
            figures.append((fmean(one for one in own if one is not None), fmean(map(wrongness, margins))))
            print(f"{name:20} severity {figures[-1][0]:.2f}  wrong {figures[-1][1]:.1%}  n={len(trials)}", flush=True)
    print(f"Rank correlation over {len(figures)} edits: {spearmanr(figures).statistic:.2f}")


if __name__ == "__main__":
    main()
