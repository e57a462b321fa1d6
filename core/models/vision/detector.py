"""Object detectors: under test, or as the judge of what an image holds."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
import transformers

from multimon_core.compute.kernels import speed_up
from multimon_core.config.model_names import ModelName
from multimon_core.errors import InputError
from multimon_core.media.outputs import Box, Output
from multimon_core.media.pictures import Picture, open_all
from multimon_core.models.local_weights import finite
from multimon_core.models.vision.base import TransformersImageModel

_SHOWN_SCORE = 0.7
_CONSIDERED_SCORE = 0.3
_SMALLEST_TRAINED_ON = 480
# COCO planned these classes and dropped them. Its detectors still list them, and never find one.
_NEVER_ANNOTATED = {
    "street sign", "hat", "shoe", "eye glasses", "plate", "mirror", "window", "desk", "door", "blender", "hair brush",
}  # fmt: skip


class Detector(TransformersImageModel[Output]):
    """One image at a time: a batch is padded to its largest image, which changes the boxes."""

    model_class = transformers.AutoModelForObjectDetection

    def __init__(self, name: ModelName, device: torch.device) -> None:
        super().__init__(name, device, cpu_batch=1, gpu_batch=1)
        self.per_round = 20 if device.type == "cpu" else 200

    def _load(self) -> Any:
        return speed_up(super()._load())

    def _forward(self, inputs: Any) -> list[Output]:
        outputs = self._model(**inputs.to(self.device, self.dtype))
        finite(outputs.logits, self.name)
        finite(outputs.pred_boxes, self.name)
        (found,) = self._processor.post_process_object_detection(outputs, _CONSIDERED_SCORE)
        labels = [self._config.id2label[number] for number in found["labels"].tolist()]
        rows = zip(labels, found["scores"].tolist(), found["boxes"].float().clamp(0, 1).tolist(), strict=True)
        return [self._describe([Box(label, score, *corners) for label, score, corners in rows])]

    def _describe(self, found: list[Box]) -> Output:
        """Its confidence is that of its most doubtful decision, to show a box or to leave one out."""
        boxes = sorted((box for box in found if box.score >= _SHOWN_SCORE), key=lambda box: -box.score)
        counts = Counter(box.label for box in boxes)
        text = ", ".join(name if count == 1 else f"{count} {name}" for name, count in counts.items()) or "(nothing)"
        return Output(text, min((max(box.score, 1 - box.score) for box in found), default=None), boxes=boxes)


class PresenceDetector(Detector):
    """Judges what an image holds: it gives every box, doubtful ones too."""

    def __init__(self, name: ModelName, device: torch.device) -> None:
        super().__init__(name, device)
        if "ForObjectDetection" not in " ".join(self._config.architectures or ()):
            raise InputError(f"{name} is no object detector. Choose one such as facebook/detr-resnet-50.")
        self.classes = sorted(set(self._config.id2label.values()) - {"N/A"})
        if len(self._config.id2label) == 91 and "hair drier" in self.classes:
            self.classes = [name for name in self.classes if name not in _NEVER_ANNOTATED]

    def _prepare(self, pictures: Sequence[Picture]) -> Any:
        """Enlarging a small image to the usual 800 pixels takes three times as long, and adds no detail."""
        usual = self._processor.size.get("shortest_edge")
        if not (usual and self._processor.size.get("longest_edge")):
            return super()._prepare(pictures)
        (image,) = open_all(pictures)
        side = min(usual, max(_SMALLEST_TRAINED_ON, min(image.size)))
        size = {"shortest_edge": side, "longest_edge": self._processor.size["longest_edge"] * side // usual}
        return self._processor(images=[image], size=size, return_tensors="pt")

    def _describe(self, found: list[Box]) -> Output:
        boxes = [box for box in found if box.label in self.classes]
        return Output(", ".join(dict.fromkeys(box.label for box in boxes)), boxes=boxes)
