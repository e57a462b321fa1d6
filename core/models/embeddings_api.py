"""OpenAI's protocol for embeddings, and vLLM's extension of it for images. Every reply is checked."""

import base64
import io
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import openai
from PIL import ExifTags, Image

from multimon_core.compute.vectors import Vectors
from multimon_core.errors import InputError, first_line
from multimon_core.media.pictures import Picture, decode, encoded
from multimon_core.models.server import OPENAI_URL, Server, complaint
from multimon_core.progress import Progress

# The most that text-embeddings-inference takes by default.
_TEXTS_A_REQUEST = 32
_LARGEST_FILE_SENT, _LONGEST_SIDE_SENT = 4_000_000, 1536
# However many requests are in flight, only a few hold decoded images at a time.
_DECODING = threading.Semaphore(4)
_TOO_MUCH = re.compile(
    r"context[_ ](?:length|window|size)|too (?:large|long|many)|longer than|less than \d+ tokens|batch[_ ]size"
    r"|max(?:imum)?[_ ](?:\w+[_ ]){0,2}(?:len|tokens|inputs)|at most",
    re.IGNORECASE,
)
_BAD_REQUEST = (400, 415, 422)
# In a script without spaces, each character counts as a word.
_WORD = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u9fff]{1,20}|\w")
_QWEN_INSTRUCTION = "Represent the user's input."


class TakesNoImages(InputError):
    """The server embeds only texts."""


class EmbeddingsApi:
    """Gives unit vectors of one width, in the order of the items."""

    def __init__(self, model: str, server: Server) -> None:
        self._model, self._server = model, server
        self._width: int | None = None
        self._batch = _TEXTS_A_REQUEST
        # The options of a request for texts. One that the server turns down is left out from then on.
        self._options = {"encoding_format": "base64"}
        if "siglip" in model.lower():
            # It reads its vector at the last position of its context, and vLLM pads only when it is asked to.
            self._options["padding"] = "max_length"
        # vLLM applies a chat template only to messages, and this model's texts need it as its images do.
        self._is_instructed = "qwen3-vl-embedding" in model.lower()

    def texts(self, texts: Sequence[str], progress: Progress, alone: bool = False) -> Vectors:
        """`alone` gives each text a request of its own."""
        size = 1 if alone or self._is_instructed else self._batch
        batches = [texts[start : start + size] for start in range(0, len(texts), size)]
        return _in_order(dict(self._server.each(self._fitting, batches, progress)))

    def images(self, pictures: Sequence[Picture | bytes], progress: Progress) -> Vectors:
        """The protocol has one image in each request."""
        if self._server.url == OPENAI_URL:
            raise TakesNoImages("OpenAI embeds no images")
        return _in_order(dict(self._server.each(self._image, pictures, progress)))

    def _fitting(self, client: openai.OpenAI, texts: Sequence[str]) -> Vectors:
        """A batch that is too much for the server is halved, and a text that is too long loses its end."""
        try:
            return self._texts(client, texts)
        except openai.APIStatusError as error:
            if not _is_too_much(error):
                raise
            if len(texts) == 1:
                if (vector := self._longest_opening(client, texts[0])) is None:
                    raise
                return vector
            if "batch" in complaint(error).lower():
                self._batch = min(self._batch, len(texts) // 2)
        half = len(texts) // 2
        return np.vstack([self._fitting(client, texts[:half]), self._fitting(client, texts[half:])])

    def _longest_opening(self, client: openai.OpenAI, text: str) -> Vectors | None:
        """The vector of as many of its words as the server takes. None if it takes none."""
        ends, vector = word_ends(text), None
        fitting, too_many = 0, len(ends) + 1
        while too_many - fitting > 1:
            words = (fitting + too_many) // 2
            try:
                vector, fitting = self._texts(client, [text[: ends[words - 1]]]), words
            except openai.APIStatusError as error:
                if not _is_too_much(error):
                    raise
                too_many = words
        return vector

    def _texts(self, client: openai.OpenAI, texts: Sequence[str]) -> Vectors:
        options, is_instructed = self._options, self._is_instructed
        given = self._chat({"type": "text", "text": texts[0]}) if is_instructed else {"input": list(texts)}
        try:
            return self._request(client, given | options, len(texts))
        except openai.APIStatusError as error:
            if error.status_code not in _BAD_REQUEST or _is_too_much(error):
                raise
            said = complaint(error)
            if is_instructed:
                self._is_instructed = False
            elif refused := [name for name, value in options.items() if name in said or value in said]:
                self._options = {name: value for name, value in options.items() if name not in refused}
            else:
                raise
        return self._texts(client, texts)

    def _image(self, client: openai.OpenAI, picture: Picture | bytes) -> Vectors:
        with _DECODING:
            address = _data_address(picture if isinstance(picture, bytes) else _file_to_send(picture))
        encoding = {"encoding_format": self._options.get("encoding_format", "float")}
        try:
            return self._request(client, self._chat({"type": "image_url", "image_url": {"url": address}}) | encoding, 1)
        except openai.APIStatusError as error:
            if error.status_code not in _BAD_REQUEST:
                raise
            said = first_line(Exception(self._server.redact(complaint(error))))
            if isinstance(picture, bytes):
                raise TakesNoImages(said) from None
            raise ValueError(f"it refused the image {picture.name} ({said})") from None

    def _chat(self, part: dict[str, Any]) -> dict[str, Any]:
        user = {"role": "user", "content": [part]}
        if not self._is_instructed:
            return {"messages": [user]}
        system, assistant = (
            {"role": role, "content": [{"type": "text", "text": text}]}
            for role, text in (("system", _QWEN_INSTRUCTION), ("assistant", ""))
        )
        return {"messages": [system, user, assistant], "continue_final_message": True, "add_special_tokens": True}

    def _request(self, client: openai.OpenAI, fields: dict[str, Any], count: int) -> Vectors:
        # The library knows no request without `input`, and would ask for base64 on its own.
        left_out: Any = openai.omit
        call = client.embeddings.with_streaming_response.create(
            model=self._model, input=left_out, encoding_format="float", extra_body=fields
        )
        return self._checked(self._server.read(call, _numbered_vectors, "list of embeddings"), count)

    def _checked(self, numbered: list[tuple[int, np.ndarray]], count: int) -> Vectors:
        if len(numbered) != count:
            raise ValueError(f"it gave {len(numbered)} vectors for {count} inputs")
        by_index = dict(numbered)
        if by_index.keys() != set(range(count)):
            raise ValueError(f"its vectors are not numbered from 0 to {count - 1}, so their order is unknown")
        if any(vector.ndim != 1 or not vector.size for vector in by_index.values()):
            raise ValueError("it did not give one vector for each input, as a model that pools its tokens does")
        self._width = self._width or len(by_index[0])
        if others := {len(vector) for vector in by_index.values()} - {self._width}:
            raise ValueError(f"it gave vectors of {self._width} numbers, and then one of {min(others)}")
        vectors = np.stack([by_index[index] for index in range(count)])
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not (np.isfinite(lengths).all() and lengths.all()):
            raise ValueError("it gave a vector that is zero or not finite, as a model that overflows in float16 does")
        return (vectors / lengths).astype(np.float32)


def word_ends(text: str) -> list[int]:
    return [word.end() for word in _WORD.finditer(text)]


def _is_too_much(error: openai.APIStatusError) -> bool:
    """llama.cpp and Ollama say so with status 500."""
    status = error.status_code
    return status == 413 or (status in (*_BAD_REQUEST, 500) and bool(_TOO_MUCH.search(complaint(error))))


def _in_order(parts: dict[int, Vectors]) -> Vectors:
    return np.vstack([parts[position] for position in range(len(parts))])


def _numbered_vectors(body: Any) -> list[tuple[int, np.ndarray]]:
    """Some servers answer in numbers whatever is asked for, and some leave out an index of 0."""

    def numbers(embedding: Any) -> Any:
        is_base64 = isinstance(embedding, str)
        return np.frombuffer(base64.b64decode(embedding, validate=True), "<f4") if is_base64 else embedding

    return [
        (int(entry.get("index", position)), np.array(numbers(entry["embedding"]), dtype=np.float64))
        for position, entry in enumerate(body["data"])
    ]


def _file_to_send(picture: Picture) -> bytes:
    """With the pixels that a local encoder gets. Compressing them again would move the vector."""
    data = picture.read()
    with suppress(OSError, ValueError, Image.DecompressionBombError):
        image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG"))
        is_plain = image.mode == "RGB" and not image.has_transparency_data
        if is_plain and len(data) <= _LARGEST_FILE_SENT and image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
            return data
    return encoded(decode(data, picture.name), "PNG", _LONGEST_SIDE_SENT)


def _data_address(file: bytes) -> str:
    kind = "png" if file.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(file).decode()}"
