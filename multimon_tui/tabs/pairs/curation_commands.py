"""Listing pairs, and shaping their categories."""

@click.command()
@options.filtered
@click.option("--like", type=CASE_ID, help="List the pairs nearest to this one instead.")
@click.option("--learn", "relearn", is_flag=True, help="First learn the order from the labels so far.")
@options.headless(show_pairs)
def pairs(
    multimon: Multimon, relearn: bool, query: tuple[str, ...] = (), limit: int | None = None, like: int | None = None
) -> Result:
    """List pairs. A filter reads like: stairs label:none 'cos>0.95'."""
    if relearn:
        multimon.learn()
    return multimon.similar(like, limit or 50) if like else {"pairs": multimon.pairs(" ".join(query), limit)}


_CATEGORY_USAGE = """List categories, or change them. A CATEGORY is an id or a name.

\b
  categories add NAME [ID]...       a new one; pairs given are split off into it
  categories rename CATEGORY NAME
  categories describe CATEGORY TEXT
  categories merge CATEGORY INTO
  categories move CATEGORY ID...    move pairs into it
  categories mute|unmute CATEGORY
"""


@click.command(help=_CATEGORY_USAGE)
@click.argument("words", metavar="[ACTION ...]", nargs=-1)
@click.option("--description", default="", help="The description of a category that is added.")
@options.headless(show_categories)
def categories(multimon: Multimon, description: str, words: tuple[str, ...] = ()) -> Result:
    session = multimon.session

    def named(name: str) -> Finding:
        return find_finding(session, TOOL, name)

    def case_ids(values: list[Any]) -> list[int]:
        return [CASE_ID.convert(value, None, None) for value in values]

    match words:
        case [] | ["list"]:
            pass
        case ["add", name, *ids]:
            curation.add(session, TOOL, name, description, case_ids(ids))
        case ["rename", category, name]:
            curation.reword(session, TOOL, named(category), name, named(category).description)
        case ["describe", category, text]:
            curation.reword(session, TOOL, named(category), named(category).name, text)
        case ["merge", category, target]:
            curation.merge(session, named(category), named(target))
        case ["move", category, *ids] if ids:
            curation.move(session, case_ids(ids), named(category))
        case ["mute" | "unmute" as verb, category]:
            curation.mute(session, named(category), verb == "mute")
        case _:
            raise click.UsageError(f"Cannot do `categories {' '.join(words)}`.")
    return {"categories": multimon.categories()}


