"""Plain nouns for groups of no known kind: from WordNet and the reference encoder, or chosen by a language model."""

from collections import Counter
from collections.abc import Sequence

from multimon_core.english import nouns_above, property_names
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.categorizing.grouping import EditGroup, edit_vectors
from multimon_core.pairs.categorizing.replies import name_and_description
from multimon_core.pairs.labelling.curation import MAX_NAME
from multimon_core.text.chat import Request

_CANDIDATES = 4
_EDITS_SHOWN = 5
_EDITS_READ = 50
# In cosine: what a name gains if WordNet puts every edit of the group under it.
_WORTH_OF_WORDNET = 0.3


def name_groups(work: Work, groups: Sequence[EditGroup], with_model: bool) -> None:
    """The language model is loaded only if there is a group to name."""
    candidates = [_candidate_names(work, group) for group in groups]
    for group, names in zip(groups, candidates, strict=True):
        group.name = names[0]
        group.describe(f"The texts differ in the {group.name}.")
    if with_model and groups:
        _name_by_model(work, groups, candidates)


def _candidate_names(work: Work, group: EditGroup) -> list[str]:
    """The best first. The nouns above the group's words in WordNet compete with a bundled list of properties."""
    edits = group.edits[:_EDITS_READ]
    support = Counter(noun for edit in edits for noun in nouns_above(edit))
    names = list(dict.fromkeys([*support, *property_names()]))
    likeness = embed(work.models.reference(), names, work.background) @ edit_vectors(work, edits).mean(axis=0)
    merit = {
        name: alike + _WORTH_OF_WORDNET * support[name] / len(edits)
        for name, alike in zip(names, likeness.tolist(), strict=True)
    }
    return sorted(names, key=lambda name: -merit[name])[:_CANDIDATES]


def _name_by_model(work: Work, groups: Sequence[EditGroup], candidates: Sequence[list[str]]) -> None:
    """One short question a group. A small model must choose a candidate, since left to itself it guesses."""
    work.progress.update("loading the language model")
    template, model = work.template("name_group"), work.models.language_model()
    requests = [
        Request(
            template.fill(edits=group.summary(_EDITS_SHOWN, " / "), names=", ".join(names)),
            600 if model.strong else 24,
            seed=work.settings.seed,
        )
        for group, names in zip(groups, candidates, strict=True)
    ]
    unnamed = 0
    replies = work.replies.answers(template, requests, "naming categories")
    for group, names, reply in zip(groups, candidates, replies, strict=True):
        name, description = name_and_description(reply) or ("", "")
        if name.casefold() in names or (name and model.strong):
            group.name, group.named_by = name[:MAX_NAME].lower(), model.name
            group.describe(description or f"The texts differ in the {group.name}.")
        else:
            unnamed += 1
    if unnamed:
        work.progress.note(f"The language model gave no usable name for {unnamed} of {len(groups)} groups.")
