"""How often `check --baseline` finds a sure loss in search between two checkpoints that are equally good.

Each is CLIP with noise of one size in its text tower. Give an exported search test, and its table's CLIP vectors.
"""

import itertools
import json
import sys
from pathlib import Path

import numpy as np
import open_clip
import torch

from multimon_core.harm.checks.baseline import in_search, mark_sure_losses
from multimon_core.harm.search.scores import score_search
from multimon_core.harm.search.set_file import from_document

CHECKPOINTS, NOISES = 8, (0.02, 0.05)


@torch.no_grad()
def noised_vectors(model, tokens, noise, seed):
    """The noise is a share of each matrix's own spread. The tower is causal, so the padding can be cut."""
    torch.manual_seed(seed)
    weights = model.transformer.state_dict()
    noised = {name: one + noise * one.std() * torch.randn_like(one) for name, one in weights.items() if one.ndim == 2}
    vectors = torch.empty(len(tokens), model.text_projection.shape[1])
    ends = tokens.argmax(dim=1)
    for rows in ends.argsort().split(128):
        length = int(ends[rows].max()) + 1
        states = model.token_embedding(tokens[rows, :length]) + model.positional_embedding[:length]
        mask = {"attn_mask": model.attn_mask[:length, :length]}
        states = torch.func.functional_call(model.transformer, noised, (states,), mask)
        vectors[rows] = model.ln_final(states[range(len(rows)), ends[rows]]) @ model.text_projection
    return torch.nn.functional.normalize(vectors).numpy()


def main(search_test, image_vectors):
    tests = from_document(json.loads(Path(search_test).read_bytes())).tests
    photos = np.load(image_vectors)[[photo.row for photo in tests.photos]].astype(np.float32)
    photos /= np.linalg.norm(photos, axis=1, keepdims=True)
    model = open_clip.create_model("ViT-B-32-quickgelu", "openai").eval()
    tokens = open_clip.get_tokenizer("ViT-B-32")(tests.texts)
    for noise in NOISES:
        every = (noised_vectors(model, tokens, noise, seed) for seed in range(CHECKPOINTS))
        scores = [score_search(tests, lambda _, own=vectors: own, photos) for vectors in every]
        checks = [list(in_search(tests.categories, *both)) for both in itertools.permutations(scores, 2)]
        for comparisons in checks:
            mark_sure_losses(comparisons)
        plain = sum(any(one["low"] > 0 for one in comparisons) for comparisons in checks)
        failed = sum(any(one["sure_loss"] for one in comparisons) for comparisons in checks)
        print(
            f"Noise {noise:.0%}, {len(checks[0])} comparisons: {failed} of {len(checks)} checks fail. "
            f"By any 95% interval above 0, {plain} would."
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
