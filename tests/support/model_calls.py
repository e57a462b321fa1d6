"""What models give that no command prints: image vectors, fluency scores and raw replies."""

import numpy as np

from multimon_core.media.pictures import Picture
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import SILENT
from multimon_core.settings import Settings
from multimon_core.text.chat import Request


def image_vectors(name, device, paths):
    encoder = Models(Settings(device=device), ModelCache()).image_encoder("encoder", name)
    batches = encoder.predict([Picture(str(path)) for path in paths], SILENT)
    return np.stack([vector for batch in batches for vector in batch])


def surprise(name, device, texts):
    return Models(Settings(fluency=name, device=device), ModelCache()).fluency().surprise(texts)


def replies(name, device, chats, temperatures):
    """For each temperature in turn, one model's replies to the chats as one batch."""
    model = Models(Settings(llm=f"local:{name}", device=device), ModelCache()).language_model()
    for temperature in temperatures:
        written = dict(model.complete([Request(chat, 20, temperature) for chat in chats], SILENT))
        yield [written[position].text for position in range(len(chats))]
