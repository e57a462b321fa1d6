"""Multimon for notebooks and scripts. The command line calls the same methods, and prints what they return.

>>> with Multimon("driving", db="work.db", llm="none") as session:
...     session.scrape("captions.txt", steer="self-driving cars")
...     fresh = session.generate(steer="self-driving cars", count=50)
"""

import itertools
import os
from array import array
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from multimon_core.captions.queries import correct_sentence
from multimon_core.config.options import options_of
from multimon_core.harm.checks.queries import histories
from multimon_core.harm.figures import harm_result
from multimon_core.harm.queries import harm_runs, show_run
from multimon_core.harm.search import mark_queries
from multimon_core.harm.search.marking import kept_json, mark_by_name
from multimon_core.images.comparing import compare_models
from multimon_core.images.topics import list_topics
from multimon_core.images.true_labels import label_from_pool
from multimon_core.jobs import queue
from multimon_core.jobs.arguments import InspectArgs
from multimon_core.jobs.kinds import find_kind
from multimon_core.jobs.language import session_language
from multimon_core.jobs.runner import Runner
from multimon_core.pairs.categories import categories_json
from multimon_core.pairs.exports.manifest import exported_settings
from multimon_core.probes.comparing import compare_sets
from multimon_core.probes.queries import list_sets
from multimon_core.progress import SILENT, Progress
from multimon_core.settings import OPTIONS, Settings, resolve
from multimon_core.store.agreement import agreements, disagreements
from multimon_core.store.analysts import ANALYST, identify
from multimon_core.store.connection import Store
from multimon_core.store.findings import list_findings
from multimon_core.store.sessions import open_session
from multimon_core.tools import JOB_KINDS, WITH_CASES
from multimon_core.triage.actions import set_label
from multimon_core.triage.exporting import export_cases
from multimon_core.triage.views import View, view_ids

# What a command prints with --json. The job's kind, or the tool's case, has its fields and their types.
Result = dict[str, Any]
Source = str | os.PathLike[str]
_CASES_AT_ONCE = 1000


class Multimon:
    """One session. Keywords are settings, such as `encoder`, `llm` or `device`. Models stay loaded between calls.

    `analyst` is the name under which labels are given.
    """

    def __init__(
        self,
        session: str | None = None,
        db: Source | None = None,
        progress: Progress = SILENT,
        analyst: str | None = None,
        **settings: Any,
    ) -> None:
        resolve(settings)
        self._flags = settings
        self.store = Store(Path(db) if db else None, identify(analyst))
        self.session = open_session(self.store, session)
        self._runner = Runner(self.store, JOB_KINDS, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    @property
    def settings(self) -> Settings:
        settings = resolve(self._flags, self.session.settings)
        return settings.suited_to(settings.language or session_language(self.session))

    def job(self, kind: str, **arguments: Any) -> Result:
        """Do any kind of job. The keywords are its command's flags: arguments, settings for this job, and `detach`."""
        return self._job(kind, arguments, self.session.settings)

    def resume(self, job_id: int, detach: bool = False) -> Result:
        if not detach:
            return self._runner.resume(job_id, self._flags)
        queue.resume(self.store, job_id, JOB_KINDS, self._flags)
        return self._detached(job_id)

    def cases(self, tool: str, query: str = "", limit: int | None = None) -> list[Result]:
        """What a tool's tab would show for a filter, in its order."""
        return list(self.each_case(tool, query, limit))

    def each_case(self, tool: str, query: str = "", limit: int | None = None) -> Iterator[Result]:
        """As `cases`, but only a few are held at a time."""
        # The ids are read first, so that labelling the cases as they come does not change which ones come.
        ids = array("q", itertools.islice(view_ids(self.session, View(WITH_CASES[tool], query)), limit))
        for start in range(0, len(ids), _CASES_AT_ONCE):
            cases = WITH_CASES[tool].cases.get(self.session, ids[start : start + _CASES_AT_ONCE])
            yield from (case.as_json() for case in cases)

    def findings(self, tool: str) -> list[Result]:
        """Of `captions`, or the sets of `probes` or of `sets`."""
        groups = list_sets(self.session) if tool == "probes" else list_findings(self.session, tool)
        return [dict(group.as_json()) for group in groups if not group.parent]

    def label(self, label: str, ids: Sequence[int], by: str = ANALYST) -> Result:
        """One of the tool's own, such as `keep`, `fail` or `a`; or `off-topic`, or `clear`."""
        return {"labelled": set_label(self.session, ids, None if label == "clear" else label, by)}

    def agreement(self) -> Result:
        """How well each two people agree, and the cases on which they do not."""
        return {"agreement": agreements(self.session), "disagreements": disagreements(self.session)}

    def export(self, path: Source, everything: bool = False, tool: str = "pairs", **options: Any) -> Result:
        exporter = WITH_CASES[tool].exporter
        args = exporter.arguments.from_keywords({"path": path, "everything": everything, **options})
        return dict(export_cases(self.session, WITH_CASES[tool], args))

    @staticmethod
    def inspect(file: Source, **options: Any) -> Result:
        """How a file would be read. The keywords are `kind`, `role` and `encoding`."""
        return dict(InspectArgs.from_keywords({"file": file, **options}).inspected())

    # The methods from here on are short ways to call those above.

    def scrape(self, *corpus: Source, **options: Any) -> Result:
        return self.job("scrape", corpus=corpus, **options)

    def score(self, pairs: Source | Iterable[Sequence[str]], **options: Any) -> Result:
        """Import a table, or pairs of texts."""
        if isinstance(pairs, str | os.PathLike):
            return self.job("score", table=pairs, **options)
        return self.job("score-typed", pairs=pairs, **options)

    def categorize(self, **options: Any) -> Result:
        return self.job("categorize", **options)

    def generate(self, **options: Any) -> Result:
        return self.job("generate", **options)

    def run(self, *corpus: Source, **options: Any) -> Result:
        """Scrape, categorize and generate."""
        return self.job("run", corpus=corpus, **options)

    def gaps(self, **options: Any) -> Result:
        return self.job("gaps", **options)

    def calibrate(self, paraphrases: Source | None = None, **options: Any) -> Result:
        return self.job("calibrate", paraphrases=paraphrases, **options)

    def compare(self, *encoders: str, **options: Any) -> Result:
        """On the session's pairs or, given `photos`, on one search test of that table."""
        return self.job("compare-photos" if "photos" in options else "compare", encoders=encoders, **options)

    def check(self, exported: Source, **options: Any) -> Result:
        """What was not given here is taken from the set's manifest, so the result does not depend on the session."""
        remembered = self.session.settings | exported_settings(Path(exported).expanduser())
        return self._job("check", {"table": exported, **options}, remembered)

    def query(self, table: Source, text: str, **options: Any) -> Result:
        """The table's photos that fit a text best. `beside` or `beside_encoder` adds a second list."""
        return self.job("query", table=table, text=text, **options)

    def mark(self, text: str, mark: str, images: Sequence[str]) -> Result:
        """Say that photos of the table that was last searched are `right` or `wrong` for a query, or `clear` that."""
        return {"marked": mark_by_name(self.session, text, mark, [images] if isinstance(images, str) else images)}

    def keep_query(self, text: str) -> Result:
        """Make a query, with its marked photos, a part of the search test of `harm`."""
        return dict(kept_json(mark_queries.keep_query(self.session, text)))

    def drop_query(self, text: str) -> Result:
        mark_queries.drop_query(self.session, text)
        return {"dropped": 1}

    def kept_queries(self) -> list[Result]:
        return [dict(kept_json(kept)) for kept in mark_queries.kept_queries(self.session)]

    def harm(self, table: Source, **options: Any) -> Result:
        """How often a search of the table's photos goes wrong, and a false caption is preferred, for each category."""
        return self.job("harm", table=table, **options)

    def preview(self, table: Source, **options: Any) -> Result:
        """The queries and edited captions that `harm` would test."""
        return self.job("preview", table=table, **options)

    def repair(self, table: Source, out: Source, **options: Any) -> Result:
        return self.job("repair", table=table, out=out, **options)

    def runs(self) -> list[Result]:
        """Each model's figures on each test set of `harm`, the run that is shown first."""
        return [dict(harm_result(self.session, run)) for run in reversed(harm_runs(self.session))]

    def show_run(self, number: int) -> Result:
        """Make it the run that `photos` lists and exports."""
        return dict(harm_result(self.session, show_run(self.session, number)))

    def history(self) -> list[list[Result]]:
        """For each set that `check` has scored, its figures from checkpoint to checkpoint."""
        return [[dict(point) for point in history] for history in histories(self.session)]

    def similar(self, case_id: int, count: int = 50) -> Result:
        return self.job("similar", case_id=case_id, count=count)

    def learn(self) -> Result:
        """Order the unlabelled pairs by what the labels so far suggest."""
        return self.job("learn")

    def imageset(self, *generated: Source, **options: Any) -> Result:
        """The scorecard of each set of generated images."""
        return self.job("imageset", generated=generated, **options)

    def pairs(self, query: str = "", limit: int | None = None) -> list[Result]:
        return self.cases("pairs", query, limit)

    def photos(self, query: str = "", limit: int | None = None) -> list[Result]:
        """The trials that the model got wrong, in the run that is shown."""
        return self.cases("photos", query, limit)

    def images(self, query: str = "", limit: int | None = None) -> list[Result]:
        return self.cases("images", query, limit)

    def caption_errors(self, query: str = "", limit: int | None = None) -> list[Result]:
        return self.cases("captions", query, limit)

    def probes(self, query: str = "", limit: int | None = None) -> list[Result]:
        return self.cases("probes", query, limit)

    def set_cases(self, query: str = "", limit: int | None = None) -> list[Result]:
        return self.cases("sets", query, limit)

    def categories(self) -> list[Result]:
        return [dict(category) for category in categories_json(self.session)]

    def topics(self) -> list[Result]:
        return [dict(topic.as_json()) for topic in list_topics(self.session)]

    def models(self) -> list[Result]:
        """Topics × models, for the Images tool."""
        return [dict(standing) for standing in compare_models(self.session)]

    def check_images(self, exported: Source, **options: Any) -> Result:
        """Run an exported suite of images on a `model`."""
        return self.job("images-check", table=exported, **options)

    def label_from_pool(self, query: str = "") -> Result:
        """Label the tested images that a filter lists, where the pool has their true classes."""
        images = WITH_CASES["images"]
        ids = list(view_ids(self.session, View(images, query)))
        return dict(label_from_pool(self.session, images.cases.get(self.session, ids)))

    def compare_probes(self, a: str | int, b: str | int) -> Result:
        """Two sets of probes, by id or name, on the questions that both have answered."""
        return dict(compare_sets(self.session, a, b))

    def edit_caption(self, case_id: int, sentence: str | None) -> Result:
        """Give your own wording of a flagged sentence, for the cleaned table. None takes it back."""
        return {"edited": correct_sentence(self.session, case_id, sentence)}

    def _job(self, name: str, keywords: dict[str, Any], remembered: dict[str, Any]) -> Result:
        kind, detach = find_kind(JOB_KINDS, name), keywords.pop("detach", False)
        # An argument goes by its own name and by its flag's, and hides a setting of either.
        declared = options_of(kind.arguments)
        names = {one.flag_name.replace("-", "_"): own for own, one in declared.items()}
        given = {key if key in declared else names.get(key, key): value for key, value in keywords.items()}
        flags = {key: given.pop(key) for key in list(given) if key in OPTIONS and key not in declared}
        chosen = {key: value for key, value in flags.items() if value is not None}
        args, settings = kind.arguments.from_keywords(given), resolve(self._flags | chosen, remembered)
        if detach:
            return self._detached(queue.create_job(self.session, kind, args, settings))
        return self._runner.run(self.session, kind, args, settings)

    def _detached(self, job_id: int) -> Result:
        queue.Launcher(self.store).ensure()
        return {"job": job_id}
