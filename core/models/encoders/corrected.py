"""An encoder whose queries a repair corrects. Its base does all the computing, and its image tower is the base's."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from multimon_core.compute.device_pool import DevicePool
from multimon_core.compute.vectors import Vectors
from multimon_core.config.model_names import ModelName
from multimon_core.config.precision import Precision
from multimon_core.errors import ModelError, MultimonError, first_line
from multimon_core.models.correction_folder import Base, base_of, has_correction, read_correction
from multimon_core.models.encoders.base import ImageEncoder, TextEncoder
from multimon_core.models.encoders.families import EncoderFamily, WeightsLocation, family_of
from multimon_core.models.encoders.tokenizing import Tokens
from multimon_core.models.loading import loading
from multimon_core.models.query_correction import SETTINGS, Correction
from multimon_core.progress import SILENT, Progress
from multimon_core.text.strings import digest

Encoder = TypeVar("Encoder", TextEncoder, ImageEncoder)


class CorrectedEncoder(TextEncoder):
    correction: Correction

    def __init__(self, name: ModelName, base: TextEncoder) -> None:
        self.correction, contents = read_correction(Path(name.model))
        self._base_name = _base(name).name
        self._base = _unchanged(name, base)
        super().__init__(name.text, f"corrected-{digest(contents, base.revision)}", base.device, cpu_batch=1)
        self.dimension, self.design, self.vector, self.remark = base.dimension, base.design, base.vector, base.remark

    @property
    def base(self) -> TextEncoder:
        return self._base

    @property
    def device_pool(self) -> DevicePool:
        return self._base.device_pool

    @device_pool.setter
    def device_pool(self, pool: DevicePool) -> None:
        self._base.device_pool = pool

    def set_precision(self, precision: Precision) -> None:
        super().set_precision(precision)
        self._base.set_precision(precision)
        # Other devices and machines need only the base.
        self._base.recipe = (_replica, self._base_name, precision)

    def load(self) -> None:
        self._base.load()

    def predict(self, items: Sequence[str], progress: Progress = SILENT) -> Iterator[Sequence[Vectors]]:
        if items:
            yield list(self.correction.apply(items, lambda texts: np.vstack([*self._base.predict(texts, progress)])))

    def predict_batch(self, items: Sequence[str]) -> Sequence[Vectors]:
        return list(self.correction.apply(items, self._base.predict_batch))

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return self._base.tokenize(texts)

    def _load(self) -> Any:
        raise AssertionError("only the base has weights")

    def _prepare(self, items: Sequence[str]) -> Any:
        raise AssertionError("only the base takes batches")


def _open_base(name: ModelName, device: torch.device) -> TextEncoder:
    return family_of(name, uncorrected=True).text_encoder(name, device)


def _open_base_images(name: ModelName, device: torch.device) -> ImageEncoder:
    return family_of(name, uncorrected=True).image_encoder(name, device)


def _replica(name: ModelName, precision: Precision, device: torch.device) -> TextEncoder:
    with loading("encoder", name.text):
        encoder = _open_base(name, device)
    encoder.set_precision(precision)
    return encoder


def _base(name: ModelName) -> Base:
    base = base_of(name)
    assert base, "the family recognized it"
    return base


def over_base(name: ModelName, base: Any) -> Any:
    """A correction's text or image encoder, given that of its base."""
    return CorrectedEncoder(name, base) if isinstance(base, TextEncoder) else _unchanged(name, base)


def _over_local_base(
    open_encoder: Callable[[ModelName, torch.device], Encoder], name: ModelName, device: torch.device
) -> Encoder:
    base = _base(name).name
    with opening_base(name), loading("encoder", base.text):
        encoder = open_encoder(base, device)
    return over_base(name, encoder)


@contextmanager
def opening_base(name: ModelName) -> Iterator[None]:
    try:
        yield
    except MultimonError as error:
        raise ModelError(
            f"{name} corrects {_base(name).name}, which cannot be opened. {first_line(error).rstrip('.')}.\n"
            f"If it has moved, give its new place as `base` in {Path(name.model, SETTINGS)}."
        ) from error


def _unchanged(name: ModelName, encoder: Encoder) -> Encoder:
    """On other weights, the correction's vectors would look as good and mean nothing."""
    base = _base(name)
    if not encoder.is_revision(base.revision, base.fingerprint):
        raise ModelError(
            f"{name} corrects {base.name}, whose weights have changed since the correction was fitted.\n"
            f"Restore them (revision {base.revision}), or repair the new ones with `multimon repair`."
        )
    return encoder


def _weights(name: ModelName) -> WeightsLocation:
    base = _base(name).name
    return family_of(base, ask_hub=False, uncorrected=True).weights(base)


def _assumption(name: ModelName) -> str:
    base = _base(name).name
    return family_of(base, ask_hub=False, uncorrected=True).assumption(base)


FAMILY = EncoderFamily(
    lambda saved: not saved.uncorrected and has_correction(saved.name),
    partial(_over_local_base, _open_base),
    partial(_over_local_base, _open_base_images),
    is_zero_shot=True,
    weights=_weights,
    assumption=_assumption,
)
