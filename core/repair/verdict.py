"""Whether a repair helped, said plainly. Only a gain that needs sight counts."""

from collections.abc import Sequence

from multimon_core.compute.stats import Estimate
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


def harm_done(gain: Estimate, guards: Sequence[Guard]) -> list[str]:
    falls = [
        f"{GUARD_NAMES[one['name']]} fell by {-100 * one['change']['value']:.1f} points"
        for one in guards
        if one["change"] and not one["held"]
    ]
    if gain["high"] < 0:
        falls.insert(0, f"errors on held-out photos rose by {-100 * gain['value']:.1f} points")
    if not falls:
        return []
    return [f"The repair did harm: {' and '.join(falls)}. Do not use it. Try a lower --rate, or more photos."]


def no_help(gain: Estimate, by_sight: Estimate, over_plain: Estimate) -> list[str]:
    if gain["low"] <= 0:
        return [
            f"The repair did not help: its gain on held-out photos, {_points(gain)}, could be chance. "
            "It may need more photos, or the image vectors may not show these differences."
        ]
    if by_sight["low"] <= 0:
        return [
            f"The repair did not help with seeing. It gained {_points(gain)} on held-out photos, but also "
            f"{100 * (gain['value'] - by_sight['value']):.1f} with the photos shuffled, by learning which captions "
            f"are likelier. That leaves {_points(by_sight)}."
        ]
    if over_plain["low"] <= 0:
        return [
            "The edited captions did not help. Plain training on the same photos does about as well: "
            f"the gain over it is {_points(over_plain)}."
        ]
    return []


def unmeasured(guards: Sequence[Guard]) -> list[str]:
    return [
        f"Nothing shows that the repair spared {GUARD_NAMES[one['name']]}, which could not be measured. "
        + _REMEDIES[one["name"]]
        for one in guards
        if one["change"] is None and not one["held"]
    ]


def praise(wrong_before: float, by_sight: Estimate, over_plain: Estimate) -> str:
    return (
        f"The repair helped. It removed {by_sight['value'] / wrong_before:.0%} of the errors on held-out photos by "
        f"sight, which is {_points(by_sight)}. It beat plain training by {_points(over_plain)}, and broke no guard."
    )


def _points(change: Estimate) -> str:
    return f"{100 * change['value']:.1f} points ({100 * change['low']:.1f} to {100 * change['high']:.1f})"
