"""A training's state on disk, from which it resumes."""

import time
import zipfile
from pathlib import Path
from typing import Any

import torch

from multimon_core.config.paths import replacing
from multimon_core.models.encoders.trainable import TrainableTower

_LEAST_SECONDS = 30
# A large state is saved so rarely that no more than this is written, since home folders are often on a network.
_BYTES_A_SECOND = 5e6


class Checkpoint:
    """Make it before the training changes any weight. It keeps only the change of each.

    A change is small beside its weight, so a training in 16 bits loses little if its state is kept in 16 bits too.
    """

    def __init__(
        self, file: Path, tower: TrainableTower, optimizer: torch.optim.Optimizer, scaler: torch.amp.GradScaler
    ) -> None:
        self._file, self._parameters, self._optimizer, self._scaler = file, tower.parameters, optimizer, scaler
        self._original = [parameter.detach().to("cpu", copy=True) for parameter in tower.parameters]
        # AdamW's averages of squares lie below the range of float16.
        self._dtype = torch.float32 if tower.dtype == torch.float32 else torch.bfloat16
        size = 3 * sum(weight.numel() for weight in self._original) * self._dtype.itemsize
        self.seconds_between = max(_LEAST_SECONDS, size / _BYTES_A_SECOND)
        self._saved_at = time.monotonic()

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at > self.seconds_between

    def save(self, steps_done: int, is_last: bool) -> None:
        weights = zip(self._parameters, self._original, strict=True)
        changes = [(now.detach().cpu() - original).to(self._dtype) for now, original in weights]
        state: dict[str, Any] = {"step": steps_done, "changes": changes}
        if not is_last:
            optimizer = self._optimizer.state_dict()
            optimizer["state"] = {number: self._compact(own) for number, own in optimizer["state"].items()}
            state |= {"optimizer": optimizer, "scaler": self._scaler.state_dict()}
        with replacing(self._file) as scratch:
            torch.save(state, scratch)
        self._saved_at = time.monotonic()

    def restore(self) -> int:
        """Gives the steps that are done. A file that was cut short is no zip archive, and then none are."""
        if not zipfile.is_zipfile(self._file):
            return 0
        state = torch.load(self._file)
        with torch.no_grad():
            for parameter, original, change in zip(self._parameters, self._original, state["changes"], strict=True):
                parameter.copy_(original + change)
        if "optimizer" in state:
            self._optimizer.load_state_dict(state["optimizer"])
        # A job may be resumed on a device that needs no scaler, or the other way round.
        if state.get("scaler"):
            self._scaler.load_state_dict(state["scaler"])
        return state["step"]

    def _compact(self, averages: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        """The count of steps must stay exact."""
        return {name: one.to("cpu", self._dtype) if one.ndim else one.cpu() for name, one in averages.items()}
