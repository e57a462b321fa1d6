"""Object detectors under test."""

from collections import Counter
from typing import Any

import torch
import transformers
from PIL import Image

from multimon_core.models.loading import load_processor, load_weights
from multimon_core.models.vision.base import ImageModel
from multimon_core.outputs import Output

_SHOWN_SCORE = 0.7
_CONSIDERED_SCORE = 0.3


class Detector(ImageModel[Output]):
    """One image at a time: a batch is padded to its largest image, which changes the boxes."""

    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, device, cpu_batch=1, gpu_batch=1)
        self.per_round = 20 if device.type == "cpu" else 200

    def _load(self) -> None:
        self._processor = load_processor(self.name)
        self._model = load_weights(transformers.AutoModelForObjectDetection, self.name, self.device, self.dtype)

    def _prepare(self, images: list[Image.Image]) -> Any:
        return self._processor(images=images, return_tensors="pt")

    def _forward(self, inputs: Any) -> list[Output]:
        outputs = self._model(**inputs.to(self.device, self.dtype))
        return list(map(self._describe, self._processor.post_process_object_detection(outputs, _CONSIDERED_SCORE)))

    def _describe(self, found: dict[str, torch.Tensor]) -> Output:
        """Its confidence is that of its most doubtful decision, to show a box or to leave one out."""
        scores, names = found["scores"].tolist(), [self._model.config.id2label[n] for n in found["labels"].tolist()]
        corners = found["boxes"].float().clamp(0, 1).tolist()
        boxes = [(name, score, *box) for name, score, box in zip(names, scores, corners, strict=True)]
        boxes = sorted((box for box in boxes if box[1] >= _SHOWN_SCORE), key=lambda box: -box[1])
        counts = Counter(box[0] for box in boxes)
        text = ", ".join(name if count == 1 else f"{count} {name}" for name, count in counts.items()) or "(nothing)"
        return Output(text, min((max(score, 1 - score) for score in scores), default=None), boxes=boxes)
