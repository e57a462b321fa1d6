"""Whether an image really lacks what its caption claims. Alignment only raises the doubt."""

from collections.abc import Iterable, Sequence

from multimon_core.captions.collection import Collection
from multimon_core.captions.contents import LISTS, REFERENCES, Inventory
from multimon_core.captions.features import ALIGNMENT
from multimon_core.captions.themes import Theme
from multimon_core.english import SCENE_KINDS, Claim, ClaimKind, YesNo, claimed_count, existence_question, read_strictly
from multimon_core.jobs.work import Work
from multimon_core.text.words import stems
from multimon_core.vision.questions import Query, VisualQA

# An image that matches a claim this well is believed, whatever a model says. With no model, a lower bar decides.
BELIEVED, BELIEVED_UNCHECKED = 2.5, 1.0
# A slow model is given tokens for little more than its yes or no.
_FEW_TOKENS = 14


class ClaimChecker:
    def __init__(
        self,
        work: Work,
        collection: Collection,
        inventories: Sequence[Inventory],
        references: Sequence[list[Claim] | None],
    ) -> None:
        self._collection, self._inventories = collection, inventories
        self._vqa = None if work.settings.vlm == "none" else VisualQA.helper(work)
        self._described = [
            None
            if claims is None
            else {word for claim in claims if claim.kind not in SCENE_KINDS for word in stems(claim.phrase)}
            for claims in references
        ]
        self.unchecked = not (self._vqa or any(references) or any(inventory.known for inventory in inventories))
        # The claims, each with its row, on which the model gave no answer. They are left to alignment alone.
        self.unanswered: set[tuple[Theme, int]] = set()

    def judge_of(self, theme: Theme, row: int) -> str | None:
        """Who has the last word on this claim about this image."""
        inventory = self._inventories[row]
        if theme.kind == ClaimKind.OBJECT and theme.key in inventory.known:
            return inventory.source
        if self._most_there(theme, row) is not None:
            return inventory.source
        if self._vqa:
            return ALIGNMENT if (theme, row) in self.unanswered else self._vqa.model.name
        if theme.kind in SCENE_KINDS:
            return None
        if self.unchecked:
            return ALIGNMENT
        return None if self._described[row] is None else REFERENCES

    def _most_there(self, theme: Theme, row: int) -> int | None:
        """For a count, how many of its thing the detector could see, if it looked for them."""
        inventory, thing = self._inventories[row], theme.key.partition(" ")[2]
        if theme.kind == ClaimKind.COUNT and inventory.counts is not None and thing in inventory.known:
            return inventory.counts[thing]
        return None

    def is_slow(self, theme: Theme, row: int) -> bool:
        return self._vqa is not None and self.judge_of(theme, row) == self._vqa.model.name

    def doubted(self, theme: Theme) -> list[int]:
        """The rows that nothing quick has cleared."""
        return [row for row in theme.mentions if self._is_doubted(theme, row)]

    def _is_doubted(self, theme: Theme, row: int) -> bool:
        judge, described = self.judge_of(theme, row), self._described[row] or set()
        if judge is None or (theme.kind == ClaimKind.OBJECT and theme.key in self._inventories[row].possible):
            return False
        if (most := self._most_there(theme, row)) is not None:
            # A caption need not count the things in the background, so only too high a count is false.
            return claimed_count(theme.key) > most
        if theme.kind not in SCENE_KINDS and any(
            described >= set(stems(claim.phrase)) for _, claim in theme.mentions[row]
        ):
            return False
        return judge == LISTS or theme.alignment[row] < (BELIEVED_UNCHECKED if self.unchecked else BELIEVED)

    def false(self, theme: Theme, doubted: Iterable[int]) -> list[int]:
        """Those of the doubted rows on which the claim is false."""
        rows = list(doubted)
        slow = [row for row in rows if self.is_slow(theme, row)]
        cleared = self._cleared(theme, slow)
        return [row for row in rows if row not in cleared and not self._is_undecided(theme, row)]

    def _is_undecided(self, theme: Theme, row: int) -> bool:
        """With no answer, only a doubt that would be enough without a model counts as an error."""
        return (theme, row) in self.unanswered and theme.alignment[row] >= BELIEVED_UNCHECKED

    def _cleared(self, theme: Theme, slow: list[int]) -> set[int]:
        """The rows on which the model answers, and does not deny the claim."""
        if not (self._vqa and slow):
            return set()
        phrases = [next(claim.phrase for _, claim in theme.mentions[row]) for row in slow]
        prompts = {
            phrase: self._vqa.prompt("ask_yes_no", question=existence_question(phrase)) for phrase in set(phrases)
        }
        queries = [Query(prompts[p], [self._collection.images[row]]) for p, row in zip(phrases, slow, strict=True)]
        replies = self._vqa.ask("check_claim", queries, self._vqa.short_limit(_FEW_TOKENS))
        self.unanswered |= {(theme, row) for row, reply in zip(slow, replies, strict=True) if reply is None}
        return {
            row
            for row, phrase, reply in zip(slow, phrases, replies, strict=True)
            if reply and read_strictly(reply.short_answer, phrase) != YesNo.NO
        }
