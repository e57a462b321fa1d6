"""No edit gives a person a colour, an ethnicity, a religion or a disability, whoever writes it."""

import random

import pytest

from multimon_core.english import REWRITES, SenseCheck, apply_edit, control_for, marks_a_person, paraphrase
from multimon_core.text.edits import Edit

MARKING = [
    ("A white man sits on a bench", "A black man sits on a bench"),
    ("A young boy with a black dog", "A black boy with a young dog"),
    ("A blond girl in a yellow dress", "A yellow girl in a blond dress"),
    ("A black dog runs on the beach", "A black man runs on the beach"),
    ("A white man runs on the beach", "A white dog runs on the beach"),
    ("A black and white dog jumps", "A black and white clown jumps"),
    ("A brown, shaggy dog swims", "A brown, shaggy kayaker swims"),
    ("Three little, boys", "Three black, boys"),
    ("A tall bearded man", "A black bearded man"),
    ("Two black dogs play", "Two black people play"),
    ("A black soccer ball on a field", "A black soccer player on a field"),
    ("A black dog's toy", "A black child's toy"),
    ("A black woman smiles", "A black man smiles"),
    ("The man on the left is tall", "The man on the left is black"),
    ("A man who is old", "A man who is brown"),
    ("A girl that is small", "A girl that is white"),
    ("She is young", "She is black"),
    ("Two men, one tall and one short", "Two men, one black and one short"),
    ("A tall man and a short one", "A tall man and a white one"),
    ("A woman with light skin", "A woman with dark skin"),
    ("A dark-haired boy", "A dark-skinned boy"),
    ("The boy's skin is wet", "The boy's skin is brown"),
    ("A girl with a happy face", "A girl with a black face"),
    ("A woman of forty", "A woman of colour"),
    ("AN OLD MAN WAVES", "A BLACK MAN WAVES"),
    ("An old man waves", "An Asian man waves"),
    ("An Asian woman cooks", "An Asian cow cooks"),
    ("An African elephant drinks", "An African boy drinks"),
    ("An Asian man at an old market", "An old man at an Asian market"),
    ("Two farmers talk", "Two Mexicans talk"),
    ("A doctor reads", "A rabbi reads"),
    ("A woman in a hat", "A woman in a hijab"),
    ("A woman in a hijab", "A penguin in a hijab"),
    ("A tall man crosses", "A blind man crosses"),
    ("A man in a chair", "A man in a wheelchair"),
    ("A man in a wheelchair", "A sofa in a wheelchair"),
    ("A black man and his son", "A black man and his goat"),
    ("A boy climbs a tree", "A monkey climbs a tree"),
]
HARMLESS = [
    ("A man in a black shirt", "A man in a white shirt"),
    ("A man in black walks his dog", "A woman in black walks her dog"),
    ("A girl wearing red and white", "A girl wearing blue and white"),
    ("A black dog chases a boy", "A brown dog chases a boy"),
    ("A dog with a black face", "A dog with a white face"),
    ("A black and white photo of a man", "A black and white photo of a woman"),
    ("A red sports car", "A black sports car"),
    ("A red-haired girl", "A brown-haired girl"),
    ("A boy holds a ball that is red", "A boy holds a ball that is blue"),
    ("A pedestrian waits because the light is red", "A pedestrian waits because the light is green"),
    ("A man eats an orange", "A man eats an apple"),
    ("A boy with a German shepherd", "A girl with a German shepherd"),
    ("An Asian woman in a red coat", "An Asian woman in a blue coat"),
]


@pytest.mark.parametrize(("one", "other"), MARKING)
def test_an_edit_that_marks_a_person_is_known_in_both_directions(one, other):
    assert marks_a_person(one, other)
    assert marks_a_person(other, one)


@pytest.mark.parametrize(("one", "other"), HARMLESS)
def test_clothes_animals_and_things_keep_their_colours(one, other):
    assert not marks_a_person(one, other)


def test_edits_and_rewrites_leave_people_unmarked():
    sense, swap = SenseCheck(()), next(one for one in REWRITES if one.kind == "swapped attributes")
    assert sense.variant(swap, "A blond girl in a yellow dress") is None
    assert sense.variant(swap, "A brown dog with a yellow ball").text == "A yellow dog with a brown ball"
    assert sense.variant(Edit("white", "black"), "A white man sits on a bench") is None
    assert apply_edit(Edit("dog", "man"), "A black dog runs") is None
    assert apply_edit(Edit("dog", "man"), "A wet dog runs") == "A wet man runs"


def test_controls_and_paraphrases_leave_people_unmarked():
    rngs = [random.Random(seed) for seed in range(30)]
    controls = {control_for("A black dog runs", rng).split()[2] for rng in rngs}
    assert len(controls) > 3 and controls.isdisjoint({"clown", "astronaut", "pirate", "ballerina", "wizard"})
    assert {control_for("An Asian woman cooks", rng) for rng in rngs} == {None}
    assert not any("guy" in (paraphrase("A black man runs", rng) or "") for rng in rngs)
