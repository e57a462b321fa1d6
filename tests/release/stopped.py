"""A database whose jobs were stopped halfway: the files that they read, and its dump, which names no machine.

The dump holds @FOLDER@ for the folder of those files, and @SERVER@ for the loopback server's address. A reply about
an image is stored under a hash that includes the address, so the dump holds @KEY[what was hashed]@ in its place.
The keys of a set of questions depend on both, and `restore` works them out again.
"""

import hashlib
import json
import re
import sqlite3
import threading
from contextlib import closing

from PIL import Image

from support.captioned import question_of, write_lines
from support.captions import CAPTIONS
from support.chat_server import scripted_answer

PAIRS_ASKED, IMAGES = 16, 6


def write_inputs(folder):
    (folder / "captions.txt").write_text("\n".join(CAPTIONS))
    (folder / "images").mkdir()
    # An image is known by its bytes, and a bitmap's do not depend on a compressor's version.
    for number in range(IMAGES):
        Image.new("RGB", (16, 12), (40 * number, 90, 200)).save(folder / "images" / f"{number}.bmp")
    questions = [
        {"image": f"{number}.bmp", "text": f"Is there a {name} in the image?", "label": label}
        for number in range(IMAGES)
        for name, label in (("bus", "yes"), ("dog", "no"))
    ]
    write_lines(folder / "questions.jsonl", questions)


def answer(request):
    if isinstance(request["messages"][-1]["content"], str):
        return scripted_answer(request)
    if "Is there" not in question_of(request):
        return "A plain colour."
    return "Yes" if "bus" in question_of(request) else "No"


class Stall:
    """A server's script that gives so many answers to requests with some words, and keeps the later ones waiting."""

    def __init__(self, words="", answers=0):
        self._words, self._answers = words, threading.Semaphore(answers)
        self.reached, self._over = threading.Event(), threading.Event()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._over.set()

    def __call__(self, request):
        if self._words in json.dumps(request) and not self._answers.acquire(blocking=False):
            self.reached.set()
            self._over.wait()
        return answer(request)


def released_key(parts):
    """How the release made a key. It is format, so it is spelt out here and never follows the code."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=12).hexdigest()


def rows(db, query, *parameters):
    with closing(sqlite3.connect(db)) as connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(query, parameters)]


def _image_reply_parts(db, url):
    """For each stored reply about an image, its key and what was hashed."""
    contents = {row["path"]: row["content"] for row in rows(db, "SELECT * FROM images")}
    for call in rows(db, "SELECT * FROM calls WHERE purpose IN ('ask_yes_no', 'caption')"):
        image, _, text = json.loads(call["messages"])[0]["content"].partition("\n")
        candidates = ([call["model"], url, text, [contents[image]], max_tokens] for max_tokens in range(1024))
        yield call["key"], next(parts for parts in candidates if released_key(parts) == call["key"])


def dump(db, folder, url):
    with closing(sqlite3.connect(db)) as connection:
        lines = list(connection.iterdump())
        for pragma in ("application_id", "user_version"):
            lines.append(f"PRAGMA {pragma} = {connection.execute(f'PRAGMA {pragma}').fetchone()[0]};")
    text = "\n".join(lines) + "\n"
    for key, parts in _image_reply_parts(db, url):
        text = text.replace(key, f"@KEY{json.dumps(parts)}@")
    return text.replace(url, "@SERVER@").replace(str(folder), "@FOLDER@")


def _renew_keys_of_questions(db, connection):
    """The keys that the release would have given the set, its groups and its cases, in this folder."""
    question_set, *groups = rows(db, "SELECT * FROM findings WHERE tool = 'probes' ORDER BY id")
    probes = rows(db, "SELECT * FROM probes ORDER BY case_id")
    unanswered = [[probe["name"], probe["question"], json.loads(probe["truth"]), None] for probe in probes]
    set_key = released_key([json.loads(question_set["evidence"]), unanswered])
    keys = {group["id"]: released_key([set_key, group["name"]]) for group in groups} | {question_set["id"]: set_key}
    for finding_id, key in keys.items():
        connection.execute("UPDATE findings SET key = ? WHERE id = ?", [key, finding_id])
    for position, probe in enumerate(probes):
        key = released_key([set_key, position])
        connection.execute("UPDATE cases SET key = ?, family = ? WHERE id = ?", [key, key, probe["case_id"]])
    connection.commit()


def restore(text, db, folder, url):
    write_inputs(folder)
    text = text.replace("@SERVER@", url).replace("@FOLDER@", str(folder))
    text = re.sub(r"@KEY(\[.*?\])@", lambda match: released_key(json.loads(match[1])), text)
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(text)
        _renew_keys_of_questions(db, connection)
