"""Renaming, reordering or adding columns, and shuffling rows, gives the same result or a refusal, and no other."""

import random
from collections import Counter
from pathlib import Path

import pytest

from multimon_core.errors import InputError
from multimon_core.pairs.scoring.pair_files import read_pairs
from multimon_core.probes.jobs import PopeScoreArgs
from multimon_core.probes.mmmu_files import read_items, under_ids_of
from multimon_core.probes.pope_matching import read_answered
from multimon_core.readers.captions import read_captions
from multimon_core.readers.corpus import read_corpus
from support.tables import write_records

ROUNDS, SIZE = 150, 8
# Each is asked of two images, with either answer, so that its words alone cannot join the files.
THINGS = ["kite", "bench", "clock", "horse"]
ASKED = [f"Is there a {THINGS[n % 4]} in the image?" for n in range(SIZE)]
TRUTHS = ["yes" if n < 4 else "no" for n in range(SIZE)]
SAID = ["Yes", "No", "Yes", "Yes", "Yes", "No", "Yes", "No"]
CAPTIONS = [f"A {THINGS[n % 4]} stands in field number {n}." for n in range(SIZE)]
FOILS = [text.replace(" in ", " beside ") for text in CAPTIONS]
IDS, IMAGES = list(range(1, SIZE + 1)), [f"photo{n}.jpg" for n in range(SIZE)]
INSTRUCTION = ["Describe what the photo shows."] * SIZE
QUESTIONS = {"question_id": IDS, "image": IMAGES, "text": ASKED, "label": TRUTHS}
LETTERS, KEYS = list("ABBACCAB"), list("ABCABCAB")

NEW_NAMES = ["foo", "mine", "Column 7", "llava_says", "my_model", "nr", "wert"]
NAMES_OF_ADDED = [
    "row",
    "notes",
    "model",
    "extra",
    "score",
    "id",
    "index",
    "text",
    "answer",
    "output",
    "prompt",
    "label",
]
ADDED = [
    IDS,
    list(range(SIZE)),
    ["llava"] * SIZE,
    ["no", "yes"] * 4,
    [f"It was checked on day {n}." for n in range(SIZE)],
    [n / 7 for n in range(SIZE)],
]


def rows_of(columns):
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def rearranged(columns, rng):
    rows = rows_of(columns)
    if rng.random() < 0.7:
        rng.shuffle(rows)
    columns = {name: [row[name] for row in rows] for name in columns}
    spelt = {name: rng.choice([name, name, name.upper(), name.replace("_", " ").title()]) for name in columns}
    new = dict(zip(rng.sample(list(columns), rng.choice([0, 1, 1, 2])), rng.sample(NEW_NAMES, 2), strict=False))
    # A column that both loses its name and sees another take on a name for its role has been replaced, not renamed.
    free = [name for name in (NAMES_OF_ADDED[:5] if new else NAMES_OF_ADDED) if name not in columns]
    added = {name: rng.choice(ADDED) for name in rng.sample(free, rng.choice([0, 1, 2]))}
    changed = [*((new.get(name, spelt[name]), cells) for name, cells in columns.items()), *added.items()]
    rng.shuffle(changed)
    return rows_of(dict(changed))


def pope(path):
    questions = write_records(path.with_name("questions.jsonl"), rows_of(QUESTIONS))
    answered = read_answered(PopeScoreArgs(questions=questions, answers=path))
    return [(one.id, one.label, reply) for one, reply in zip(answered.questions, answered.replies, strict=True)]


def pope_alone(path):
    answered = read_answered(PopeScoreArgs(questions=path))
    return sorted((one.label, reply) for one, reply in zip(answered.questions, answered.replies, strict=True))


def exam(path):
    key = write_records(path.with_name("key.jsonl"), rows_of({"id": IDS, "answer": KEYS}))
    outputs = read_items([str(path)])
    if outputs[0].response is None:
        raise InputError("It has no response.")
    return sorted((item.id, item.response) for item in under_ids_of(outputs, "key", read_items([str(key)]), path))


def captions(path):
    return sorted(caption[:2] for caption in read_captions(path))


def corpus(path):
    return sorted(read_corpus([str(path)]).texts)


def pairs(path):
    return sorted((row.text_a, row.text_b) for row in read_pairs(path))


FILES = {
    "ids and texts": (pope, {"question_id": IDS, "text": SAID}),
    "AMBER": (pope, {"id": IDS, "response": SAID}),
    "key and reply": (pope, {"question_id": IDS, "answer": TRUTHS, "prediction": SAID}),
    "LLaVA": (
        pope,
        {"question_id": IDS, "prompt": ASKED, "text": SAID, "model_id": ["m"] * SIZE, "metadata": [{}] * SIZE},
    ),
    "VLMEvalKit": (pope, {"index": list(range(SIZE)), "question": ASKED, "answer": TRUTHS, "prediction": SAID}),
    "VLMEvalKit alone": (pope_alone, {"index": IDS, "question": ASKED, "answer": TRUTHS, "prediction": SAID}),
    "one table": (pope_alone, {"question": ASKED, "label": TRUTHS, "answer": SAID}),
    "exam": (exam, {"id": IDS, "answer": KEYS, "response": LETTERS}),
    "captions": (captions, {"image": IMAGES, "prompt": INSTRUCTION, "text": CAPTIONS}),
    "captions of VLMEvalKit": (captions, {"index": IDS, "image": IMAGES, "answer": FOILS, "prediction": CAPTIONS}),
    "corpus": (corpus, {"id": IDS, "prompt": INSTRUCTION, "caption": CAPTIONS}),
    "SugarCrepe": (pairs, {"filename": IMAGES, "caption": CAPTIONS, "negative_caption": FOILS}),
}


@pytest.mark.parametrize("file", FILES)
def test_the_same_result_or_a_refusal(file, tmp_path):
    (read, columns), rng, outcomes = FILES[file], random.Random(file), Counter()
    expected = read(write_records(tmp_path / "clean.jsonl", rows_of(columns)))
    assert len(expected) == SIZE
    for _ in range(ROUNDS):
        rows = rearranged(columns, rng)
        try:
            result = read(write_records(Path(tmp_path, f"file{rng.choice(['.jsonl', '.json', '.csv'])}"), rows))
        except InputError:
            outcomes["refused"] += 1
            continue
        assert result == expected, rows[0]
        outcomes["same"] += 1
    # A reader that refused everything would pass the rest.
    assert outcomes["same"] > ROUNDS / 20 and outcomes["refused"], outcomes
