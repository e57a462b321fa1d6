"""Every field that the release printed or exported is still there, with its type."""

import pytest

from .fields import Fields
from .interface import recorded
from .tours import TOURS


@pytest.mark.parametrize("tour", TOURS)
def test_no_field_is_gone_or_changed(tour, cli, request):
    fields = Fields(cli)
    tour(fields, request.getfixturevalue)
    broken = fields.broken(recorded("fields.json")[tour.__name__])
    assert not broken, "\n".join(broken)


def test_a_field_may_be_added_but_not_lost_or_retyped():
    released, now = Fields(cli=None), Fields(cli=None)
    released.note("pairs", {"pairs": [{"id": 1, "note": None, "label": "keep", "rate": 1}]})
    now.note("pairs", {"pairs": [{"id": "1", "note": "a note", "rate": 0.5, "new": True}]})
    assert now.broken(released.seen()) == [
        "pairs: .pairs[].id was number, and is string",
        "pairs: .pairs[].label is gone",
    ]
