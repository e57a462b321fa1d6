"""Bundled texts. README.md here says what each file is."""

from pathlib import Path

_FOLDER = Path(__file__).parent
SAMPLE_CAPTIONS = _FOLDER / "model-written-captions.txt"
TRAFFIC_CAPTIONS = _FOLDER / "model-written-traffic-captions.txt"
PARAPHRASES = _FOLDER / "model-written-paraphrases.tsv"
KNOWN_KINDS = _FOLDER / "model-written-known-kinds.tsv"
