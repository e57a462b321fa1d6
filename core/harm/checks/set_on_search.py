"""A set's search test under an encoder, and under its baseline."""

from collections.abc import Iterable
from functools import partial

from multimon_core import gate
from multimon_core.harm.checks.photo_encoders import PhotoEncoder
from multimon_core.harm.checks.results import NamedSearch, SearchChange, SearchChecked
from multimon_core.harm.checks.set_photos import SetPhotos
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.scores import SearchScores, score_search
from multimon_core.harm.search.search_set import CONTROL, SearchSet
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed


def scores_of(work: Work, encoder: PhotoEncoder, tests: SearchSet) -> SearchScores:
    return score_search(tests, partial(embed, encoder.text, progress=work.progress), encoder.photos.of(tests.photos))


def search_change(now: SearchScores, then: SearchScores | None, category: str | None = None) -> SearchChange | None:
    if not then or not (change := now.change_from(then, category)):
        return None
    return SearchChange(outranked=change["value"], low=change["low"], high=change["high"], n=change["n"])


def by_category(tests: SearchSet, now: SearchScores, then: SearchScores | None) -> list[NamedSearch]:
    figures = ((name, now.figure(name)) for name in tests.categories)
    return [{"name": name, **own, "change": search_change(now, then, name)} for name, own in figures if own]


class SetOnSearch:
    """It has figures if some of the test's queries could be judged."""

    def __init__(self, work: Work, photos: SetPhotos, whole: SearchSet) -> None:
        self._photos, self.whole = photos, whole
        self._causes = self._left_out()
        self.tests = whole.on([photo for photo in whole.photos if photo not in self._causes])
        # The encoder's, and then its baseline's.
        self.scores = [scores_of(work, one, self.tests) for one in photos.encoders if self.tests.categories]
        self.figures = self._figures()

    def lack(self, category: str | None = None) -> list[str]:
        """The reasons, if too little of the test, or of this category, was judged."""
        own = [one for one in self.whole.queries if one.category != CONTROL and category in (None, one.category)]
        where = f" in {category}" if category else ""
        sides = dict.fromkeys(photo for query in own for photo in (*query.fitting, *query.rivals))
        # The other photos count too, since they compete for the top places.
        for photos in (sides, *([] if category else [self.whole.photos])):
            if reasons := self._too_few_photos(f"photos of the search test{where}", photos):
                return reasons
        judged = len(self.scores[0].of(category)) if self.scores else 0
        return gate.too_little_judged(f"queries{where}", judged, {"have too few photos left": len(own) - judged})

    def reasons(self, limit: float | None) -> list[str]:
        if not self.figures:
            return self.lack()
        too_high = gate.above_limit("The share that is outranked", self.figures["outranked"], limit)
        return [*self.lack(), *self.scores[0].failed_control(), *too_high]

    def _too_few_photos(self, noun: str, photos: Iterable[Photo]) -> list[str]:
        causes = [self._causes.get(photo) for photo in photos]
        counts = {cause: causes.count(cause) for cause in dict.fromkeys(causes) if cause}
        return gate.too_little_judged(noun, causes.count(None), counts)

    def _left_out(self) -> dict[Photo, str]:
        photos = self._photos
        if photos.no_tower:
            return dict.fromkeys(self.whole.photos, f"need an image tower, and {photos.no_tower}")
        causes = dict.fromkeys(
            photos.trained_on, f"are ones that {photos.who_trained} was trained on, or likely copies"
        )
        causes |= dict.fromkeys(photos.replaced, "have been replaced by other images since the export")
        return causes | (
            dict.fromkeys(photos.missing, f"cannot be read, {photos.why_missing}") if photos.missing else {}
        )

    def _figures(self) -> SearchChecked | None:
        if not self.scores or not (overall := self.scores[0].figure()):
            return None
        now, then = self.scores[0], self.scores[1] if len(self.scores) > 1 else None
        own, photos = set(self.whole.photos), self._photos
        return {
            **overall,
            "change": search_change(now, then),
            "categories": by_category(self.tests, now, then),
            "control": now.figure(CONTROL),
            "missing": len(own & photos.missing),
            "replaced": len(photos.replaced),
            "trained_on": len(own & photos.trained_on - photos.replaced),
        }
