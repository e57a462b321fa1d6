"""The one set of Inception weights on which a Fréchet distance may be called FID, through torch-fidelity."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from multimon_core.config.paths import file_sha256
from multimon_core.errors import InputError, ModelError, first_line
from multimon_core.media.pictures import Picture, open_all
from multimon_core.models.batching import BatchedModel
from multimon_core.models.local_weights import finite

SHA256 = "6726825d0af5f729cebd5821db510b11b1cfad8faad88a03f1befd49fb9129b2"
# As torch-fidelity and pytorch-fid call the same file.
_FILES = ("weights-inception-2015-12-05-6726825d.pth", "pt_inception-2015-12-05-6726825d.pth")
_SIDE = 299


def find_weights(setting: str) -> str | None:
    """`auto` takes them only if they are in PyTorch's cache, and `download` puts them there."""
    if setting not in ("auto", "download"):
        return None if setting == "none" else setting
    cached = [Path(torch.hub.get_dir(), "checkpoints", name) for name in _FILES]
    if setting == "download" and not any(map(Path.is_file, cached)):
        from torch_fidelity.feature_extractor_inceptionv3 import URL_INCEPTION_V3

        cached[0].parent.mkdir(parents=True, exist_ok=True)
        try:
            torch.hub.download_url_to_file(URL_INCEPTION_V3, str(cached[0]), SHA256, progress=False)
        except (OSError, RuntimeError) as error:
            raise ModelError(
                f"Cannot download the Inception weights: {first_line(error)}.\n"
                f"Fetch {URL_INCEPTION_V3} elsewhere, and name the file with --inception."
            ) from None
    return next((str(path) for path in cached if path.is_file()), None)


class Inception(BatchedModel[Picture, np.ndarray]):
    """Its features are not scaled to length 1, as an encoder's are."""

    dimension = 2048
    preprocessing = ()

    def __init__(self, path: str, device: torch.device) -> None:
        super().__init__("inception-2015-12-05", SHA256, device, cpu_batch=8, gpu_batch=128)
        self._refuse_other_weights(path)
        self._path, self.recipe = path, (Inception, path)

    def _refuse_other_weights(self, path: str) -> None:
        """The library unpickles this file, so nothing but the standard one may reach it."""
        if not Path(path).is_file() or file_sha256(Path(path)) != SHA256:
            raise InputError(f"{path} is not the standard Inception weights, {_FILES[0]}. Use --inception download.")

    def _load(self) -> torch.nn.Module:
        from torch_fidelity.feature_extractor_inceptionv3 import FeatureExtractorInceptionV3

        return FeatureExtractorInceptionV3(self.name, ["2048"], self._path).to(self.device)

    def _prepare(self, pictures: Sequence[Picture]) -> torch.Tensor:
        resized = [np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)) for image in open_all(pictures)]
        return torch.from_numpy(np.stack(resized)).permute(0, 3, 1, 2)

    def _forward(self, inputs: torch.Tensor) -> Sequence[np.ndarray]:
        return list(finite(self._model(inputs.to(self.device))[0], self.name).cpu().numpy())
