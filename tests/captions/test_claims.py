import pytest

from multimon_core.captions.export import with_sentences
from multimon_core.captions.inputs import load_vocabulary
from multimon_core.english import SCENE_KINDS, ClaimKind, claims_in
from multimon_core.english.claims import sentences

COCO = load_vocabulary()


@pytest.mark.parametrize(
    ("text", "objects"),
    [
        ("Two hot dogs and a dog.", ["hot dog", "dog"]),
        ("It is hot. Dogs pant.", ["dog"]),
        ("A baby elephant, a baby, and a teddy bear", ["elephant", "person", "teddy bear"]),
        ("The toilet seat is up", ["toilet"]),
        ("A passenger train with passengers", ["train", "person"]),
        (
            "KNIVES, buses, mice, women, puppies and wine glasses",
            ["knife", "bus", "mouse", "person", "dog", "wine glass"],
        ),
        ("A carpet, a catalogue and a business", []),
    ],
)
def test_objects_are_found_in_any_number_and_by_their_longest_name(text, objects):
    assert [mention.object for mention in COCO.mentions(text)] == objects


@pytest.mark.parametrize(
    ("text", "objects"),
    [
        ("A purse lies on a sofa.", ["handbag", "couch"]),
        ("There are no people or cars, but a dog is there.", ["dog"]),
        ("A street without cars, buses or trucks.", []),
        ("The cat is not visible. A dog is.", ["dog"]),
        ("An orange cat at a bus stop.", ["cat"]),
        ("An orange on a desk.", ["orange"]),
        ('A sign reads "bus".', []),
    ],
)
def test_only_what_is_asserted_is_a_claim(text, objects):
    assert [claim.key for claim in claims_in(text, COCO) if claim.kind == ClaimKind.OBJECT] == objects


@pytest.mark.parametrize(
    ("text", "phrase", "words"),
    [
        ("The lungs are clear. A pleural effusion is noted.", "pleural effusion", "pleural effusion"),
        ("The bus is red.", "red bus", "bus is red"),
        ("A broken cell phone.", "broken cell phone", "broken cell phone"),
        ("Two red buses wait.", "red buses", "red buses"),
        ("A sign says “No. 5”.", 'the text "No. 5"', "“No. 5”"),
    ],
)
def test_open_claims_know_their_place(text, phrase, words):
    assert words in {text[slice(*claim.span)] for claim in claims_in(text, COCO) if claim.phrase == phrase}


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("Three brown puppies are sleeping.", {"count: three puppies", "action: dog sleeping"}),
        ("There are 4 men.", {"count: four people"}),
        ("A cat is under the bench.", {"relation: cat under a bench"}),
        ("A kitten sits beneath a bench.", {"relation: cat under a bench"}),
        ("A woman holding an umbrella", {"relation: person holding an umbrella"}),
        ("A man rides a horse.", {"relation: person riding a horse"}),
        ("A puppy chases a ball.", {"relation: dog chasing a sports ball"}),
        ("A dog catches the eye. The market offers fruit.", set()),
        ("A bicycle is to the left of a bus.", {"relation: bicycle left of a bus"}),
        ("There is a dog jumping.", {"action: dog jumping"}),
        ("The dog is not sleeping.", set()),
        ("The image shows a bus on the left.", set()),
        ("A bus can be seen nearby. In the background is a kite.", set()),
        ("Two of the dogs, in 2019.", set()),
    ],
)
def test_counts_actions_and_relations_are_claims(text, claims):
    assert {f"{one.kind}: {one.phrase}" for one in claims_in(text, COCO) if one.kind in SCENE_KINDS} == claims


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("Close by, a ladder catches the eye.", ["ladder"]),
        ("A dog runs on the grass.", ["grass"]),
        ("Street signs on a pole.", ["street", "signs", "street signs", "pole"]),
        ("A butterfly slowly lands.", ["butterfly"]),
        ("There is cardiomegaly.", ["cardiomegaly"]),
    ],
)
def test_verbs_and_adverbs_name_no_thing_but_nouns_that_look_like_them_do(text, phrases):
    assert [claim.phrase for claim in claims_in(text, COCO) if claim.kind == ClaimKind.PHRASE] == phrases


def test_a_denied_finding_is_no_claim():
    assert not list(claims_in("No pleural effusion, edema or mass. Negative for pneumothorax.", COCO))


def test_sentences_are_split_and_removed_whole():
    text = 'Dr. Lee is 1.8 m tall. He says "Stop. Go." to a dog!\n\nIt runs'
    spans = list(sentences(text))
    assert (text[slice(*spans[0])], text[slice(*spans[-1])]) == ("Dr. Lee is 1.8 m tall.", "It runs")
    assert with_sentences(text, dict.fromkeys(spans[1:-1], "")) == "Dr. Lee is 1.8 m tall.\n\nIt runs"
    assert with_sentences(text, dict.fromkeys(spans, "")) == ""


def test_a_list_s_own_names_beat_loose_synonyms():
    vocabulary = load_vocabulary()
    assert vocabulary.adopt(["desk", "Sofa", "scalpel"]) == {"desk": "desk", "Sofa": "couch", "scalpel": "scalpel"}
    assert [m.object for m in vocabulary.mentions("desks, scalpels and a table")] == ["desk", "scalpel", "dining table"]
