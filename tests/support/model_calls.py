"""What models give that no command prints: image vectors, fluency scores and raw replies."""

import numpy as np

from multimon_core.chat import Request
from multimon_core.models.shelf import Shelf
from multimon_core.pictures import Picture
from multimon_core.progress import SILENT
from multimon_core.settings import Settings


def image_vectors(name, device, paths):
    encoder = Shelf().image_encoder("encoder", name, Settings(device=device))
    batches = encoder.look([Picture(str(path)) for path in paths], SILENT)
    return np.stack([vector for batch in batches for vector in batch])


def surprise(name, device, texts):
    return Shelf().fluency(Settings(fluency=name, device=device)).surprise(texts)


def replies(name, device, chats, temperatures):
    """For each temperature in turn, one model's replies to the chats as one batch."""
    model = Shelf().language_model(Settings(llm=f"local:{name}", device=device))
    for temperature in temperatures:
        written = dict(model.complete([Request(chat, 20, temperature) for chat in chats], SILENT))
        yield [written[position].text for position in range(len(chats))]
