"""kill -9 of the worker and of the app, at seeded random moments of each kind of job."""

import base64
import json
import random
import shutil
import threading
import time
from types import SimpleNamespace

import pytest

from multimon_core.api import Multimon
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.pairs.corpora import set_corpus
from multimon_core.pairs.scoring import calibration
from multimon_core.settings import resolve
from multimon_core.store import jobs
from multimon_core.store.sessions import open_session
from support import forked
from support.captioned import captions, question_of, write_lines
from support.captions import CAPTIONS
from support.chat_server import scripted_answer, send
from support.made_up import fill
from support.pictures import OWN_MODEL, as_bytes, save_all, scene
from support.processes import enqueue, wait_for
from support.seeded import seeded_clip

# They tell the order in which rows were written, or how long that took.
NO_RESULT = ("id", "category_id", "finding_id", "topic_id", "set_id", "evidence", "seconds")


def answer(request):
    time.sleep(0.02)
    if "prompt" in request:
        image = as_bytes(scene(f"{request['prompt']} {request['seed']}"))
        body = {"data": [{"b64_json": base64.b64encode(image).decode()}]}
        return lambda handler: send(handler, 200, json.dumps(body).encode())
    if isinstance(request["messages"][-1]["content"], list):
        return "Yes" if "bus" in question_of(request) else "No"
    return scripted_answer(request)


def photos(given, name, seeds):
    return str(save_all(given.folder / name, {f"{seed}.png": scene(seed) for seed in seeds}))


def run(given):
    return {"corpus": [given.corpus], "steer": "traffic", "count": 30, "top": 8}, given.server.settings


def generate(given):
    shutil.copy(given.fixture("scraped_db"), given.db)
    with Multimon(db=given.db) as opened:
        set_corpus(opened.session, "sample", SAMPLE_CAPTIONS.read_text().splitlines())
    return {"count": 60}, {"llm": "none"}


def categorize(given):
    shutil.copy(given.fixture("scraped_db"), given.db)
    return {}, given.server.settings


def score(given):
    rows = [
        {"text_a": a, "text_b": b, "label": "keep", "category": a[:3]} for a in CAPTIONS[:9] for b in CAPTIONS[9:18]
    ]
    return {"table": write_lines(given.folder / "pairs.jsonl", rows)}, {}


def images_index(given):
    return {"pool": [photos(given, "pool", range(60))]}, {"encoder": given.tiny}


def images_round(given):
    shutil.copy(given.fixture("indexed_db"), given.db)
    (given.folder / "mine.py").write_text(
        f"import time\n{OWN_MODEL}".replace("    corner,", "    time.sleep(0.02); corner,")
    )
    return {"topic": "circle"}, {"model": f"python:{given.folder / 'mine.py'}:look"}


def captions_audit(given):
    folder = given.fixture("captioned")
    table = write_lines(given.folder / "captions.jsonl", captions(folder, [("bus", "handbag", 0.9)]))
    settings = {"encoder": str(seeded_clip(given.folder / "clip")[-1]), "detector": "none", "vlm": "none"}
    return {"table": table, "objects": folder / "objects.jsonl"}, settings


def pope_ask(given):
    rows = [
        {"image": f"{number}.png", "text": f"Is there a {name} in the image?", "label": "yes" if number % 3 else "no"}
        for number in range(20)
        for name in ("bus", "dog")
    ]
    arguments = {"questions": write_lines(given.folder / "q.jsonl", rows), "images": given.fixture("captioned")}
    return arguments, {"model": "openai:eye", "model_url": given.server.url}


def imageset(given):
    sets = {"reference": photos(given, "real", range(100, 135)), "train": photos(given, "train", range(30, 60))}
    return {"generated": [photos(given, "made", range(35))], **sets}, {"encoder": given.tiny}


def pictures_draw(given):
    with Multimon(db=given.db) as opened:
        opened.label("keep", fill(opened.session, 6))
    return {}, {"generator": "openai:pen", "generator_url": given.server.url}


KINDS = [
    run,
    generate,
    categorize,
    score,
    images_index,
    images_round,
    captions_audit,
    pope_ask,
    imageset,
    pictures_draw,
]


def comparable(value, exact=False):
    """Batches of other sizes round otherwise."""
    if isinstance(value, dict):
        return {name: comparable(item, exact) for name, item in value.items() if name not in NO_RESULT}
    if isinstance(value, list):
        return [comparable(item, exact) for item in value]
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) and not exact else value


def results(opened):
    listings = opened.pairs, opened.images, opened.caption_errors, opened.probes, opened.set_cases
    return {
        "cases": [listing("show:all") for listing in listings],
        "findings": [opened.categories(), opened.topics(), *map(opened.findings, ("captions", "probes", "sets"))],
        "pool": opened.session.get("pool"),
    }


class Trial:
    """One job, on a fresh copy of its database and with empty caches."""

    def __init__(self, given):
        self._db, self._cache = given.folder / "trial" / "work.db", given.folder / "trial" / "cache"
        shutil.rmtree(self._db.parent, ignore_errors=True)
        self._db.parent.mkdir()
        shutil.copy(given.db, self._db)
        self.opened = Multimon("default", self._db)
        self._job_id = enqueue(self.opened.session, given.kind, given.arguments, given.settings)

    @property
    def job(self):
        return jobs.get_job(self.opened.store, self._job_id)

    def start_worker(self):
        worker = forked.start("serve", self._db, self._cache, calibration.PARAPHRASES)
        while self.job.state == jobs.State.QUEUED:
            time.sleep(0.002)
        return worker

    def finish(self):
        """Gives the results, and the job's seconds."""
        worker, started = self.start_worker(), time.time()
        wait_for(lambda: self.job.state not in jobs.ACTIVE)
        forked.kill(worker)
        with self.opened:
            assert (self.job.state, self.job.error) == (jobs.State.DONE, None)
            assert self.opened.store.value("PRAGMA integrity_check") == "ok"
            assert not self.opened.store.rows("PRAGMA foreign_key_check")
            return results(self.opened), self.job.finished_at - started

    def kill_both(self, worker_after, app_after):
        """Gives whether the worker died in the middle of its job."""
        app = forked.Labeller(self._db)
        wait_for(lambda: app.watch() == 0)
        app.keep()
        wait_for(lambda: app.watch() == 1)
        worker, started = self.start_worker(), time.monotonic()
        killer = threading.Timer(worker_after, forked.kill, [worker])
        killer.start()
        while time.monotonic() - started < app_after:
            app.keep()
            app.watch()
        acknowledged = app.kill()
        killer.join()
        with Multimon("labelling", self._db) as labelled:
            assert len(labelled.pairs("label:keep")) >= acknowledged >= 1
        return self.job.state == jobs.State.RUNNING


def check(prepare, kills, request):
    fixture, server = request.getfixturevalue, request.getfixturevalue("chat_server")
    folder, server.answer = fixture("tmp_path"), answer
    given = SimpleNamespace(fixture=fixture, folder=folder, db=fixture("db"), corpus=fixture("corpus"), server=server)
    given.kind, given.tiny = prepare.__name__.replace("_", "-"), str(seeded_clip(folder / "clip")[2])
    arguments, flags = prepare(given)
    given.arguments, given.settings = json.loads(json.dumps(arguments, default=str)), resolve(flags)
    with Multimon("default", given.db) as opened:
        fill(open_session(opened.store, "labelling"), 800)

    expected, seconds = Trial(given).finish()
    assert expected["pool"] or any(expected["cases"])
    rng = random.Random(given.kind)
    while kills:
        trial = Trial(given)
        kills -= trial.kill_both(rng.uniform(0, seconds), rng.uniform(0, seconds))
        assert comparable(trial.finish()[0], exact=True) == comparable(expected)


@pytest.mark.long
@pytest.mark.parametrize("prepare", KINDS)
def test_ten_kills_in_each_kind_of_job(prepare, request):
    check(prepare, 10, request)


@pytest.mark.parametrize("prepare", [categorize, pope_ask])
def test_a_few_kills(prepare, request):
    check(prepare, 2, request)
