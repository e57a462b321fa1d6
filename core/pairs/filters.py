"""What a filter on pairs can say."""

from multimon_core.pairs.categories import CategoryKind, find_category, list_categories
from multimon_core.pairs.pair import Flag, PairSource
from multimon_core.store.filters import FilterChoice, Filters, Scope
from multimon_core.store.sessions import Session


def _scope(session: Session, tool: str, wanted: list[int]) -> Scope:
    """Unlabelled controls are listed only when their category is asked for, and then all of them."""
    controls = [category.id for category in list_categories(session) if category.kind == CategoryKind.CONTROL]
    # Sorted by priority, the covering index is the fast way in. The plus keeps the planner off the others.
    chosen = [f"+finding_id = {category_id}" for category_id in wanted]
    usual = [f"(finding_id IS NOT {category_id} OR label IS NOT NULL)" for category_id in controls]
    return Scope(" AND ".join(chosen or usual) or "1", whole=bool(set(controls) & set(wanted)))


FILTERS = Filters(
    searched="text_a || char(10) || text_b",
    own_columns=("text_a", "different", "on_domain", "flags", "severity", "verified"),
    syntax='words  label:none  source:llm  category:colour  steer:"night"  severity>0.8  guess:keep  flag:truncated  '
    "show:all  sort:newest",
    sorts={
        "severity": "severity DESC, c.id",
        "cosine": "score DESC, c.id",
        "different": "different DESC, c.id",
        "on-domain": "on_domain DESC, c.id",
        "newest": "c.id DESC",
    },
    shows={
        "failures": "is_failure",
        "misses": "NOT is_failure",
        "unjudged": "(NOT verified AND label IS NULL AND source != 'probe')",
    },
    measures={
        "severity": "severity",
        "cosine": "score",
        "cos": "score",
        "different": "different",
        "on-domain": "on_domain",
    },
    choices={"source": FilterChoice("source = ?", PairSource), "flag": FilterChoice("instr(flags, ?)", Flag)},
    texts={"steer": "steer"},
    finding="category",
    finding_id=lambda session, _, name: find_category(session, name).id,
    scope=_scope,
)
