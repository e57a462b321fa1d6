"""The ways to mend an encoder's text side, and the choice among them on validation photos."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from multimon_core.compute.vectors import Vectors
from multimon_core.config.paths import cache_folder
from multimon_core.english import Recipe
from multimon_core.errors import InputError
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.findings import findings_by_category
from multimon_core.harm.search.scores import Embed, score_search
from multimon_core.harm.search.search_set import SearchSet
from multimon_core.jobs.language import require_english
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.models.encoders.trainable import TrainableTower, open_trainable
from multimon_core.models.negation_words import negation_languages
from multimon_core.repair.correction import Correction, corrected, fit_correction
from multimon_core.repair.evaluation import Evaluation, EvaluationResults, on_validation
from multimon_core.repair.jobs import Method, RepairArgs
from multimon_core.repair.results import Tried
from multimon_core.repair.schedule import Schedule, schedule_for
from multimon_core.repair.splitting import PhotoSplit
from multimon_core.repair.training import TrainingSetup, encode, set_weights, train
from multimon_core.repair.training_data import TowerData, anchors, tower_data
from multimon_core.repair.verdict import guard, image_side
from multimon_core.repair.word_directions import english_forms
from multimon_core.text.edits import Edit
from multimon_core.text.languages import ENGLISH
from multimon_core.text.strings import digest

# A contrast with this many photos on each side gets its direction even if no query tests it.
_COMMON = 50


class TowerTraining:
    """It can be stopped at any step, and the same command resumes it."""

    def __init__(
        self, work: Work, tower: TrainableTower, data: TowerData, schedule: Schedule, taught: Correction, saved: Path
    ) -> None:
        self._work, self.tower, self.data, self.schedule, self._saved = work, tower, data, schedule, saved
        saved.mkdir(exist_ok=True)
        tower.train_last(schedule.layers)
        self._setup = TrainingSetup.of(tower, data, taught, anchors(), schedule, work.settings.seed, work.progress)
        self._original = self._weights()
        train(tower, self._setup, True, saved / "repair.pt", work.progress, "training the tower")

    def embed(self, texts: Sequence[str]) -> Vectors:
        return encode(self.tower, texts, self._work.progress, "encoding with the trained tower").numpy()

    def plainly_trained(self, evaluation: Evaluation) -> EvaluationResults:
        """The same training without the edited captions. The tower is left as it was."""
        repaired = self._weights()
        set_weights(self.tower, self._original)
        stage = "plain training, to compare with"
        train(self.tower, self._setup, False, self._saved / "plain.pt", self._work.progress, stage)
        results = evaluation.taken_by(self.embed)
        set_weights(self.tower, repaired)
        return results

    def facts(self) -> dict[str, Any]:
        examples = self.data.examples
        return {
            "hard_negatives": len({example.trial for example in examples}),
            "hard_positives": len({example.paraphrase for example in examples} - {None}),
            "edits": sorted({str(example.trial.edit.undirected()) for example in examples}),
            "layers": self.schedule.layers,
            "steps": len(examples) // self.schedule.batch,
            "batch": self.schedule.batch,
            "rate": self.schedule.rate,
        }

    def forget_state(self) -> None:
        shutil.rmtree(self._saved, ignore_errors=True)

    def _weights(self) -> list[Any]:
        return [parameter.detach().to("cpu", copy=True) for parameter in self.tower.parameters]


@dataclass(frozen=True)
class Mended:
    method: Method
    embed: Embed
    correction: Correction | None = None
    training: TowerTraining | None = None
    tried: list[Tried] = field(default_factory=list)


class Mender:
    """It sees the training photos only."""

    def __init__(self, work: Work, args: RepairArgs, encoder: TextEncoder, split: PhotoSplit) -> None:
        self._work, self._args, self._encoder, self._split = work, args, encoder, split
        tests = split.plan.tests.on(split.training)
        vectors = split.vectors_of(tests.photos)
        found = findings_by_category(score_search(tests, self.unmended, vectors), tests.photos, vectors)
        # Training on a difference that no photo's vector holds would only teach the photos by heart.
        self.untrainable = [name for name, one in found.items() if one["side"] == "image"]
        self._tests = SearchSet(tests.photos, [one for one in tests.queries if one.category not in self.untrainable])
        self._recipes: list[Recipe] = list(
            dict.fromkeys(
                recipe for one in split.plan.categories if one.name not in self.untrainable for recipe in one.recipes
            )
        )
        contrasts = (one for name in self._tests.categories for one in split.plan.contrasts.get(name, ()))
        self._common = [one.edits[0] for one in contrasts if split.plan.phrases.photos_behind(one) >= _COMMON]
        self._languages = negation_languages(work.language.code, work.settings.negation)
        # Also one that `auto` did not choose.
        self.training: TowerTraining | None = None

    def unmended(self, texts: Sequence[str]) -> Vectors:
        return embed(self._encoder, texts, self._work.progress)

    def mend(self, method: Method) -> Mended:
        if method is Method.AUTO:
            return self._best()
        photos = self._split.training
        if method is not Method.QUERIES:
            self.training = self._train(*self._trainable(photos), self._correction(self.unmended, photos))
        return self._fitted(method, photos)

    def _best(self) -> Mended:
        """A correction is the simplest to deploy and also mends denials, so another method must surely beat it."""
        photos, validated = self._split.with_validation()
        try:
            trainable = self._trainable(photos)
        except InputError as error:
            self._work.progress.note(f"Only the queries are corrected. {str(error).splitlines()[0]}")
            return self._fitted(Method.QUERIES, self._split.training)
        correction = self._correction(self.unmended, photos)
        self.training, validation = self._train(*trainable, correction), on_validation(self._split, validated)
        before = validation.taken_by(self.unmended)
        methods = {Method.QUERIES: corrected(self.unmended, correction)}
        methods |= {method: self._fitted(method, photos).embed for method in (Method.BOTH, Method.TOWER)}
        results = {method: validation.taken_by(own) for method, own in methods.items()}
        changes = {
            method: one.guards["retrieval"].gain_over(before.guards["retrieval"]) for method, one in results.items()
        }
        best, *others = [method for method in methods if guard("retrieval", changes[method])["held"]] or methods
        for method in others:
            # With no query to go by, what is left are the caption trials that a tower is trained for.
            gain = results[method].search_gain_over(results[best])
            if (gain["low"] > 0) if gain else method is Method.BOTH:
                best = method
        tried = [
            Tried(method=method, search=one.search.figure(), retrieval=one.guards["retrieval"].right)
            for method, one in results.items()
        ]
        return replace(self._fitted(best, self._split.training), tried=tried)

    def _fitted(self, method: Method, photos: Sequence[Photo]) -> Mended:
        training = None if method is Method.QUERIES else self.training
        own = training.embed if training else self.unmended
        if method is Method.TOWER:
            return Mended(method, own, None, training)
        correction = self._correction(own, photos)
        return Mended(method, corrected(own, correction), correction, training)

    def _correction(self, own: Embed, photos: Sequence[Photo]) -> Correction:
        tests = self._tests.on(photos)
        vectors = self._split.vectors_of(tests.photos)
        return fit_correction(
            own, tests, vectors, self._work.progress, self._forms_of, self._languages, untested=self._common
        )

    def _forms_of(self, edit: Edit) -> Sequence[str]:
        if self._work.language.code == ENGLISH:
            return english_forms(edit)
        return self._split.plan.phrases.reading.forms(edit.before)

    def _trainable(self, photos: Sequence[Photo]) -> tuple[TrainableTower, TowerData, Schedule]:
        require_english(self._work.language.code, "Training the tower", "it edits captions by English grammar")
        if self.untrainable and not self._recipes:
            raise InputError(f"{image_side(self.untrainable)}\nChoose other categories, or another encoder.")
        tower = open_trainable(self._encoder)
        schedule, tests = schedule_for(tower, self._args), self._tests.on(photos)
        data = tower_data(self._work, self._split, photos, self._recipes, tests, schedule, self._args.steps)
        if not data.examples:
            raise InputError(
                f"No edit of the categories fits enough of these {len(photos):,} photos' captions in both "
                "directions.\nGive more photos, or photos of the things that the corpus is about."
            )
        return tower, data, schedule

    def _train(self, tower: TrainableTower, data: TowerData, schedule: Schedule, taught: Correction) -> TowerTraining:
        """The state's key is all that decides the weights. With `out`, no two repairs share one."""
        work, encoder = self._work, self._encoder
        examples = [
            (one.trial.photo.identity, one.trial.caption, one.trial.edited, one.paraphrase) for one in data.examples
        ]
        vectors = hashlib.sha256(self._split.trained.vectors.tobytes()).hexdigest()
        model = encoder.name, work.settings.precision.mark(encoder.revision)
        fitted = data.tests.key, [one.lists for one in self._languages], list(map(str, self._common))
        key = digest(
            model, examples, vectors, fitted, schedule.layers, schedule.rate, work.settings.seed, self._args.out
        )
        return TowerTraining(work, tower, data, schedule, taught, cache_folder("repairs") / key)
