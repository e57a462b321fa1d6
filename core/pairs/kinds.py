"""Kinds of difference."""


def kind_name_of(category_name: str) -> str:
    return category_name.casefold().removesuffix(" (probe)")
