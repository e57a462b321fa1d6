import numpy as np

from multimon_core.captions.contents import LISTS, Inventory
from multimon_core.captions.second_opinion import with_best_matches

KNOWN = frozenset({"cake", "dog", "horse"})
LOOKS = dict(zip(sorted(KNOWN), np.eye(3), strict=True))


def test_a_dog_that_the_detector_took_for_a_horse_may_be_there_unless_the_lists_deny_it():
    inventories = [Inventory(KNOWN, {"horse"}, {"horse"}, source) for source in (LISTS, "detr", "detr")]
    images = np.array([LOOKS["dog"], LOOKS["dog"] + LOOKS["horse"] / 2, LOOKS["horse"] + LOOKS["dog"] / 2])
    result = with_best_matches(inventories, images, lambda names: np.array([LOOKS[name] for name in names]))
    assert [inventory.possible for inventory in result] == [{"horse"}, {"dog", "horse"}, {"horse"}]
    assert all(inventory.seen == {"horse"} for inventory in result)
