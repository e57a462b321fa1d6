"""The job that makes a test set from a table of photos, and runs one model on it."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from multimon_core.errors import InputError
from multimon_core.harm.figures import harm_result
from multimon_core.harm.jobs import HarmArgs
from multimon_core.harm.judges import CaptionChoice, EncoderJudge, Judge, VlmJudge, wrongness
from multimon_core.harm.photo_vectors import PhotoVectors
from multimon_core.harm.photos import Photo, read_photos, usable, without_broken
from multimon_core.harm.queries import Score, StoredTrial, save_run
from multimon_core.harm.results import Harmed, RunFacts
from multimon_core.harm.trials import Editor, Trial, chosen_categories, recipes_of
from multimon_core.harm.two_photo import TwoByTwo, two_photo_scores, with_photos
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import Category, CategoryKind, standing_category
from multimon_core.pairs.queries import scraped_pairs
from multimon_core.pairs.scoring.scores import named_encoder
from multimon_core.text.strings import digest


@dataclass(frozen=True)
class TestSet:
    """It does not depend on the model, so every model can take the same one."""

    # Each with its category's id.
    trials: dict[Trial, int]
    two_by_two: list[TwoByTwo]
    # How many of its photos turned out to be unreadable, and were left out with their trials.
    broken: int = 0

    @property
    def photos(self) -> list[Photo]:
        paired = (photo for test in self.two_by_two for photo in test.photos)
        return list(dict.fromkeys([*(trial.photo for trial in self.trials), *paired]))

    @property
    def key(self) -> str:
        """The same for the same trials in the same groups, whatever the photos and the categories are called."""
        groups: defaultdict[int, list[tuple[str, str, str]]] = defaultdict(list)
        for trial, category_id in self.trials.items():
            groups[category_id].append(_contents(trial))
        paired = [(a, b, of_a.identity, of_b.identity) for a, b, of_a, of_b in self.two_by_two]
        return digest(sorted(map(sorted, groups.values())), sorted(paired))


def stored(trial: Trial) -> StoredTrial:
    photo = trial.photo
    texts = trial.caption, trial.edited, str(trial.edit)
    return StoredTrial(photo.picture, photo.name, photo.content, *texts, trial.support)


def measure_harm(work: Work, args: HarmArgs) -> Harmed:
    categories, table = chosen_categories(work, args.category), read_photos(work, args)
    judge, need_files = _judge(work, args, table), not args.image_embeddings
    photos = usable(work, table, need_files)
    drafted = _drafted(work, categories, photos, args.count or judge.count, judge.count)
    test_set = _by_content(drafted, set(without_broken(work, drafted.photos, need_files)))

    seen = judge.trained_on(test_set.photos)
    unseen = [trial for trial in test_set.trials if trial.photo not in seen]
    whole = [trial for trial in unseen if not judge.is_cut_off(trial.caption, trial.edited)]
    scores = _scores(judge, whole, random.Random(work.settings.seed))
    two_by_two = [test for test in test_set.two_by_two if seen.isdisjoint(test.photos)]
    two_photo, unscored = two_photo_scores(judge, [one for one in two_by_two if not judge.is_cut_off(*one[:2])])
    facts = RunFacts(
        table=args.table,
        images=args.images,
        image_embeddings=args.image_embeddings,
        is_encoder=not args.vlm,
        photos=len(photos) - test_set.broken,
        missing=sum(bool(photo.captions) for photo in table) - len(photos) + test_set.broken,
        two_photo=two_photo,
        unanswered=len(whole) - len(scores) + unscored,
        cut_off=len(unseen) - len(whole),
        trained_on=len(test_set.trials) - len(unseen),
    )
    trials = [(category_id, stored(trial), scores.get(trial)) for trial, category_id in test_set.trials.items()]
    return harm_result(work.session, save_run(work.session, test_set.key, trials, judge.name, judge.revision, facts))


def _judge(work: Work, args: HarmArgs, table: list[Photo]) -> Judge:
    work.progress.update("loading models")
    if not args.vlm:
        encoder = named_encoder(work, work.settings.encoder)
        return EncoderJudge(work, encoder, PhotoVectors(work, encoder, table, args.image_embeddings))
    if args.image_embeddings:
        raise InputError("A vision-language model looks at the photos themselves. Leave out --image-embeddings.")
    return VlmJudge(replace(work, settings=replace(work.settings, model=args.vlm)))


def _drafted(work: Work, categories: Sequence[Category], photos: list[Photo], count: int, usual: int) -> TestSet:
    """From the captions alone, so that only the photos that it needs have to be read."""
    editor = Editor(photos, work.settings.seed, work.progress)
    trials: dict[Trial, int] = {}
    for done, category in enumerate(categories):
        recipes = recipes_of(work, category)
        work.progress.update("editing captions", done, len(categories))
        trials |= dict.fromkeys(editor.balanced(recipes, count), category.id)
    pairs = [pair for pair in scraped_pairs(work.session) if pair.differs]
    two_by_two = with_photos(pairs, photos)[: max(count, usual)]
    if not trials and not two_by_two:
        raise InputError(
            f"No edit of the categories fits these {len(photos):,} photos' captions in both directions.\n"
            "Give more photos, or photos of the things that the corpus is about. Words of degree, such as large and "
            "small, need two captions of a photo that agree."
        )
    control = dict.fromkeys(editor.control(count), standing_category(work.session, CategoryKind.CONTROL))
    return TestSet(trials | control, two_by_two)


def _by_content(drafted: TestSet, readable: set[Photo]) -> TestSet:
    """A photo under two names is asked each question once, and is not set against itself."""
    distinct = {_contents(trial): trial for trial in drafted.trials if trial.photo in readable}
    two_by_two = [
        test
        for test in drafted.two_by_two
        if readable.issuperset(test.photos) and test.photo_a.identity != test.photo_b.identity
    ]
    trials = {trial: drafted.trials[trial] for trial in distinct.values()}
    return TestSet(trials, two_by_two, len(drafted.photos) - len(readable))


def _contents(trial: Trial) -> tuple[str, str, str]:
    return trial.photo.identity, trial.caption, trial.edited


def _scores(judge: Judge, trials: Sequence[Trial], rng: random.Random) -> dict[Trial, Score]:
    """Of those that got a clear answer. Each is put to the model with its own photo, and then with others."""
    photos = list(dict.fromkeys(trial.photo for trial in trials))
    choices = []
    for trial in trials:
        others = [photo for photo in rng.sample(photos, min(len(photos), judge.shuffles + 1)) if photo != trial.photo]
        shown = [trial.photo, *others[: judge.shuffles]]
        choices.append([CaptionChoice(photo, trial.caption, trial.edited) for photo in shown])
    margins = iter(judge.choose_captions([choice for own in choices for choice in own]))
    scores = {}
    for trial, own in zip(trials, choices, strict=True):
        margin, *shuffled = (next(margins) for _ in own)
        if margin is not None:
            errors = [wrongness(other) for other in shuffled if other is not None]
            # A model that will not choose for an unrelated photo shows no preference.
            scores[trial] = Score(wrongness(margin), fmean(errors) if errors else 0.5, margin)
    return scores
