"""Which edits each of the session's categories stands for."""

from collections.abc import Sequence

from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import Category, CategoryKind, find_category, list_categories
from multimon_core.pairs.generation.recipes import Recipe, recipes_for
from multimon_core.pairs.generation.writer import Examples
from multimon_core.pairs.key_edits import fill_key_edits
from multimon_core.pairs.queries import pairs_in, require_pairs
from multimon_core.store.cases import Label
from multimon_core.text.contrasts import shared_sets
from multimon_core.text.edits import Edit
from multimon_core.text.lexicon import Inflection, Part, base_form, inflect

_PAIRS_READ = 500
_FORMS = {Part.NOUN: (Inflection.BASE, Inflection.S), Part.VERB: (Inflection.ING, Inflection.S, Inflection.BASE)}


def chosen_categories(work: Work, wanted: Sequence[str]) -> list[Category]:
    """Those that were named, or else all of the session's categories of texts."""
    require_pairs(work.session)
    named = {category.id: category for category in (find_category(work.session, name) for name in wanted)}
    categories = list(named.values()) or list_categories(work.session)
    if found := [
        category for category in categories if category.kind not in (CategoryKind.CONTROL, CategoryKind.VISUAL)
    ]:
        return found
    if wanted:
        raise InputError(f"{wanted[0]} has no edits of its own. Name a category of texts.")
    raise InputError(f"The session {work.session.name} has no categories yet. Run `multimon categorize` first.")


def recipes_of(work: Work, category: Category) -> list[Recipe]:
    """Those that generation would use, so that a category's severity and its harm are about the same edits."""
    pairs = pairs_in(work.session, category.id, _PAIRS_READ)
    fill_key_edits(work, pairs, work.progress)
    kept = [pair for pair in pairs if pair.label == Label.KEEP]
    recipes = recipes_for(Examples(category, kept, [pair for pair in pairs if not pair.label], []))
    return list(dict.fromkeys(one for recipe in recipes for one in _inflected(recipe) or [recipe]))


def _inflected(recipe: Recipe) -> list[Recipe]:
    """Each form, with both words inflected alike: walks/running gives walking/running, walks/runs and walk/run."""
    if not isinstance(recipe, Edit):
        return []
    for one, other in shared_sets(recipe.before, recipe.after):
        if (part := one.within.part) and one.meaning != other.meaning and " " not in recipe.before + recipe.after:
            before, after = (base_form(word, part) or word for word in (recipe.before, recipe.after))
            edits = [Edit(inflect(before, part, form), inflect(after, part, form)) for form in _FORMS[part]]
            return [edit.undirected() for edit in edits]
    return []
