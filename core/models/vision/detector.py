"""Object detectors: under test, or as the judge of what an image holds."""

from collections import Counter
from typing import Any

import torch
import transformers
from PIL import Image

from multimon_core.compute.kernels import speed_up
from multimon_core.errors import InputError
from multimon_core.media.outputs import Box, Output
from multimon_core.models.loading import load_config, load_processor, load_weights, loading, revision_of
from multimon_core.models.vision.base import ImageModel

_SHOWN_SCORE = 0.7
_CONSIDERED_SCORE = 0.3
_SMALLEST_TRAINED_ON = 480
# COCO planned these classes and dropped them. Its detectors still list them, and never find one.
_NEVER_ANNOTATED = {
    "street sign", "hat", "shoe", "eye glasses", "plate", "mirror", "window", "desk", "door", "blender", "hair brush",
}  # fmt: skip


class Detector(ImageModel[Output]):
    """One image at a time: a batch is padded to its largest image, which changes the boxes."""

    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, device, cpu_batch=1, gpu_batch=1)
        self.per_round = 20 if device.type == "cpu" else 200

    def _load(self) -> None:
        self._processor = load_processor(self.name)
        self._model = load_weights(transformers.AutoModelForObjectDetection, self.name, self.device, self.dtype)
        speed_up(self._model)

    def _prepare(self, images: list[Image.Image]) -> Any:
        return self._processor(images=images, return_tensors="pt")

    def _forward(self, inputs: Any) -> list[Output]:
        outputs = self._model(**inputs.to(self.device, self.dtype))
        return list(map(self._describe, self._processor.post_process_object_detection(outputs, _CONSIDERED_SCORE)))

    def _boxes(self, found: dict[str, torch.Tensor]) -> list[Box]:
        names = [self._model.config.id2label[number] for number in found["labels"].tolist()]
        corners = found["boxes"].float().clamp(0, 1).tolist()
        return [
            Box(name, score, *box) for name, score, box in zip(names, found["scores"].tolist(), corners, strict=True)
        ]

    def _describe(self, found: dict[str, torch.Tensor]) -> Output:
        """Its confidence is that of its most doubtful decision, to show a box or to leave one out."""
        scores = found["scores"].tolist()
        boxes = sorted((box for box in self._boxes(found) if box[1] >= _SHOWN_SCORE), key=lambda box: -box[1])
        counts = Counter(box[0] for box in boxes)
        text = ", ".join(name if count == 1 else f"{count} {name}" for name, count in counts.items()) or "(nothing)"
        return Output(text, min((max(score, 1 - score) for score in scores), default=None), boxes=boxes)


class PresenceDetector(Detector):
    """Gives the best box of each class, doubtful ones too."""

    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, device)
        with loading("detector", name):
            self.revision, config = revision_of(name), load_config(name)
        if "ForObjectDetection" not in " ".join(config.architectures or ()):
            raise InputError(f"{name} is no object detector. Choose one such as facebook/detr-resnet-50.")
        self.recipe = (PresenceDetector, name)
        self.classes = sorted(set(config.id2label.values()) - {"N/A"})
        if len(config.id2label) == 91 and "hair drier" in self.classes:
            self.classes = [name for name in self.classes if name not in _NEVER_ANNOTATED]

    def _prepare(self, images: list[Image.Image]) -> Any:
        """Enlarging a small image to the usual 800 pixels takes three times as long, and adds no detail."""
        usual = self._processor.size.get("shortest_edge")
        if not (usual and self._processor.size.get("longest_edge")):
            return super()._prepare(images)
        side = min(usual, max(_SMALLEST_TRAINED_ON, min(images[0].size)))
        size = {"shortest_edge": side, "longest_edge": self._processor.size["longest_edge"] * side // usual}
        return self._processor(images=images, size=size, return_tensors="pt")

    def _describe(self, found: dict[str, torch.Tensor]) -> Output:
        best = {box[0]: box for box in sorted(self._boxes(found), key=lambda box: box[1]) if box[0] in self.classes}
        return Output(", ".join(best), boxes=list(best.values()))
