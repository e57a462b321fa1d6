"""Pairs with made-up scores, for tests of what happens after scoring."""

from multimon_core.pairs.pair import NAME, Pair
from multimon_core.pairs.queries import save_pairs
from multimon_core.store.findings import add_finding
from multimon_core.text.words import family

HOSTILE = [
    '=HYPERLINK("x")',
    "'=already quoted",
    "-5°C and @home, +1",
    "a [red] light [/b] :smile:",
    "\x1b]0;pwned\x07\x1b[2Jescape",
    '<script>alert(1)</script> & "quotes"',
    "line\r\nbreak\tand tab",
    "'); DROP TABLE cases; --",
    "  padded 犬 🚗 ",
]


def pair(text_a, text_b, similarity=0.95, different=0.9, **fields):
    failure = similarity >= 0.88 and different > 0.5
    fields = {"priority": similarity, "source": "scraped", "severity": similarity} | fields
    fields |= {"collides": similarity >= 0.88, "verified": different > 0.5}
    return Pair(text_a, text_b, similarity, different, failure, family(text_a, text_b), **fields)


def fill(session, count=10):
    """Pairs in falling order of cosine, filed in turn under Direction and Colour. Returns their ids."""
    direction, colour = (add_finding(session, NAME, name, f"About {name}.", "test") for name in ("Direction", "Colour"))
    pairs = [
        pair(f"Car {n} is red", f"Car {n} is blue", 0.99 - n / 1000, finding_id=colour)
        if n % 2
        else pair(f"Bus {n} goes up", f"Bus {n} goes down", 0.99 - n / 1000, finding_id=direction)
        for n in range(count)
    ]
    return save_pairs(session, pairs)
