"""The English word lists and the lexicon. README.md here says what each file is."""

from pathlib import Path

_FOLDER = Path(__file__).parent
COCO_WORDS = _FOLDER / "model-written-coco-words.txt"
CONTRASTS = _FOLDER / "model-written-contrasts.toml"
LEXICON = _FOLDER / "wordnet-lexicon.txt.xz"
STEERING_WORDS = _FOLDER / "model-written-steering.toml"
PROPERTIES = _FOLDER / "model-written-properties.txt"
PEOPLE_WORDS = _FOLDER / "model-written-people.toml"
SIGHT = _FOLDER / "model-written-sight.toml"
