"""MMMU's six disciplines, each with its subjects (Yue et al. 2024)."""

_SUBJECTS = {
    "Art and Design": "Art Art_Theory Design Music",
    "Business": "Accounting Economics Finance Manage Marketing",
    "Science": "Biology Chemistry Geography Math Physics",
    "Health and Medicine": "Basic_Medical_Science Clinical_Medicine Diagnostics_and_Laboratory_Medicine Pharmacy "
    "Public_Health",
    "Humanities and Social Science": "History Literature Sociology Psychology",
    "Tech and Engineering": "Agriculture Architecture_and_Engineering Computer_Science Electronics Energy_and_Power "
    "Materials Mechanical_Engineering",
}
_DISCIPLINES = {subject.casefold(): name for name, subjects in _SUBJECTS.items() for subject in subjects.split()}


def discipline_of(subject: str) -> str:
    """Empty for a subject that is not MMMU's."""
    return _DISCIPLINES.get("_".join(subject.casefold().replace("&", "and").split()), "")
