"""Whether a repair helped. That rests on a search of held-out photos, which no liking for a wording can move."""

from collections.abc import Sequence

from multimon_core.compute.stats import FEWEST_TRIALS, Estimate
from multimon_core.harm.checks.results import Comparison
from multimon_core.repair.results import GUARD_NAMES, Guard

# A guard breaks if it surely fell, and by more than a point. A large fall breaks it even where few photos leave doubt.
_TOLERATED, _NEVER_TOLERATED = 0.01, 0.05
# What to do where a guard could not be measured. Captions that allow no other edit leave `untrained` nothing to guard.
_REMEDIES = {
    "retrieval": "Give more photos.",
    "zero_shot": "Give labelled images with --zero-shot.",
    "paraphrases": "Give more photos.",
}


def guard(name: str, change: Estimate | None) -> Guard:
    if change is None:
        return Guard(name=name, change=None, held=name not in _REMEDIES)
    surely_fell = change["high"] < 0 and change["value"] < -_TOLERATED
    return Guard(name=name, change=change, held=not (surely_fell or change["value"] < -_NEVER_TOLERATED))


def harm_done(losses: Sequence[Comparison], caption_gain: Estimate | None, guards: Sequence[Guard]) -> list[str]:
    """`losses` are the sure ones of search, as `check --baseline` finds them."""
    falls = []
    for one in losses[:1]:
        where = f" for {one['category']}" if one["category"] else ""
        falls.append(f"errors of search{where} rose by {100 * one['change']:.1f} points")
    if caption_gain and caption_gain["high"] < 0 and caption_gain["value"] < -_TOLERATED:
        falls.append(f"errors on edited captions rose by {-100 * caption_gain['value']:.1f} points")
    falls += [
        f"{GUARD_NAMES[one['name']]} fell by {-100 * one['change']['value']:.1f} points"
        for one in guards
        if one["change"] and not one["held"]
    ]
    if not falls:
        return []
    return [f"The repair did harm: {' and '.join(falls)}. Do not use it. Try another --method, or more photos."]


def image_side(categories: Sequence[str]) -> str:
    return (
        f"The image vectors lack the difference in {', '.join(categories)}, so no repair of the text will help there."
    )


def no_help(search_gain: Estimate | None, untrainable: Sequence[str] = ()) -> list[str]:
    if search_gain is None or search_gain["n"] < FEWEST_TRIALS:
        return [
            "Nothing shows that the repair helps a search: too few held-out photos fit a query and its rival. "
            "Give more photos, or --objects or --attribute."
        ]
    if search_gain["low"] <= 0:
        return [
            f"The repair did not help: its gain on a search of held-out photos, {_points(search_gain)}, could be "
            f"chance. {image_side(untrainable) if untrainable else 'It may need more photos.'}"
        ]
    return []


def unmeasured(guards: Sequence[Guard]) -> list[str]:
    return [
        f"Nothing shows that the repair spared {GUARD_NAMES[one['name']]}, which could not be measured. "
        + _REMEDIES[one["name"]]
        for one in guards
        if one["change"] is None and not one["held"]
    ]


def praise(outranked_before: float, gain: Estimate) -> str:
    return (
        f"The repair helped. On held-out photos, a search is outranked {outranked_before - gain['value']:.1%} of the "
        f"time and was {outranked_before:.1%}, a gain of {_points(gain)}. It broke no guard."
    )


def _points(change: Estimate) -> str:
    return f"{100 * change['value']:.1f} points ({100 * change['low']:.1f} to {100 * change['high']:.1f})"
