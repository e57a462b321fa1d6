import itertools
import shutil

import numpy as np
import pytest
import torch
import transformers

from multimon_core.data import SAMPLE_CAPTIONS
from support import model_calls
from support.captions import CAPTIONS, COLLIDING, PARAPHRASES
from support.seeded import seeded_clip
from support.teaching import teach

AWKWARD = ["Café 犬 🚗", "x", "a long road " * 60]


def write_pairs(path, pairs):
    path.write_text("\n".join(["text_a\ttext_b", *map("\t".join, pairs)]), encoding="utf-8")
    return path


def test_doctor_names_the_card(on, seeded):
    models = [
        word for role in ("encoder", "verifier", "reference", "fluency") for word in (f"--{role}", seeded("minilm"))
    ]
    checks = {check["name"]: check for check in on("cuda", "doctor", *models, "--llm", "none")["checks"]}
    assert checks["device"]["status"] == "ok"
    assert torch.cuda.get_device_name() in checks["device"]["detail"]


@pytest.mark.parametrize("key", ["siglip", "clip", "minilm", "tiny transformers clip"])
def test_text_vectors_agree_with_the_cpu(on, seeded, gap, tmp_path, key):
    """The GPU gets several batches, so that its two threads overlap."""
    encoder = seeded_clip(tmp_path / "clip")[2] if key.startswith("tiny") else seeded(key)
    compared = [*CAPTIONS, *AWKWARD]
    others = [f"{CAPTIONS[number % len(CAPTIONS)]} Take {number}." for number in range(3000)]
    vectors = {}
    for device, texts in (("cuda", compared + others), ("cpu", compared)):
        (tmp_path / "texts.txt").write_text("\n".join(texts), encoding="utf-8")
        on(device, "embed", tmp_path / "texts.txt", "--encoder", encoder, "--out", tmp_path / f"{device}.npy")
        vectors[device] = np.load(tmp_path / f"{device}.npy")[: len(compared)]
    gpu, cpu = vectors.values()
    assert gap("cosines", gpu @ gpu.T, cpu @ cpu.T) < 1e-3
    distances = np.linalg.norm(gpu[:, None] - cpu, axis=2)
    assert distances.argmin(1).tolist() == list(range(len(compared)))
    assert distances.diagonal().max() < 0.01


def test_the_verifier_agrees_with_the_cpu(on, seeded, gap, tmp_path):
    """The GPU gets several batches, so that its two threads overlap."""
    compared = [*COLLIDING, *PARAPHRASES, (AWKWARD[0], AWKWARD[1]), (AWKWARD[2] + "here", AWKWARD[2] + "not")]
    others = [(f"{first} Again.", second) for first, second in itertools.permutations(CAPTIONS[:35], 2)]
    models = "--encoder", seeded("minilm"), "--reference", seeded("minilm"), "--verifier", seeded("verifier")
    scores = {}
    for device, pairs in (("cuda", compared + others), ("cpu", compared)):
        scored = on(device, "score", write_pairs(tmp_path / "pairs.tsv", pairs), *models)["pairs"]
        by_texts = {frozenset((pair["text_a"], pair["text_b"])): pair["different"] for pair in scored}
        scores[device] = [by_texts[frozenset(pair)] for pair in compared]
    # A seeded verifier's scores lie close together, so the gap is held to their spread.
    assert gap("different", scores["cuda"], scores["cpu"]) < np.ptp(scores["cpu"]) / 10


def test_fluency_agrees_with_the_cpu(gap, seeded):
    texts = [*CAPTIONS[:12], *AWKWARD]
    gpu = model_calls.surprise(seeded("smollm"), "cuda", texts)
    model = transformers.AutoModelForCausalLM.from_pretrained(seeded("smollm"), dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(seeded("smollm"))
    cpu = []
    for text in texts:
        line = f"\n{text[0].upper()}{text[1:].rstrip('. ')}."
        ids = tokenizer(line, truncation=True, max_length=128, return_tensors="pt")["input_ids"]
        with torch.no_grad():
            cpu.append(model(ids, labels=ids).loss.item() * (ids.shape[1] - 1))
    assert gap("nats", gpu, cpu) < 0.1


def test_the_language_model_gives_each_prompt_of_a_batch_its_own_reply(seeded, tmp_path):
    replies = {"Sky?": "Blue.", "What does a dog do at night?": "It barks at the moon.", "Count to three.": "1, 2, 3"}
    folder = shutil.copytree(seeded("smollm"), tmp_path / "taught")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    chats = [[{"role": "user", "content": question}] for question in replies]
    lessons = []
    for chat, reply in zip(chats, replies.values(), strict=True):
        prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        whole = tokenizer(prompt + reply + tokenizer.eos_token, return_tensors="pt")
        lessons.append((whole, len(tokenizer(prompt)["input_ids"])))
    teach(transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32), lessons, folder)

    # The second batch is sampled, and starts from the common prefix that the first one read.
    greedy, sampled = model_calls.replies(folder, "cuda", chats, temperatures=(0, 0.2))
    assert greedy == sampled == list(replies.values())


def test_a_whole_run_stores_the_scores_that_the_cpu_gives(on, seeded, gap, tmp_path):
    """A seeded verifier gives about a third to everything, so the bar for a failure is lowered."""
    scoring = "--encoder", seeded("clip"), "--verifier", seeded("verifier"), "--reference", seeded("minilm")
    scoring += "--min-different", 0.1, "--min-similarity", 0.8
    writing = "--llm", f"local:{seeded('smollm')}", "--fluency", seeded("smollm"), "--count", 40, "--max-seconds", 20
    result = on("cuda", "run", SAMPLE_CAPTIONS, "--threshold", 0.8, "--top", 12, *scoring, *writing)
    pairs = result["pairs"]
    assert {"scraped", "edits"} <= {pair["source"] for pair in pairs} and result["categories"]

    table = write_pairs(tmp_path / "pairs.tsv", [(pair["text_a"], pair["text_b"]) for pair in pairs])
    again = on("cpu", "score", table, *scoring)["pairs"]
    for score in ("similarity", "different"):
        assert gap(score, [pair[score] for pair in pairs], [pair[score] for pair in again]) < 1e-3
