"""Repairs an encoder on some photos, and measures its search of other photos against their lists, columns and captions.

It reads coco/, fashion/, flickr8k/ and imagenette/. Each table is cut in two by its rows: `repair` gets the first 5/8,
and only the rest is searched. All COCO photos are also searched with the repair that was made on Flickr8k. The queries
and their right answers are made here, and not by the product.
"""

import csv
import json
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import describe_hardware, parser
from corpora import CLIP

from multimon_core.api import Multimon
from multimon_core.compute.vectors import unit_rows
from multimon_core.english import with_article
from multimon_core.harm.photo_vectors import embed_pictures
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.model_cache import ModelCache
from multimon_core.progress import SILENT

TOP = 5
# Each list was written for a finished parser and measured once, and the parser then learned from the first two.
DENIALS = Path(__file__).with_name("model-written-denials.tsv")
CONTRASTS = [
    "red blue green yellow black white brown pink orange", "two three four", "boy girl", "man woman", "boys girls",
    "men women", "sitting standing", "sits stands", "running walking", "runs walks", "small large", "young old",
]  # fmt: skip
NO_NEIGHBOURS = {"a", "an", "the", "and", "is", "are", "in", "on", "with", "of", "at", "to", "his", "her", ".", ","}
# Model-written sentences that affirm, that affirm and deny, that deny and affirm, and that only deny.
SENTENCES = {
    "affirms": ["{x} can be seen here.", "There is {x} in the photo."],
    "affirms, then denies": ["There is {x} in the photo, but no {bare}.", "Here is {x}, though {y} is not visible."],
    "denies, then affirms": ["There is no {bare} in the photo, only {x}.", "{y} is missing, but {x} is there."],
    "only denies": ["The photo does not contain {y}.", "No {bare} can be seen here."],
}
Embed = Callable[[Sequence[str]], np.ndarray]


class Photos(NamedTuple):
    # Each with `image`, `captions`, and whatever else its table says.
    rows: list[dict]
    vectors: np.ndarray

    def part(self, searched: bool) -> "Photos":
        cut = len(self.rows) * 5 // 8
        chosen = slice(cut, None) if searched else slice(cut)
        return Photos(self.rows[chosen], self.vectors[chosen])

    def having(self, values: Callable[[dict], Sequence[str]]) -> dict[str, np.ndarray]:
        found: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(self.rows), dtype=bool))
        for place, row in enumerate(self.rows):
            for value in values(row):
                found[value][place] = True
        return dict(sorted(found.items()))


class Query(NamedTuple):
    thing: str
    other: str
    # For each photo: whether it is right, whether it is the rival's, and whether it shows what is not wanted.
    fitting: np.ndarray
    rivals: np.ndarray
    unwanted: np.ndarray

    def worded(self, wording: str) -> str:
        return wording.format(x=with_article(self.thing), y=with_article(self.other), thing=self.thing, bare=self.other)


class Bench:
    def __init__(self, opened: Multimon, data: Path, folder: Path, encoder: str) -> None:
        self.opened, self.data, self.folder, self.encoder = opened, data, folder, encoder

    def photos(self, table: str, chosen: slice = slice(None)) -> Photos:
        path, rows = self.data / table, {}
        with path.open() as stream:
            for row in map(json.loads, stream) if path.suffix == ".jsonl" else csv.DictReader(stream):
                own = rows.setdefault(row["image"], {"captions": []} | row | {"image": str(path.parent / row["image"])})
                own["captions"] += [row["caption"]] if "caption" in row else []
                own.pop("caption", None)
        kept, ready = list(rows.values())[chosen], path.with_name("images.clip.npy")
        if self.encoder == CLIP and ready.exists():
            return Photos(kept, unit_rows(np.load(ready)[chosen]))
        work = Work(self.opened.session, self.opened.settings, ModelCache(), SILENT, 0)
        return Photos(kept, embed_pictures(work, self.encoder, [Picture(row["image"]) for row in kept]))

    def repaired(self, name: str, photos: Photos, method: str, **options: object) -> str:
        table, vectors, out = self.folder / f"{name}.jsonl", self.folder / f"{name}.npy", self.folder / name
        if not out.exists():
            table.write_text("".join(json.dumps(row) + "\n" for row in photos.rows))
            np.save(vectors, photos.vectors)
            started = time.perf_counter()
            options |= {"objects": table} if "objects" in photos.rows[0] else {}
            result = self.opened.repair(table, out, image_embeddings=vectors, method=method, **options)
            print(f"Repaired on {len(photos.rows):,} photos of {name} in {time.perf_counter() - started:.0f} s.")
            print(f"  {result['verdict']}")
        return str(out)

    def compare(self, title: str, repaired: str, measure: Callable[[Embed], dict[str, float]]) -> None:
        before, after = (measure(self._embedding(name)) for name in (self.encoder, repaired))
        print(f"{title}:")
        print("".join(f"  {name}: {before[name]:.1%} → {after[name]:.1%}\n" for name in before), end="", flush=True)

    def _embedding(self, encoder: str) -> Embed:
        def embed(texts: Sequence[str]) -> np.ndarray:
            corpus, out, distinct = self.folder / "texts.txt", self.folder / "texts.npy", sorted(set(texts))
            corpus.write_text("\n".join(" ".join(text.split()) for text in distinct))
            out.unlink(missing_ok=True)
            self.opened.job("embed", corpus=[corpus], out=out, encoder=encoder)
            rows = dict(zip(distinct, unit_rows(np.load(out)), strict=True))
            return np.stack([rows[text] for text in texts])

        return embed


def denials(things: dict[str, np.ndarray], others: dict[str, np.ndarray], fewest: int) -> list[Query]:
    queries = (
        Query(thing, other, has & ~unwanted, has & unwanted, unwanted)
        for thing, has in things.items()
        for other, unwanted in others.items()
    )
    return [query for query in queries if min(query.fitting.sum(), query.rivals.sum()) >= fewest]


def two_word_queries(photos: Photos, fewest: int) -> list[Query]:
    """A photo fits "red shirt" if a caption has that phrase, and none has "blue shirt"."""
    saying = photos.having(
        lambda row: [" ".join(two) for one in row["captions"] for two in pairwise(one.lower().split())]
    )
    queries = []
    for word, other in (pair for words in CONTRASTS for pair in permutations(words.split(), 2)):
        for phrase, own in saying.items():
            if word in (words := phrase.split()) and NO_NEIGHBOURS.isdisjoint(words) and other not in words:
                rival = " ".join(other if one == word else one for one in words)
                if rival in saying and min((own & ~saying[rival]).sum(), (saying[rival] & ~own).sum()) >= fewest:
                    fitting, rivals = own & ~saying[rival], saying[rival] & ~own
                    queries.append(Query(phrase, rival, fitting, rivals, rivals))
    return queries


def settled_only(queries: Sequence[Query], photos: Photos, fewest: int) -> list[Query]:
    """Without the photos whose captions have both words anywhere, as of a red shirt beside a blue car."""
    saying, settled = photos.having(lambda row: " ".join(row["captions"]).lower().split()), []
    for query in queries:
        word, other = set(query.thing.split()) ^ set(query.other.split())
        clear = saying[word] != saying[other]
        settled.append(query._replace(fitting=query.fitting & clear, rivals=query.rivals & clear))
    return [query for query in settled if min(query.fitting.sum(), query.rivals.sum()) >= fewest]


def search(asked: Sequence[tuple[Query, str]], photos: Photos, embed: Embed) -> np.ndarray:
    """For each query and wording: the shares of the top that are unwanted and that are right, and outranked."""
    figures = []
    vectors = embed([query.worded(wording) for query, wording in asked])
    for (query, _), cosines in zip(asked, vectors @ photos.vectors.T, strict=True):
        top = np.argsort(-cosines)[:TOP]
        outranked = (cosines[query.rivals][:, None] > cosines[query.fitting]).mean()
        figures.append((query.unwanted[top].mean(), query.fitting[top].mean(), outranked))
    return np.array(figures)


def searching(queries: Sequence[Query], wording: str, photos: Photos) -> Callable[[Embed], dict[str, float]]:
    def measure(embed: Embed) -> dict[str, float]:
        means = search([(query, wording) for query in queries], photos, embed).mean(axis=0)
        return dict(zip(("top 5 unwanted", "top 5 right", "outranked"), means, strict=True))

    return measure


def in_other_wordings(queries: Sequence[Query], wordings: list[str], photos: Photos, embed: Embed) -> dict[str, float]:
    """Each query takes three of the wordings, in turn. Those that still fail are named."""
    asked = [
        (query, wordings[(3 * at + turn) % len(wordings)]) for at, query in enumerate(queries) for turn in range(3)
    ]
    figures, used = search(asked, photos, embed), np.array([wording for _, wording in asked])
    failing = [wording for wording in wordings if figures[used == wording, 0].mean() > 0.25]
    print(f"  ({len(failing)} of {len(wordings)} wordings leave over a quarter unwanted: {failing[:6]})")
    return dict(zip(("top 5 unwanted", "top 5 right", "outranked"), figures.mean(axis=0), strict=True))


def choices(photos: Photos, embed: Embed) -> dict[str, float]:
    """As in NegBench, a true sentence stands against three false ones, so chance is a quarter.

    A photo's first listed thing is present. The absent one is that which most often goes with its things.
    """
    together = Counter(pair for row in photos.rows for pair in permutations(row["objects"], 2))
    things, sets, places = sorted({one for row in photos.rows for one in row["objects"]}), defaultdict(list), []
    for place, row in enumerate(photos.rows):
        if not row["objects"]:
            continue
        present, absent = row["objects"][0], [one for one in things if one not in row["objects"]]
        likeliest = max(absent, key=lambda other: sum(together[one, other] for one in row["objects"]))
        true, false = Query(present, likeliest, *[np.empty(0)] * 3), Query(likeliest, present, *[np.empty(0)] * 3)
        forms = {form: wordings[place % 2] for form, wordings in SENTENCES.items()}
        places.append(place)
        for form, wording in forms.items():
            mixed = form if "then" in form else "affirms, then denies"
            wrong = [false.worded(forms[one]) for one in ("affirms", mixed, "only denies")]
            sets[form] += [text[0].upper() + text[1:] for text in (true.worded(wording), *wrong)]
    vectors = embed([text for own in sets.values() for text in own]).reshape(len(sets), len(places), 4, -1)
    right = (np.einsum("fpcd,pd->fpc", vectors, photos.vectors[places]).argmax(axis=2) == 0).mean(axis=1)
    return dict(zip(sets, right, strict=True)) | {"all": right.mean()}


def retrieval(photos: Photos, embed: Embed, each: int) -> dict[str, float]:
    owned = [(place, caption) for place, row in enumerate(photos.rows) for caption in row["captions"][:each]]
    found = (embed([caption for _, caption in owned]) @ photos.vectors.T).argmax(axis=1)
    return {f"at 1, of {len(owned):,} captions": np.mean(found == [place for place, _ in owned])}


def zero_shot(photos: Photos, embed: Embed) -> dict[str, float]:
    classes = sorted({row["label"] for row in photos.rows})
    found = (photos.vectors @ embed([f"a photo of {with_article(one)}." for one in classes]).T).argmax(axis=1)
    return {"accuracy": np.mean([classes[best] == row["label"] for best, row in zip(found, photos.rows, strict=True)])}


def on_coco(bench: Bench, photos: Photos, repaired: str, title: str, fewest: int) -> list[Query]:
    having = photos.having(lambda row: row["objects"])
    queries, title = denials(having, having, fewest), f"{len(photos.rows)} COCO photos, repaired on {title}"
    bench.compare(f'{title}, {len(queries)} of "X without Y"', repaired, searching(queries, "{x} without {y}", photos))
    bench.compare(f"{title}, the choice among four sentences", repaired, lambda embed: choices(photos, embed))
    return queries


def on_flickr(bench: Bench, method: str, most: int | None, every: int, each: int, reworded: bool) -> None:
    photos, coco = bench.photos("flickr8k/captions.csv", slice(most)), bench.photos("coco/images.jsonl")
    repaired, rest = bench.repaired("flickr8k", photos.part(False), method), photos.part(True)
    queries, title = two_word_queries(rest, fewest=5), f"{len(rest.rows):,} other Flickr8k photos"
    bench.compare(f"{title}, {len(queries)} two-word queries", repaired, searching(queries, "{thing}", rest))
    settled = settled_only(queries, rest, fewest=5)
    bench.compare(f"The {len(settled)} that captions settle", repaired, searching(settled, "{thing}", rest))
    bench.compare(f"{title}, retrieval", repaired, lambda embed: retrieval(rest, embed, each))
    labelled = bench.photos("imagenette/images.csv", slice(None, None, every))
    bench.compare(f"{len(labelled.rows):,} Imagenette photos", repaired, lambda embed: zero_shot(labelled, embed))
    bench.compare("COCO photos, retrieval", repaired, lambda embed: retrieval(coco, embed, each))
    queries, wordings = on_coco(bench, coco, repaired, "Flickr8k", fewest=8), defaultdict(list)
    with DENIALS.open() as stream:
        for row in csv.DictReader(stream, delimiter="\t"):
            wordings[row["list"]].append(row["wording"])
    for use, own in wordings.items() if reworded else ():
        measure = partial(in_other_wordings, queries, own, coco)
        bench.compare(f"The same queries in {len(own)} wordings of list {use}", repaired, measure)


def on_own_coco(bench: Bench, method: str) -> None:
    photos = bench.photos("coco/images.jsonl")
    on_coco(bench, photos.part(True), bench.repaired("coco", photos.part(False), method), "the others", fewest=5)


def on_shop(bench: Bench, method: str, most: int | None) -> None:
    photos = bench.photos("fashion/products.csv", slice(most))
    repaired, rest = bench.repaired("shop", photos.part(False), method, attribute=["colour"]), photos.part(True)
    kinds, colours = (rest.having(lambda row, column=column: [row[column].lower()]) for column in ("type", "colour"))
    queries, title = denials(kinds, colours, fewest=4), f"{len(rest.rows):,} other photos of the shop"
    measure = searching(queries, "{thing} that are not {bare}", rest)
    bench.compare(f'{title}, {len(queries)} of "X that are not COLOUR"', repaired, measure)
    bench.compare(f"{title}, retrieval", repaired, lambda embed: retrieval(rest, embed, 1))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--encoder", default=CLIP)
    options.add_argument("--method", default="queries")
    options.add_argument("--tables", nargs="+", default=["flickr8k", "coco", "shop"])
    options.add_argument("--flickr8k", type=int, help="use only so many of its first photos")
    options.add_argument("--shop", type=int, help="use only so many of its first photos")
    options.add_argument("--every", type=int, default=4, help="use only every so-manieth photo of Imagenette")
    options.add_argument("--captions", type=int, default=2, help="how many of each photo's captions search for it")
    options.add_argument("--no-wordings", dest="wordings", action="store_false", help="ask only `X without Y`")
    options.add_argument("--keep", type=Path, help="a folder that keeps the repairs for a later run")
    arguments = options.parse_args()
    describe_hardware(arguments.device)
    with tempfile.TemporaryDirectory() as scratch:
        folder, settings = arguments.keep or Path(scratch), {"encoder": arguments.encoder, "device": arguments.device}
        with Multimon("search", folder / "search.db", llm="none", **settings) as opened:
            bench = Bench(opened, arguments.data.resolve(), folder, arguments.encoder)
            if "flickr8k" in arguments.tables:
                on_flickr(
                    bench, arguments.method, arguments.flickr8k, arguments.every, arguments.captions, arguments.wordings
                )
            if "coco" in arguments.tables:
                on_own_coco(bench, arguments.method)
            if "shop" in arguments.tables:
                on_shop(bench, arguments.method, arguments.shop)


if __name__ == "__main__":
    main()
