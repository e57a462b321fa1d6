"""The user's own Python function as a model under test. It runs only because they named it."""

import inspect
import math
import pkgutil
import runpy
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from multimon_core.config.model_names import ModelName
from multimon_core.config.paths import file_sha256
from multimon_core.errors import InputError, ModelError, first_line
from multimon_core.media.outputs import Box, Output
from multimon_core.media.pictures import Picture
from multimon_core.progress import Progress
from multimon_core.text.strings import MAX_TEXT_CHARACTERS, storable

_CONTRACT = "It takes a PIL image, and returns a text, (text, confidence), or a dict with text, confidence and boxes."


class OwnFunction:
    per_round = 50

    def __init__(self, name: ModelName, _device: object) -> None:
        self.name, source, function = name.text, name.model, name.function
        if not source or not function:
            raise InputError(f"{name} names no function. Use python:FILE.py:FUNCTION or python:MODULE:FUNCTION.")
        try:
            if source.endswith(".py"):
                # As when it is run as a script, it can import the files beside it.
                sys.path.append(str(Path(source).parent))
                self._function = runpy.run_path(source)[function]
            else:
                self._function = pkgutil.resolve_name(f"{source}:{function}")
                source = inspect.getfile(sys.modules[source])
            self.revision = file_sha256(Path(source))
        except (Exception, SystemExit) as error:
            raise ModelError(f"Cannot load {name}: {type(error).__name__}: {first_line(error)}.\n{_CONTRACT}") from None

    def predict(self, pictures: Sequence[Picture], progress: Progress) -> Iterator[list[Output]]:
        for picture in pictures:
            image = picture.open()
            try:
                output = _as_output(self._function(image), *image.size)
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {first_line(error)}"
                raise ModelError(f"{self.name} failed on {picture.name}: {cause}.\n{_CONTRACT}") from None
            yield [output]
            progress.tick()


def _as_output(result: Any, width: int, height: int) -> Output:
    if not isinstance(result, dict):
        result = {"text": result} if isinstance(result, str) else dict(zip(("text", "confidence"), result, strict=True))
    confidence = None if result.get("confidence") is None else float(result["confidence"])
    if not isinstance(result["text"], str) or not 0 <= (confidence or 0) <= 1:
        raise ValueError("its text is no str, or its confidence is not from 0 to 1")
    boxes = []
    for label, score, left, top, right, bottom in result.get("boxes", ()):
        if not (left <= right and top <= bottom and all(map(math.isfinite, (score, left, top, right, bottom)))):
            raise ValueError("a box is not (label, score, left, top, right, bottom) in pixels")
        corners = float(left) / width, float(top) / height, float(right) / width, float(bottom) / height
        boxes.append(Box(storable(str(label)), float(score), *corners))
    return Output(storable(result["text"])[:MAX_TEXT_CHARACTERS], confidence, boxes=boxes)
