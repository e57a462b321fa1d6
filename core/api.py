"""Multimon for notebooks and scripts. The command line calls the same methods, and prints what they return.

>>> with Multimon("driving", db="work.db", llm="none") as session:
...     session.scrape("captions.txt", steer="self-driving cars")
...     fresh = session.generate(steer="self-driving cars", count=50)
"""

import itertools
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from multimon_core.captions import queries as caption_errors
from multimon_core.export.manifest import exported_settings
from multimon_core.images import topics
from multimon_core.images.queries import get_tests
from multimon_core.jobs.runner import resume_here, run_here
from multimon_core.models.model_cache import ModelCache
from multimon_core.pairs.export import export
from multimon_core.pairs.queries import TOOL, get_pairs
from multimon_core.probes import queries as probes
from multimon_core.progress import SILENT, Progress
from multimon_core.sets import queries as set_cases
from multimon_core.settings import Settings, resolve
from multimon_core.store import labels
from multimon_core.store.connection import Store
from multimon_core.store.findings import CONTROL, list_findings
from multimon_core.store.groups import list_groups
from multimon_core.store.sessions import Session, open_session
from multimon_core.store.views import View, view_ids

Result = dict[str, Any]
Source = str | os.PathLike[str]


class Multimon:
    """One session. Keywords are settings, such as `encoder`, `llm` or `device`. Models stay loaded between calls."""

    def __init__(
        self, session: str | None = None, db: Source | None = None, progress: Progress = SILENT, **settings: Any
    ) -> None:
        resolve(settings)
        self._flags, self._progress, self._model_cache = settings, progress, ModelCache()
        self.store = Store(Path(db) if db else None)
        self.session = open_session(self.store, session)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    @property
    def settings(self) -> Settings:
        return resolve(self._flags, self.session.get("settings"))

    def job(self, kind: str, **arguments: Any) -> Result:
        """Do any kind of job in this process."""
        return run_here(self.session, kind, arguments, self.settings, self._model_cache, self._progress)

    def resume(self, job_id: int) -> Result:
        return resume_here(self.store, job_id, self._model_cache, self._progress)

    def scrape(self, *corpus: Source, **options: Any) -> Result:
        return self.job("scrape", corpus=corpus, **options)

    def score(self, pairs: Source | Iterable[Sequence[str]], **options: Any) -> Result:
        """Import a table, or pairs of texts."""
        if isinstance(pairs, str | os.PathLike):
            return self.job("score", table=pairs, **options)
        return self.job("score-typed", pairs=[list(pair) for pair in pairs], **options)

    def categorize(self) -> Result:
        return self.job("categorize")

    def generate(self, **options: Any) -> Result:
        return self.job("generate", **options)

    def run(self, *corpus: Source, **options: Any) -> Result:
        """Scrape, categorize and generate."""
        return self.job("run", corpus=corpus, **options)

    def gaps(self) -> Result:
        return self.job("gaps")

    def calibrate(self, paraphrases: Source | None = None, **options: Any) -> Result:
        return self.job("calibrate", paraphrases=paraphrases, **options)

    def compare(self, *encoders: str, **options: Any) -> Result:
        return self.job("compare", encoders=list(encoders), **options)

    def check(self, exported: Source, **options: Any) -> Result:
        """What was not given here is taken from the set's manifest, so the result does not depend on the session."""
        settings = resolve(self._flags, self.session.get("settings", {}) | exported_settings(Path(exported)))
        return run_here(
            self.session, "check", {"table": exported, **options}, settings, self._model_cache, self._progress
        )

    def similar(self, case_id: int, count: int = 50) -> Result:
        return self.job("similar", case_id=case_id, count=count)

    def learn(self) -> Result:
        """Order the unlabelled pairs by what the labels so far suggest."""
        return self.job("learn")

    def pairs(self, query: str = "", limit: int | None = None) -> list[Result]:
        """The pairs that the app would show for a filter, in its order."""
        return self._listed(View(query), get_pairs, limit)

    def categories(self) -> list[Result]:
        return [finding.as_json() for finding in list_findings(self.session, TOOL) if finding.kind != CONTROL]

    def images(self, query: str = "", limit: int | None = None) -> list[Result]:
        """The tested images that the app would show for a filter, in its order."""
        return self._listed(View(query, tool=topics.TOOL), get_tests, limit)

    def topics(self) -> list[Result]:
        return [topic.as_json() for topic in topics.list_topics(self.session)]

    def caption_errors(self, query: str = "", limit: int | None = None) -> list[Result]:
        """The flagged sentences that the app would show for a filter, in its order."""
        return self._listed(View(query, tool=caption_errors.TOOL), caption_errors.get_errors, limit)

    def probes(self, query: str = "", limit: int | None = None) -> list[Result]:
        """The wrongly answered questions that the app would show for a filter, in its order."""
        return self._listed(View(query, tool=probes.TOOL), probes.get_probes, limit)

    def imageset(self, *generated: Source, **options: Any) -> Result:
        """The scorecard of each set of generated images."""
        return self.job("imageset", generated=generated, **options)

    def set_cases(self, query: str = "", limit: int | None = None) -> list[Result]:
        """What the Sets tab would show for a filter, in its order."""
        return self._listed(View(query, tool=set_cases.TOOL), set_cases.get_cases, limit)

    def findings(self, tool: str) -> list[Result]:
        """Of `captions`, or the sets of `probes` or of `sets`."""
        return [group.as_json() for group in list_groups(self.session, tool) if not group.parent]

    def label(self, label: str, ids: Sequence[int], by: str = labels.ANALYST) -> Result:
        """One of the tool's own, such as `keep`, `fail` or `a`; or `off-topic`, or `clear`."""
        return {"labelled": labels.set_label(self.session, ids, None if label == "clear" else label, by)}

    def export(self, path: Source, everything: bool = False) -> Result:
        return export(self.session, Path(path), everything)

    def _listed(
        self, view: View, load: Callable[[Session, Sequence[int]], Sequence[Any]], limit: int | None
    ) -> list[Result]:
        ids = list(itertools.islice(view_ids(self.session, view), limit))
        return [case.as_json() for case in load(self.session, ids)]
