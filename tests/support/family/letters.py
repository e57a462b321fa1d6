"""A made-up family of encoders, in a format of its own. It reads a text's letters, and an image's mean colour."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from multimon_core.media.pictures import open_all
from multimon_core.models.encoders.base import ImageEncoder, unit_vectors
from multimon_core.models.encoders.families import EncoderFamily
from multimon_core.models.encoders.tokenizing import Tokens
from multimon_core.models.encoders.trainable import RepairableEncoder, TrainableTower
from multimon_core.models.loading import revision_of

_FILE, _WIDTH, _TOKEN_LIMIT = "letters.pt", 8, 40


class Letters(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.EmbeddingBag(256, _WIDTH, padding_idx=0)
        self.layers = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, _WIDTH))
        self.colours = nn.Linear(3, _WIDTH)
        self.logit_scale = nn.Parameter(torch.tensor(2.0))

    @classmethod
    def of(cls, encoder):
        model = cls()
        model.load_state_dict(torch.load(Path(encoder.name, _FILE)))
        return model.to(encoder.device).requires_grad_(False)

    def save(self, folder):
        torch.save(self.state_dict(), folder / _FILE)

    def forward(self, ids):
        return self.layers(self.embedding(ids))


class LettersEncoder(RepairableEncoder):
    dimension, design = _WIDTH, "letters"

    def __init__(self, name, device):
        super().__init__(name.model, revision_of(name.model), device, cpu_batch=64)

    def _tokenize(self, texts):
        return [Tokens(tuple(data[:_TOKEN_LIMIT]), len(data) > _TOKEN_LIMIT) for data in map(str.encode, texts)]

    def _load(self):
        return Letters.of(self)

    def _prepare(self, texts):
        rows = [torch.tensor(tokens.ids) for tokens in self.tokenize(texts)]
        return nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self.device)

    def trainable(self):
        return TrainableLetters(self, Letters.of(self))


class LettersImageEncoder(ImageEncoder):
    dimension = _WIDTH

    def __init__(self, name, device):
        super().__init__(name.model, revision_of(name.model), device)

    def _load(self):
        return Letters.of(self).colours

    def _prepare(self, pictures):
        return torch.tensor(np.array([np.mean(image, axis=(0, 1)) / 255 for image in open_all(pictures)])).float()

    def _forward(self, colours):
        return unit_vectors(self._model(colours.to(self.device)), self.name)


class TrainableLetters(TrainableTower):
    def __init__(self, encoder, model):
        super().__init__(encoder, model, model.save, model.layers)
        self._encoder, self._model = encoder, model

    def _tokens(self):
        return 1

    def _head_parameters(self):
        return []

    def _lower(self, texts):
        return list(nn.Sequential(*self._frozen)(self._model.embedding(self._encoder._prepare(texts))))

    def _upper(self, texts, states):
        return nn.Sequential(*self._trained)(torch.stack(states))


FAMILY = EncoderFamily(lambda saved: bool(saved.file(_FILE)), LettersEncoder, LettersImageEncoder, is_zero_shot=True)
