"""The topic loop: new topics to try, in the manner of those that fail most."""

import re
from collections.abc import Sequence

from multimon_core.images.jobs import LAST_SUGGESTIONS, SuggestedTopic, SuggestedTopics, WithTopic
from multimon_core.images.pool import Pool
from multimon_core.images.topics import Topic, find_topic, list_topics, topic_text
from multimon_core.jobs.work import Work
from multimon_core.text.chat import Reply, Request
from multimon_core.text.strings import sameness_key, storable
from multimon_core.text.words import word_count

_ASPECTS = {
    "the place": ("indoors", "outdoors", "in a crowd"),
    "the weather and the light": ("at night", "in snow", "in black and white"),
    "the viewpoint and the distance": ("in close-up", "far away", "seen from above"),
    "its kind and its state, and what is near it": ("old and worn", "with a person", "partly hidden"),
}
_LIST_ITEM = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+(.+)$", re.MULTILINE)
_MOST_WORDS = 12
_MOST_EXPLORED = 10


def suggest_topics(work: Work, args: WithTopic) -> SuggestedTopics:
    """Subtopics, each with its count of matching images. Those of the second round come first, and empty ones last."""
    pool, parent = Pool.open(work), find_topic(work.session, args.topic)
    known = list_topics(work.session)
    if work.settings.llm == "none":
        names = [variation for variations in _ASPECTS.values() for variation in variations]
    else:
        work.progress.update("loading the language model")
        aspects = [{"topic": parent.text, "aspect": aspect} for aspect in _ASPECTS]
        first = _ask(work, "suggest_topics", aspects, len(known))
        halves = [{"topic": parent.text, "topics": _listing(half, known)} for half in (first[0::2], first[1::2])]
        names = _ask(work, "refine_topics", halves, len(known)) + first
        work.remember_language_model()
    taken, paths = {sameness_key(other.text) for other in known}, []
    for path in (f"{parent.name}/{name.removeprefix(parent.text + ' ')}" for name in names):
        if (key := sameness_key(topic_text(path))) not in taken:
            taken.add(key)
            paths.append(path)
    work.progress.update("counting matches")
    matches = zip(paths, pool.matching(work, paths, clearly=True), strict=True)
    found = [SuggestedTopic(name=path, matching=len(rows)) for path, rows in matches]
    result = SuggestedTopics(topic=parent.name, suggestions=sorted(found, key=lambda item: not item["matching"]))
    work.session.set(LAST_SUGGESTIONS, result)
    return result


def _ask(work: Work, name: str, values: Sequence[dict[str, str]], seed_offset: int) -> list[str]:
    template, limit = work.template(name), 600 if work.models.language_model().strong else 70
    requests = [Request(template.fill(**given), limit, 0.7, work.settings.seed + seed_offset) for given in values]
    replies = work.replies.answers(template, requests, "suggesting topics")
    return [line for reply in replies for line in topic_lines(reply)]


def _listing(ideas: Sequence[str], known: Sequence[Topic]) -> str:
    """A model follows the end of a list most, so the highest rates stand last. Few labels count for little."""
    explored = sorted((topic for topic in known if topic.rate["n"]), key=lambda topic: topic.rate["low"])
    lines = [*ideas, *(f"{topic.text} (fails on {topic.rate['rate']:.0%})" for topic in explored[-_MOST_EXPLORED:])]
    return "\n".join(f"- {line}" for line in lines)


def topic_lines(reply: Reply) -> list[str]:
    answer = reply.answer.rpartition("\n")[0] if reply.cut_off else reply.answer
    lines = _LIST_ITEM.findall(answer) or [line for line in answer.splitlines() if not line.rstrip().endswith(":")]
    cleaned = (re.sub(r"\(.*?\)|[*\"`]", "", storable(line[:200])).replace("/", " or ").strip(" .") for line in lines)
    return [" ".join(line.split()) for line in cleaned if 0 < word_count(line) <= _MOST_WORDS]
