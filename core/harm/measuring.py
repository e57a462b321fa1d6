"""The job that makes a test set from a table of photos, and runs one model on it."""

import json
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from multimon_core.compute.stats import FEWEST_TRIALS
from multimon_core.errors import InputError
from multimon_core.harm.figures import harm_result, only_figure
from multimon_core.harm.jobs import HarmArgs, PreviewArgs
from multimon_core.harm.judges import CaptionChoice, EncoderJudge, Judge, VlmJudge, wrongness
from multimon_core.harm.photo_vectors import PhotoVectors
from multimon_core.harm.photos import Photo, read_photos, usable, with_captions, without_broken
from multimon_core.harm.queries import Score, StoredTrial, save_run
from multimon_core.harm.results import Harmed, HarmRun, Previewed, PreviewedCategory, RunFacts, Searched, SearchFindings
from multimon_core.harm.search.building import SearchPlan, plan_search, searched_beside
from multimon_core.harm.search.findings import findings_by_category
from multimon_core.harm.search.queries import StoredFindings, save_search
from multimon_core.harm.search.scores import score_search
from multimon_core.harm.search.search_set import CONTROL, SearchSet
from multimon_core.harm.search.set_file import SavedSearch, as_document
from multimon_core.harm.tested_categories import category_id, is_scraped
from multimon_core.harm.trials import Editor, Trial, title_control
from multimon_core.harm.two_photo import TwoByTwo, two_photo_scores, with_photos
from multimon_core.jobs.language import require_english
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import CategoryKind, standing_category
from multimon_core.pairs.queries import scraped_pairs
from multimon_core.pairs.scoring.scores import named_encoder
from multimon_core.text.languages import ENGLISH
from multimon_core.text.strings import digest

# In place of a category's name, for all of them together.
_ALL = ""
_OF_A_KNOWN_KIND = 50


@dataclass(frozen=True)
class TestSet:
    """It does not depend on the model under test, so every model can take the same one."""

    # Each with its category's name.
    trials: dict[Trial, str]
    two_by_two: list[TwoByTwo]
    search: SearchSet
    # How many of its photos turned out to be unreadable, and were left out with their trials.
    broken: int = 0

    @property
    def photos(self) -> list[Photo]:
        """Those of the trials."""
        paired = (photo for test in self.two_by_two for photo in test.photos)
        return list(dict.fromkeys([*(trial.photo for trial in self.trials), *paired]))

    @property
    def key(self) -> str:
        """The same for the same trials in the same groups, whatever the photos and the categories are called."""
        groups: defaultdict[str, list[tuple[str, str, str]]] = defaultdict(list)
        for trial, category in self.trials.items():
            groups[category].append(_contents(trial))
        paired = [(a, b, of_a.identity, of_b.identity) for a, b, of_a, of_b in self.two_by_two]
        return digest(sorted(map(sorted, groups.values())), sorted(paired), self.search.key)


def stored(trial: Trial) -> StoredTrial:
    photo = trial.photo
    texts = trial.caption, trial.edited, str(trial.edit)
    return StoredTrial(photo.picture, photo.name, photo.content, *texts, trial.support)


def measure_harm(work: Work, args: HarmArgs) -> Harmed:
    args = with_captions(work, args)
    table, need_files = read_photos(work, args), not args.image_embeddings
    photos, usual = usable(work, table, need_files), VlmJudge.count if args.vlm else EncoderJudge.count
    plan = plan_search(work, args, searched_beside(work, photos, table, need_files), args.count)
    drafted = _drafted(work, plan, photos, args.count, usual)
    if args.vlm:
        require_english(work.language.code, "A test of a vision-language model", "it edits captions by English grammar")
    judge = _judge(work, args, table)
    if not (drafted.trials or drafted.two_by_two or (plan.tests.queries and not args.vlm)):
        raise InputError(
            f"No edit of the categories fits these {len(photos):,} photos' captions in both directions.\n"
            "Give more photos, or photos of the things that the corpus is about. Words of degree, such as large and "
            "small, need two captions of a photo that agree."
        )
    test_set = _by_content(drafted, set(without_broken(work, drafted.photos, need_files)))

    seen = judge.trained_on(list(dict.fromkeys([*test_set.photos, *plan.tests.photos])))
    search = plan.tests.on([photo for photo in plan.tests.photos if photo not in seen])
    findings = _search_findings(judge, search)
    left_out = len(plan.tests.photos) - len(search.photos)
    searched = Searched(
        photos=len(search.photos), trained_on=left_out, logged_share=plan.logged_share, language=work.language.code
    )
    unseen = [trial for trial in test_set.trials if trial.photo not in seen]
    whole = [trial for trial in unseen if not judge.is_cut_off(trial.caption, trial.edited)]
    scores = _scores(judge, whole, random.Random(work.settings.seed))
    two_by_two = [test for test in test_set.two_by_two if seen.isdisjoint(test.photos)]
    two_photo, unscored = two_photo_scores(judge, [one for one in two_by_two if not judge.is_cut_off(*one[:2])])
    facts = RunFacts(
        table=args.table,
        images=args.images,
        image_embeddings=args.image_embeddings,
        role=[*args.role, *([f"caption={args.column}"] if args.column else [])],
        objects=args.objects,
        attribute=list(args.attribute),
        queries=args.queries,
        is_encoder=not args.vlm,
        photos=len(photos) - test_set.broken,
        missing=sum(bool(photo.captions) for photo in table) - len(photos) + test_set.broken,
        two_photo=two_photo,
        unanswered=len(whole) - len(scores) + unscored,
        cut_off=len(unseen) - len(whole),
        trained_on=len(test_set.trials) - len(unseen),
        searched=searched if findings else None,
    )
    return harm_result(work.session, _save(work, test_set, scores, findings, judge, facts, len(table)))


def preview(work: Work, args: PreviewArgs) -> Previewed:
    """From the captions alone, so the photos need not be there."""
    args = with_captions(work, args)
    table = read_photos(work, args)
    photos = usable(work, table, need_files=False)
    plan = plan_search(work, args, searched_beside(work, photos, table, need_files=False), args.count)
    trials = _drafted(work, plan, photos, args.count, args.count).trials
    categories = [PreviewedCategory(name=category.name, queries=[], trials=[]) for category in plan.categories]
    by_name = {one["name"]: one for one in categories}
    for query in plan.tests.queries:
        if query.category in by_name:
            by_name[query.category]["queries"].append(
                {"text": query.text, "rival": query.rival, "fitting": len(query.fitting), "rivals": len(query.rivals)}
            )
    for trial, name in trials.items():
        if name in by_name:
            by_name[name]["trials"].append(
                {"image": trial.photo.name, "caption": trial.caption, "edited": trial.edited}
            )
    return {"categories": [one for one in categories if one["queries"] or one["trials"] or args.category]}


def _search_findings(judge: Judge, search: SearchSet) -> dict[str, SearchFindings]:
    """By the category's name. A vision-language model cannot search."""
    if not (isinstance(judge, EncoderJudge) and search.categories):
        return {}
    vectors = judge.photos.of(search.photos)
    scores = score_search(search, judge.embed, vectors)
    together = {name: only_figure(scores.figure(name or None)) for name in (_ALL, CONTROL)}
    return together | findings_by_category(scores, search.photos, vectors)


def _save(
    work: Work,
    test_set: TestSet,
    scores: dict[Trial, Score],
    findings: dict[str, SearchFindings],
    judge: Judge,
    facts: RunFacts,
    rows: int,
) -> HarmRun:
    session = work.session
    with session.change():
        if facts["is_encoder"] and "encoder" not in session.settings:
            work.remember("encoder")
        names = dict.fromkeys([*findings, *test_set.trials.values()])
        ids = {name: category_id(session, name) for name in names if name not in (_ALL, CONTROL)}
        ids[CONTROL] = standing_category(session, CategoryKind.CONTROL)
        trials = [(ids[name], stored(trial), scores.get(trial)) for trial, name in test_set.trials.items()]
        run = save_run(session, test_set.key, trials, judge.name, judge.revision, facts)
        if findings:
            figures = [StoredFindings(ids.get(name), name, one) for name, one in findings.items()]
            save_search(session, run, json.dumps(as_document(SavedSearch(test_set.search, rows))), figures)
    return run


def _judge(work: Work, args: HarmArgs, table: list[Photo]) -> Judge:
    work.progress.update("loading models")
    if not args.vlm:
        encoder = named_encoder(work, work.settings.encoder)
        return EncoderJudge(work, encoder, PhotoVectors(work, encoder, table, args.image_embeddings))
    if args.image_embeddings:
        raise InputError("A vision-language model looks at the photos themselves. Leave out --image-embeddings.")
    return VlmJudge(replace(work, settings=replace(work.settings, model=args.vlm)))


def _drafted(work: Work, plan: SearchPlan, photos: list[Photo], wanted: int | None, usual: int) -> TestSet:
    """There are some thirty known kinds. Each gets fewer trials, and one that gives no figure is left out."""
    editor, count = Editor(photos, work.settings.seed, work.progress), wanted or usual
    trials: dict[Trial, str] = {}
    stray: dict[Trial, str] = {}
    for done, category in enumerate(plan.categories):
        work.progress.update("editing captions", done, len(plan.categories))
        is_unasked = category.is_unasked and len(plan.categories) > 1
        own = editor.balanced(category.recipes, min(count, wanted or _OF_A_KNOWN_KIND) if is_unasked else count)
        is_stray = is_unasked and len(own) < min(count, FEWEST_TRIALS) and category.name not in plan.tests.categories
        (stray if is_stray else trials).update(dict.fromkeys(own, category.name))
    trials = trials or stray
    pairs = [pair for pair in scraped_pairs(work.session) if pair.differs]
    two_by_two = with_photos(pairs, photos)[: max(count, usual)]
    if (trials or two_by_two) and work.language.code == ENGLISH:
        count = count if is_scraped(work.session) else wanted or min(count, 2 * _OF_A_KNOWN_KIND)
        is_shop = plan.phrases.has_titles
        control = title_control(photos, plan.phrases, count, work.settings.seed) if is_shop else editor.control(count)
        trials |= dict.fromkeys(control, CONTROL)
    return TestSet(trials, two_by_two, plan.tests)


def _by_content(drafted: TestSet, readable: set[Photo]) -> TestSet:
    """A photo under two names is asked each question once, and is not set against itself."""
    distinct = {_contents(trial): trial for trial in drafted.trials if trial.photo in readable}
    two_by_two = [
        test
        for test in drafted.two_by_two
        if readable.issuperset(test.photos) and test.photo_a.identity != test.photo_b.identity
    ]
    trials = {trial: drafted.trials[trial] for trial in distinct.values()}
    return TestSet(trials, two_by_two, drafted.search, len(drafted.photos) - len(readable))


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
