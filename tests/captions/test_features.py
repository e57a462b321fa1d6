from multimon_core.captions.contents import LISTS, Inventory
from multimon_core.captions.features import objects_borne_out
from multimon_core.captions.themes import Theme
from multimon_core.english import ClaimKind


def test_a_caption_s_object_is_a_feature_only_with_some_sign_of_it_in_the_image():
    known = frozenset({"knife"})
    images = {
        "a faint box": (Inventory(known, set(), {"knife"}, "detr"), 0.0),
        "looks like it": (Inventory(known, set(), set(), "detr"), 3.0),
        "no sign": (Inventory(known, set(), set(), "detr"), 2.0),
        "the lists have the last word": (Inventory(known, set(), set(), LISTS), 3.0),
    }
    inventories, alignments = zip(*images.values(), strict=True)
    knife = Theme(ClaimKind.OBJECT, "knife", {row: [] for row in range(len(images))}, dict(enumerate(alignments)))
    unnamed = Inventory(known, set(), {"knife"}, "detr")
    assert objects_borne_out([knife], [*inventories, unnamed]) == {0: {"knife"}, 1: {"knife"}}
