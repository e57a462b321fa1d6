"""Whether a difference matters to the subdomain, in a language model's opinion."""

from collections.abc import Sequence

from multimon_core.jobs.work import Work
from multimon_core.pairs.categorizing.proposing import shown
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.replies import yes_or_no
from multimon_core.text.chat import Request


def judge(work: Work, pairs: Sequence[Pair], steer: str) -> None:
    """Set `matters` on as many pairs as the budget allows."""
    template = work.template("judge_difference")
    limit = work.replies.short_limit(slow=not work.models.language_model().strong, few=1)
    requests = [Request(template.fill(topic=steer, pair=shown(pair)), limit, seed=work.settings.seed) for pair in pairs]
    for pair, reply in zip(
        pairs, work.replies.answers(template, requests[: work.replies.affordable(requests)]), strict=False
    ):
        pair.matters = yes_or_no(reply)
