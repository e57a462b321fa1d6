"""A trial is made only where the photo's captions leave no doubt that the edited one is false."""

from collections import Counter

import pytest

from multimon_core.english import REWRITES
from multimon_core.harm.photos import Photo
from multimon_core.harm.trials import Editor
from multimon_core.media.pictures import Picture
from multimon_core.progress import SILENT
from multimon_core.text.edits import Edit


def editor_for(*photos):
    """Each photo is given as its captions, parted by `|`."""
    return Editor([Photo(str(n), Picture(str(n)), own.split("|")) for n, own in enumerate(photos)], 0, SILENT)


def supports(edit, photo, opposite):
    """Of the trials on the photo, where another one has the edit's opposite."""
    trials = editor_for(photo, opposite).balanced([Edit(*edit.split("/"))], 10)
    return [trial.support for trial in trials if trial.photo.name == "0"]


@pytest.mark.parametrize(
    ("edit", "photo", "opposite", "support"),
    [
        ("red/blue", "A red car", "A blue car", 1),
        ("left/right", "A ball on the left side", "A ball on the right side", 1),
        ("red/blue", "A red car|A crimson car by a green door|A car", "A blue car", 2),
        ("sitting/standing", "A man is sitting|A man sits|A guy sits down", "A man is standing", 3),
        ("two/three", "Two dogs play|A pair of dogs|2 dogs", "Three dogs play", 3),
        ("large/small", "A large dog|A big dog", "A small dog|A little dog", 2),
        ("rot/blau", "Ein Auto, rot|Das Auto ist rot", "Ein Auto, blau", 2),
    ],
)
def test_support_counts_the_captions_that_bear_the_word_out(edit, photo, opposite, support):
    assert supports(edit, photo, opposite) == [support]


@pytest.mark.parametrize(
    ("edit", "photo", "opposite"),
    [
        pytest.param("red/blue", "A red car|A car|A parked car", "A blue car", id="one writer of several"),
        pytest.param("red/blue", "A red shirt|A red top|A green jacket", "A blue shirt", id="a third colour"),
        pytest.param("two/three", "Two dogs play|Two dogs|Four dogs", "Three dogs play", id="another count"),
        pytest.param("large/small", "A large dog", "A small dog", id="one writer's opinion"),
        pytest.param("red/orange", "A red car", "An orange car", id="neighbouring shades"),
        pytest.param("jacket/shirt", "A man in a jacket", "A man in a shirt", id="true together"),
        pytest.param("slowly/quickly", "A car moves slowly", "A car moves quickly", id="not in a still photo"),
        pytest.param("sitting/standing", "A vase is sitting here", "A man is standing", id="a thing has no posture"),
        pytest.param("man/woman", "A man waves|A man in a crowd", "A woman waves", id="others may be there"),
        pytest.param("man/woman", "A man waves|A man in the distance", "A woman waves", id="far away"),
        pytest.param("boy/man", "A young boy waves|A young boy", "A man waves|A man", id="a young man"),
        pytest.param("up/down", "A man picking up a rock", "A man climbing down a rock", id="part of a verb"),
        pytest.param("front/side", "A man in front of a bus", "The side of a bus", id="part of a preposition"),
    ],
)
def test_a_doubtful_edit_is_no_trial(edit, photo, opposite):
    assert supports(edit, photo, opposite) == []


def test_training_keeps_what_one_writer_says():
    editor = editor_for("A large dog|A dog|A pet")
    assert [trial.edited for trial in editor.applications(Edit("large", "small"))] == ["A small dog"]


def test_the_best_borne_out_photos_come_first_and_edits_spread_over_photos():
    agreed, less = "A red car|A red van|A red bus", "A red car|A red van|A bus"
    editor = editor_for(*[less] * 6, agreed, agreed, "A blue car", "A yellow car")
    trials = editor.balanced([Edit("red", "blue"), Edit("red", "yellow")], 4)
    assert Counter(trial.photo.name for trial in trials) == dict.fromkeys("6789", 1)


def test_swapped_attributes_need_both_to_be_borne_out():
    swap = [one for one in REWRITES if one.kind == "swapped attributes"]
    sure, unsure = "A red hat and a blue ball|A blue ball by a red hat", "A red hat and a blue ball|A hat and a ball"
    trials = editor_for(unsure, sure, unsure, sure).balanced(swap, 10)
    assert sorted((trial.photo.name, trial.support) for trial in trials) == [("1", 2), ("3", 2)]


def test_no_trial_marks_a_person_or_calls_one_an_animal():
    editor = editor_for("A white man waves", "A black dog runs", "A man sits", "A man smiles|An Asian man smiles")
    for edit in ("white/black", "man/dog", "dog/man"):
        assert list(editor.applications(Edit(*edit.split("/")))) == []
    assert [trial.caption for trial in editor.applications(Edit("man", "boy"))] == ["A man sits"]


def test_the_control_trades_what_most_captions_name_and_never_a_person():
    editor = editor_for("A man rides a bike|A woman on a bike", "A black dog runs", "A man waves", "A bus|Rain|Fog")
    assert {(trial.edit.before, trial.edit.after) for trial in editor.control(10)} == {("bike", "dog"), ("dog", "bike")}
