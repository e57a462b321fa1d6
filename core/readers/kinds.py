"""The kinds of table that commands read, and the roles in each."""

import re
from dataclasses import replace
from typing import Any

from multimon_core.media.pictures import ENDINGS
from multimon_core.readers.records import KEY, VALUE
from multimon_core.readers.roles import Role, TableKind, optional
from multimon_core.text.words import is_unspaced

_WORD = re.compile(r"[^\W\d_]+")
_BOOKKEEPING = re.compile(
    r"(.*_)?(id|ids|index|idx|model|name|path|file|url|time|seconds|latency|date|seed|tokens|split|source|type)"
    r"|metadata|category|subject|temperature|unnamed.*"
)
_INSTRUCTION = re.compile(r"(?i)\b(?:describe|description|caption|what)\b|<image>|\?")
# A harness's reading of the reply looks like a key.
_PARSED = re.compile("pred|pars|extract")
_NO_COUNT = re.compile(r"(\b|_)(id|index|user|session)|time|date|^ts$|unnamed")


def _is_prose(name: str, cells: list[Any]) -> bool:
    def has_words(cell: Any) -> bool:
        if isinstance(cell, list):
            return any(map(has_words, cell[:3]))
        if not isinstance(cell, str) or "://" in cell or cell.strip().lower().endswith(ENDINGS):
            return False
        start = cell[:200]
        return sum(bool(_WORD.search(part)) for part in start.split()) > 2 or (len(start) > 4 and is_unspaced(start))

    return any(map(has_words, cells))


def _is_no_caption(name: str, cells: list[Any]) -> bool:
    """Files' names, or what a model was asked: one instruction for every image."""
    if name in ("prompt", "text") and len(cells) > 1 and all(cell == cells[0] for cell in cells):
        return bool(_INSTRUCTION.search(str(cells[0])))
    return bool(cells) and _names_images(name, cells)


def _could_be_replies(name: str, cells: list[Any]) -> bool:
    """A reply of yes or no may be written as 1 or 0, but as no other number."""
    texts = set(map(str, cells))
    has_other_numbers = all(re.fullmatch(r"-?\d+(\.\d+)?", text) for text in texts) and not texts <= {"0", "1"}
    says_yes_or_no = any(re.search(r"(?i)\b(?:yes|no)\b", text) for text in texts)
    return says_yes_or_no or not (_BOOKKEEPING.fullmatch(name) or has_other_numbers)


def _are_likelihoods(name: str, cells: list[Any]) -> bool:
    """No reply could be read in them, which would look like a model that is always wrong."""
    texts = [str(cell).strip() for cell in cells]
    are_numbers = all(re.fullmatch(r"-?\d+(\.\d+)?(e-\d+)?", text) for text in texts)
    return are_numbers and not all(float(text).is_integer() for text in texts)


def _names_images(name: str, cells: list[Any]) -> bool:
    return all(str(cell).strip().lower().endswith(ENDINGS) for cell in cells)


def _is_a_count(name: str, cells: list[Any]) -> bool:
    return str(cells[0]).strip().replace(",", "").isdecimal() and not _NO_COUNT.search(name)


def _is_yes_or_no(name: str, cells: list[Any]) -> bool:
    return not _PARSED.search(name) and all(str(cell).strip().casefold() in ("yes", "no") for cell in cells)


def _holds_letters(name: str, cells: list[Any]) -> bool:
    return not _PARSED.search(name) and all(re.fullmatch(r"\(?[A-Za-z]\)?", str(cell).strip()) for cell in cells)


def _holds_lists(name: str, cells: list[Any]) -> bool:
    return any(re.match(r"\[['\"]", str(cell)) for cell in cells)


# An id is no name of a file, so it has to be looked up.
ID_COLUMNS = ("image_id", "img_id", KEY)
IMAGE = Role(
    "image",
    ("image", "image_path", "image_file", "image_name", "file_name", "filename", "filepath", "file_path"),
    ("path", "file", "jpg", "png", "webp", *ID_COLUMNS),
    needed=True,
    repeated=True,
    could_hold=_names_images,
)
_IMAGE_FILE = replace(IMAGE, usual=tuple(name for name in IMAGE.usual if name != "image_id"))
_REPLIES = ("response", "prediction", "model_response", "model_answer", "model_output", "model_prediction", "pred")
_OF_A_MODEL = "answer|reply|respon|predict|generat|output|says|said"
_TEXTS = ("text", "texts", "txt", "prompt", "prompts", "sentence", "sentences")
CAPTION = Role(
    "caption",
    ("caption", "captions", "generated_caption", "predicted_caption", *_REPLIES, VALUE),
    (*_TEXTS, "description", "alt_text", "alt", "report", "output", "answer"),
    related=f"caption|descri|text|{_OF_A_MODEL}",
    numbered=r"(caption|text|prompt|sentence)_?\d+",
    several=True,
    needed=True,
    could_hold=_is_prose,
    cannot_hold=_is_no_caption,
)
_ID = Role("id", ("question_id",), ("id", "qid", "custom_id", KEY), repeated=True)
_KEY = Role(
    "key",
    ("label", "ground_truth", "gt_answer", "gt", "target", "truth", "correct_answer", "gold", "gold_answer"),
    ("answer",),
)
_REPLY = Role("reply", ("reply", *_REPLIES, VALUE), ("answer", "text", "output"))
_SAMPLING = Role("sampling", ("sampling",), ("category",), repeated=True)
_TEXT_A = Role(
    "text_a", ("text_a",), ("caption_0", "prompt_1", "prompt1", "text_1", "text1"), needed=True, could_hold=_is_prose
)
_SECOND_TEXTS = ("prompt_2", "prompt2", "text_2", "text2")
_TEXT_B = Role("text_b", ("text_b",), ("caption_1", *_SECOND_TEXTS), needed=True, could_hold=_is_prose)
_BY_NUMBER = "If there is no header, give a column's number."

CORPUS = TableKind(
    (
        replace(CAPTION, sure=(*CAPTION.sure, "text"), usual=CAPTION.usual[1:]),
        Role("join", (), several=True),
        replace(IMAGE, sure=(), usual=(), needed=False, repeated=False),
    ),
    "--column does the same, also with a pattern such as 'answer*'. "
    "If there is no header, give the column's number, or --lines if every line is a text.",
    keeps_others=True,
)
CAPTIONS = TableKind((IMAGE, CAPTION), f"--column also names the captions. {_BY_NUMBER}", keeps_others=True)
POOL = TableKind((_IMAGE_FILE, *optional("label", "class_index")), f"--column also names the images. {_BY_NUMBER}")
IMAGE_SET = TableKind(
    (
        _IMAGE_FILE,
        Role("prompt", ("prompt", "prompts"), ("caption", "text")),
        *optional("references"),
    ),
    "--column also names the prompts.",
)
OBJECTS = TableKind(
    (
        IMAGE,
        Role(
            "objects",
            ("objects", VALUE),
            ("object", "labels", "categories", "category", "label"),
            needed=True,
            could_hold=_holds_lists,
        ),
    ),
    "Give COCO instances, or a table with the columns image and objects.",
)
QUERIES = TableKind(
    (
        Role(
            "query",
            ("query", "search_query", "query_text", "search_term", "search_terms", "queries", "top_queries"),
            ("search", "keyword", "q", "text", VALUE),
            needed=True,
            could_hold=_is_prose,
        ),
        Role("count", ("count", "frequency", "freq", "searches", "weight", "n"), could_hold=_is_a_count, matters=True),
    ),
    _BY_NUMBER,
)
PAIRS = TableKind(
    (
        _TEXT_A,
        _TEXT_B,
        *optional("image_a", "image_b"),
        Role("box", (), several=True),
        Role("category", ("category",), ("kind",), repeated=True),
        *optional("category_description", "steer", "label", "labelled_by", "note"),
    ),
    f"--columns A B names both texts. {_BY_NUMBER}",
    keeps_others=True,
)
PARAPHRASES = TableKind(
    (
        replace(_TEXT_A, usual=(*_TEXT_A.usual, "caption")),
        replace(_TEXT_B, name="paraphrase", sure=("paraphrase", "text_b", "caption2"), usual=_SECOND_TEXTS),
    ),
    PAIRS.advice,
)
QUESTIONS = TableKind(
    (
        _ID,
        replace(IMAGE, usual=("image_source", *IMAGE.usual[:-1]), needed=False),
        Role("question", ("question",), ("text", "query", "prompt"), could_hold=_is_prose, matters=True),
        replace(_KEY, needed=True, could_hold=_is_yes_or_no),
        _SAMPLING,
        *optional("object"),
    ),
    "POPE's questions have question_id, image, text and label. If the key is a file of its own, give it with --key.",
)
ANSWERS = TableKind(
    (
        _ID,
        replace(_REPLY, needed=True, related=_OF_A_MODEL, could_hold=_could_be_replies, cannot_hold=_are_likelihoods),
        replace(_KEY, could_hold=_is_yes_or_no),
        Role("question", ("question",), ("prompt", "query", "instruction", "text"), repeated=True),
        replace(IMAGE, usual=("image_id",), needed=False),
        Role("position", ("index",), repeated=True),
        _SAMPLING,
        *optional("object", "finish_reason"),
    ),
    "Give the file of questions first, and the file that a model's run wrote second.",
    keeps_others=True,
)
EXAM = TableKind(
    (
        replace(_ID, sure=("id",), usual=("question_id", "qid", "doc_id", "index", KEY), needed=True),
        replace(_KEY, could_hold=_holds_letters),
        replace(_REPLY, usual=("parsed_pred", "answer", "output")),
        Role("question", ("question",), ("prompt",), repeated=True),
        Role("options", ("index2ans",), ("options", "choices"), repeated=True),
        Role("option", (), numbered="[a-z]", several=True),
        Role("image", (), numbered=r"images?|image_\d", several=True),
        Role("difficulty", ("topic_difficulty",), ("difficulty",), repeated=True),
        *optional("question_type", "subject", "img_type", "description", "finish_reason"),
    ),
    keeps_others=True,
)
DRAWINGS = TableKind(
    (
        _IMAGE_FILE,
        replace(_TEXT_A, usual=()),
        replace(_TEXT_B, usual=()),
        *optional("prompt", "drawn", "category", "seed"),
    ),
    "`multimon pictures prompts` writes such a table.",
)
TREE = TableKind(
    (
        *(replace(role, needed=True) for role in optional("topic", "input", "label")),
        *optional("output", "labeler", "description", "expected", "model"),
    ),
    "A tree needs the columns topic, input and label.",
)
