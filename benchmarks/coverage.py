"""How widely the top of a scrape spreads, beside the pairs that the verifier confirms in order of cosine.

Topics are 40 k-means clusters of the reference encoder's vectors, which the scrape never sees. A pair differs in one
way if the list marks one place in it, of at most three words in each text. Kinds are those of the pairs' key edits.
"""

import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

from common import describe_hardware, parser
from corpora import CLIP, NAMES, read_captions
from sklearn.cluster import KMeans

from multimon_core.api import Multimon
from multimon_core.english import kind_of
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed_rows
from multimon_core.pairs.scoring.key_edits import key_edits
from multimon_core.pairs.scoring.scores import CachedVerifier
from multimon_core.pairs.scoring.severity import severities
from multimon_core.pairs.steering.topics import topic_vectors
from multimon_core.progress import SILENT
from multimon_core.readers.corpus import read_corpus
from multimon_core.search.engines import find_pairs
from multimon_core.text.edits import Texts
from multimon_core.text.words import content_words, lined_up

TOP = 150
THRESHOLD = 0.9
TOPICS = 40


def in_cosine_order(work: Work, texts: list[str]) -> tuple[list[Texts], int]:
    """The first pairs that the verifier confirms, and the checks that it took."""
    matches = find_pairs(embed_rows(work.models.encoder(), texts), THRESHOLD, work.models.device(), limit=20_000)
    candidates = [(texts[first], texts[second]) for first, second in matches.pairs.tolist()]
    needed, checker = work.settings.min_different, CachedVerifier(work)
    confirmed: list[int] = []
    for start in range(0, len(candidates), 64):
        scores = checker.different(candidates[start : start + 64], only_above=needed)
        confirmed += [position for position, score in enumerate(scores, start) if score > needed]
        if len(confirmed) >= TOP:
            return [candidates[position] for position in confirmed[:TOP]], confirmed[TOP - 1] + 1
    return [candidates[position] for position in confirmed], len(candidates)


def differs_in_one_way(pair: Texts) -> bool:
    places = lined_up(*pair)
    if len(places) != 1:
        return False
    return all(len(content_words(text[start:end])) <= 3 for text, (start, end) in zip(pair, places[0], strict=True))


def report(work: Work, method: str, pairs: list[Texts], checks: int, topic_of: dict[str, int]) -> None:
    found = [kind_of(edit) if edit else None for edit in key_edits(work, pairs)]
    kinds = Counter(kind.name for kind in found if kind)
    largest = max(kinds.values(), default=0)
    measured = [value for value in severities(work.models.encoder(), pairs, SILENT) if value is not None]
    print(f"  {method}: {len(pairs)} pairs from {checks:,} checks, median severity {median(measured):.2f}")
    print(
        f"    {len(kinds)} known kinds, the largest with {largest / len(pairs):.0%} of the pairs; "
        f"{found.count(None) / len(pairs):.0%} of no known kind"
    )
    for rows in (10, 40, TOP):
        first = pairs[:rows]
        texts = Counter(text for pair in first for text in pair)
        print(
            f"    first {rows:3}: {sum(map(differs_in_one_way, first)) / len(first):4.0%} differ in one way, "
            f"{len({kind.name for kind in found[:rows] if kind}):2} kinds, "
            f"{len({topic_of[text] for text in texts}) / TOPICS:4.0%} of topics, "
            f"the most frequent text {max(texts.values())} times",
            flush=True,
        )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--corpora", nargs="+", choices=NAMES, default=NAMES)
    options.add_argument("--tuning", action="store_true", help="use the part for tuning, not the held-out one")
    options.add_argument("--db", type=Path, help="a new database to keep the scrapes in, one session for each corpus")
    arguments = options.parse_args()
    if arguments.db and arguments.db.exists():
        options.error(f"{arguments.db} exists, and the verdicts in it would not be counted as checks")
    describe_hardware(arguments.device)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.corpora:
            corpus = Path(folder, f"{name}.txt")
            corpus.write_text("\n".join(read_captions(arguments.data, name, not arguments.tuning)), encoding="utf-8")
            database = arguments.db or Path(folder, "coverage.db")
            with Multimon(name, database, encoder=CLIP, llm="none", device=arguments.device) as multimon:
                result = multimon.scrape(corpus, top=TOP, threshold=THRESHOLD)
                print(f"{name}: {result['candidates']:,} candidates, base rate {result['base_rate']:.3%}")
                work = Work(multimon.session, multimon.settings, multimon._runner.model_cache, SILENT, 0)
                texts = list(read_corpus([str(corpus)]).texts)
                clusters = KMeans(TOPICS, n_init=3, random_state=0).fit_predict(topic_vectors(work, texts))
                topic_of = dict(zip(texts, clusters.tolist(), strict=True))
                scraped = [(pair["text_a"], pair["text_b"]) for pair in result["pairs"]]
                report(work, "scrape", scraped, result["checked"], topic_of)
                report(work, "cosine order", *in_cosine_order(work, texts), topic_of)


if __name__ == "__main__":
    main()
