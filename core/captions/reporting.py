"""From what an audit confirmed to findings and cases in the store."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from multimon_core.captions.association import Association, Confirmed
from multimon_core.captions.checking import ClaimChecker
from multimon_core.captions.collection import Collection
from multimon_core.captions.contents import Inventory
from multimon_core.captions.features import ALIGNMENT, Features
from multimon_core.captions.queries import CASES, CaptionError, save_errors
from multimon_core.captions.results import Evidence
from multimon_core.compute.stats import Rate, wilson
from multimon_core.english import ClaimKind, is_plural, with_article
from multimon_core.store.findings import FindingVerdict, list_findings, retire_findings, save_finding
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest

_EVIDENCE_IMAGES = 5
_PROBED_IMAGES = 20


@dataclass(frozen=True)
class Report:
    session: Session
    collection: Collection
    features: Features
    checker: ClaimChecker
    inventories: Sequence[Inventory]

    def save(self, confirmed: Sequence[Confirmed]) -> list[int]:
        """Earlier findings go out of sight, but for those of the same captions that the analyst confirmed."""
        images, captions = self.collection.images, self.collection.captions
        data = digest([(image.content, [c.text for c in own]) for image, own in zip(images, captions, strict=True)])
        ids = []
        for rank, found in enumerate(confirmed):
            errors = sorted(
                self._errors(found.link, confirmed), key=lambda error: (not error.has_feature, error.alignment)
            )
            evidence = self._evidence(found, errors, data)
            key = digest(data, found.link.theme.key, evidence["visual_feature"])
            name = f"{evidence['text_error']} ← {evidence['visual_feature']}"
            ids.append(save_finding(self.session, CASES.tool, key, name, _sentence(evidence), evidence, rank))
            save_errors(self.session, ids[-1], errors)
        earlier = (group for group in list_findings(self.session, CASES.tool) if group.id not in ids)
        stale = [
            group.id
            for group in earlier
            if group.verdict != FindingVerdict.CONFIRMED or group.evidence["_data"] != data
        ]
        retire_findings(self.session, stale)
        return ids

    def _errors(self, link: Association, confirmed: Sequence[Confirmed]) -> Iterator[CaptionError]:
        """Where an error has several features, the cases with none of them are listed once, under the first."""
        theme, present = link.theme, self.features.present
        features = [found.link.feature for found in confirmed if found.link.theme is theme]
        for row in link.errors:
            has_feature = bool(present[link.feature, row])
            if not has_feature and (link.feature != features[0] or present[features, row].any()):
                continue
            for caption, claim in theme.mentions[row]:
                yield CaptionError(
                    image=self.collection.images[row],
                    image_name=caption.image,
                    caption=caption.text,
                    sentence=claim.sentence,
                    claim=claim.span,
                    checked_by=self.checker.judge_of(theme, row) or "",
                    alignment=theme.alignment[row],
                    has_feature=has_feature,
                )

    def _evidence(self, found: Confirmed, errors: Sequence[CaptionError], data: str) -> Evidence:
        link, present = found.link, self.features.present[found.link.feature]

        def rate(among: np.ndarray) -> Rate:
            return wilson(int(among[link.errors].sum()), int(among.sum()))

        inside, outside = rate(present), rate(~present)
        return {
            "text_error": link.theme.name,
            "visual_feature": self.features.names[link.feature],
            "rate_with": inside["rate"],
            "rate_without": outside["rate"],
            "n": inside["n"],
            "with": inside,
            "without": outside,
            "held_out": {"with": rate(present & found.held_out), "without": rate(~present & found.held_out)},
            "p_value": found.p_value,
            "kind": link.theme.kind,
            "checked_by": Counter(error.checked_by for error in errors).most_common(1)[0][0],
            "feature_by": self.features.sources[link.feature],
            "evidence": list(dict.fromkeys(error.image.picture.name for error in errors))[:_EVIDENCE_IMAGES],
            "_probes": self._images_to_probe(link),
            "_data": data,
        }

    def _images_to_probe(self, link: Association) -> dict[str, list[int]]:
        """Images that lack the claimed thing, with the feature and without, and images that hold it.

        Where an object was looked for in every image, captions play no part in the choice.
        """
        theme, present, errors = link.theme, self.features.present[link.feature], set(link.errors)
        chosen: dict[str, list[int]] = {"with": [], "without": [], "there": []}
        for row, (image, inventory) in enumerate(zip(self.collection.images, self.inventories, strict=True)):
            if theme.kind == ClaimKind.OBJECT and theme.key in inventory.known:
                absent, there = theme.key not in inventory.possible, theme.key in inventory.seen
            else:
                absent = row in errors or not (row in theme.mentions or present[row])
                there = row in theme.mentions and not absent
            if there:
                chosen["there"].append(image.id)
            elif absent:
                chosen["with" if present[row] else "without"].append(image.id)
        return {name: ids[:_PROBED_IMAGES] for name, ids in chosen.items()}


def _sentence(evidence: Evidence) -> str:
    error, feature = evidence["text_error"], with_article(evidence["visual_feature"])
    which = f"that look like {feature}" if evidence["feature_by"] == ALIGNMENT else f"with {feature}"
    return (
        f"mentions {with_article(error)} that {'are' if is_plural(error) else 'is'} not there in "
        f"{evidence['rate_with']:.0%} of images {which}, against {evidence['rate_without']:.0%} of the rest"
    )
