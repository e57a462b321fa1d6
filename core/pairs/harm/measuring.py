"""The job that tests a model on photos, category by category."""

import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import Kind, standing_category
from multimon_core.pairs.harm.figures import harm_result, harm_runs
from multimon_core.pairs.harm.judges import CaptionChoice, EncoderJudge, Judge, VlmJudge, wrongness
from multimon_core.pairs.harm.photos import Photo, PhotoVectors, read_photos, usable
from multimon_core.pairs.harm.queries import Outcome, PhotoCase, save_test
from multimon_core.pairs.harm.recipes import chosen_categories, recipes_of
from multimon_core.pairs.harm.trials import Editor, Trial
from multimon_core.pairs.harm.two_photo import two_photo_scores, with_photos
from multimon_core.pairs.jobs import HarmArgs
from multimon_core.pairs.queries import scraped_pairs
from multimon_core.pairs.results import HARM_RUNS, Harmed, HarmRun
from multimon_core.pairs.session_models import named_encoder


def measure_harm(work: Work, args: HarmArgs) -> Harmed:
    categories, table = chosen_categories(work, args.category), read_photos(work, args)
    judge = _judge(work, args, table)
    photos, count = usable(work, table, need_files=not args.image_embeddings), args.count or judge.count
    editor = Editor(photos, work.settings.seed, work.progress)
    trials: list[tuple[int, Trial]] = []
    for done, category in enumerate(categories):
        recipes = recipes_of(work, category)
        work.progress.update("editing captions", done, len(categories))
        trials += [(category.id, trial) for trial in editor.balanced(recipes, count)]
    pairs = [pair for pair in scraped_pairs(work.session) if pair.differs]
    tests = with_photos(pairs, photos)[: max(count, judge.count)]
    if not trials and not tests:
        raise InputError(
            f"No edit of the categories fits these {len(photos):,} photos' captions in both directions.\n"
            "Give more photos, or photos of the things that the corpus is about."
        )
    control_id = standing_category(work.session, Kind.CONTROL)
    trials += [(control_id, trial) for trial in editor.control(count)]

    tested = _tested(judge, trials, random.Random(work.settings.seed))
    two_photo, unscored = two_photo_scores(judge, tests)
    run = HarmRun(
        model=judge.name,
        table=args.table,
        images=args.images,
        image_embeddings=args.image_embeddings,
        photos=len(photos),
        two_photo=two_photo,
        unanswered=len(trials) - len(tested) + unscored,
    )
    only = [control_id, *(category.id for category in categories)] if args.category else []
    with work.session.change():
        save_test(work.session, judge.name, tested, only)
        work.session.set(HARM_RUNS, [*(one for one in harm_runs(work.session) if one["model"] != judge.name), run])
    return harm_result(work.session, run)


def _judge(work: Work, args: HarmArgs, table: list[Photo]) -> Judge:
    work.progress.update("loading models")
    if not args.vlm:
        name = work.settings.encoder
        return EncoderJudge(work, named_encoder(work, name), PhotoVectors(work, name, table, args.image_embeddings))
    if args.image_embeddings:
        raise InputError("A vision-language model looks at the photos themselves. Leave out --image-embeddings.")
    return VlmJudge(replace(work, settings=replace(work.settings, model=args.vlm)))


def _tested(judge: Judge, trials: Sequence[tuple[int, Trial]], rng: random.Random) -> list[tuple[PhotoCase, Outcome]]:
    """Those that got a clear answer. Each is put to the model with its own photo, and then with others."""
    photos = list(dict.fromkeys(trial.photo for _, trial in trials))
    choices = []
    for _, trial in trials:
        others = [photo for photo in rng.sample(photos, min(len(photos), judge.shuffles + 1)) if photo != trial.photo]
        shown = [trial.photo, *others[: judge.shuffles]]
        choices.append([CaptionChoice(photo, trial.caption, trial.edited) for photo in shown])
    margins = iter(judge.choose_captions([choice for own in choices for choice in own]))
    tested = []
    for (category_id, trial), own in zip(trials, choices, strict=True):
        margin, *shuffled = (next(margins) for _ in own)
        if margin is None:
            continue
        errors = [wrongness(other) for other in shuffled if other is not None]
        photo, edit, wrong = trial.photo, str(trial.edit), wrongness(margin)
        case = PhotoCase(photo.picture, photo.name, trial.caption, trial.edited, edit, margin, wrong > 0)
        # A model that will not choose for an unrelated photo shows no preference.
        tested.append((case, Outcome(category_id, edit, photo.name, wrong, fmean(errors) if errors else 0.5)))
    return tested
