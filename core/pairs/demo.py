"""The demo: the main job on the bundled captions."""

from typing import Any

from multimon_core.data import SAMPLE_CAPTIONS

DEMO_SESSION = "demo"
DEMO_ARGUMENTS: dict[str, Any] = {
    "corpus": [str(SAMPLE_CAPTIONS)],
    "steer": "cars, cyclists and pedestrians in traffic",
    "count": 80,
}
