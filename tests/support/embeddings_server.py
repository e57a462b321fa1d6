"""A loopback server for embeddings, with vLLM's requests and refusals. It serves real CLIP, or a cheap stand-in."""

import base64
import hashlib
import io
import json
import threading

import numpy as np
from PIL import Image

from support.chat_server import send, serving


class Hashes:
    """A vector for each text and each image's pixels. Texts are read up to `context` words."""

    def __init__(self, seed=0, context=1000):
        self.seed, self.context = seed, context

    def texts(self, texts):
        return np.array([self._vector(" ".join(text.split()[: self.context]).encode()) for text in texts])

    def image(self, image):
        return self._vector(image.tobytes())

    def _vector(self, data):
        return np.random.default_rng([self.seed, *hashlib.sha256(data).digest()]).normal(size=64)


class Clip:
    """OpenAI's ViT-B/32, run by open_clip alone."""

    def __init__(self):
        import open_clip

        model, _, self._prepare = open_clip.create_model_and_transforms("ViT-B-32-quickgelu", "openai")
        self._model, self._tokenize = model.eval().requires_grad_(False), open_clip.get_tokenizer("ViT-B-32")
        self._lock, self._known = threading.Lock(), {}

    def texts(self, texts):
        with self._lock:
            if new := [text for text in texts if text not in self._known]:
                self._known |= zip(new, self._model.encode_text(self._tokenize(new)).numpy(), strict=True)
            return np.array([self._known[text] for text in texts])

    def image(self, image):
        with self._lock:
            if (pixels := hashlib.sha256(image.tobytes()).digest()) not in self._known:
                self._known[pixels] = self._model.encode_image(self._prepare(image)[None])[0].numpy()
            return self._known[pixels]


class EmbeddingsServer:
    """`refuse` may give a request's status and message. `spoil` may change the list of a reply's entries."""

    def __init__(self, model=None, key=None):
        self.model, self.key = model or Hashes(), key
        self.refuse, self.spoil = lambda request: None, lambda entries: entries
        self.noise, self._random = 0.0, np.random.default_rng(0)
        self.requests, self.keys = [], set()
        self._serving = serving(self._respond)

    def __enter__(self):
        self.url = self._serving.__enter__() + "/v1"
        self.name = f"openai:clip@{self.url}"
        self.flags = ("--encoder", "openai:clip", "--encoder-url", self.url)
        return self

    def __exit__(self, *error):
        self._serving.__exit__(*error)

    @property
    def texts(self):
        return [text for request in self.requests for text in request.get("input", [])]

    def _respond(self, handler):
        request = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        self.requests.append(request)
        self.keys.add(key := handler.headers["Authorization"].removeprefix("Bearer "))
        refusal = self.refuse(request)
        if handler.path != "/v1/embeddings" or ("input" in request) == ("messages" in request):
            refusal = 404, "not a request for embeddings"
        if self.key and key != self.key:
            refusal = 401, f"{key} is not the key"
        if refusal:
            return send(handler, refusal[0], json.dumps({"error": {"message": refusal[1]}}).encode())
        vectors = self._vectors(request)
        vectors = (vectors * (1 + self.noise * self._random.normal(size=vectors.shape))).astype("<f4")
        is_base64 = request.get("encoding_format") == "base64"
        entries = [
            {"index": index, "embedding": base64.b64encode(vector).decode() if is_base64 else vector.tolist()}
            for index, vector in enumerate(vectors)
        ]
        return send(handler, 200, json.dumps({"object": "list", "data": self.spoil(entries[::-1])}).encode())

    def _vectors(self, request):
        if "input" in request:
            return self.model.texts(request["input"])
        (part,) = next(turn["content"] for turn in request["messages"] if turn["role"] == "user")
        if part["type"] == "text":
            return self.model.texts([part["text"]])
        file = base64.b64decode(part["image_url"]["url"].partition(";base64,")[2])
        return self.model.image(Image.open(io.BytesIO(file)).convert("RGB"))[None]
