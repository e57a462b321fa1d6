"""The known formats. One is recognised by its whole signature, and then says which column holds each role."""

import fnmatch
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from multimon_core.errors import InputError
from multimon_core.readers import lmms_eval
from multimon_core.readers.cells import checked_text, saved_list, structure
from multimon_core.readers.records import KEY, Cells, plain_name


@dataclass(frozen=True)
class Layout:
    """Columns go by their plain names, with spaces between them. `a|b` is the first of the two that the file has."""

    name: str
    signature: str
    roles: Mapping[str, str]
    # Further columns that it may have, and that hold no role.
    also: str = ""
    # Whether it has no others. A short signature would otherwise be found in tables that mean something else.
    closed: bool = False
    # A column that would make it another layout.
    without: str = ""
    # A pattern for the file's name, where only that tells it from another.
    file: str = "*"
    # From a record's cells, by their plain names, and its place: further cells, or None for what is no record.
    derive: Callable[[Cells, str], Cells | None] | None = None
    remark: str = ""

    def columns_in(self, names: Iterable[str]) -> dict[str, tuple[str, ...]]:
        by_plain = {plain_name(name): name for name in names}
        found = {role: _present(columns, by_plain) for role, columns in self.roles.items()}
        return {role: columns for role, columns in found.items() if columns}

    def own_columns(self, names: Iterable[str]) -> set[str]:
        own = set(re.split(r"[ |]", " ".join([self.signature, self.also, *self.roles.values()])))
        return {name for name in names if plain_name(name) in own}

    def fits(self, names: Sequence[str], file: str) -> bool:
        by_plain = {plain_name(name): name for name in names}
        if len(_present(self.signature, by_plain)) < len(self.signature.split()) or self.without in set(by_plain) - {
            ""
        }:
            return False
        has_others = bool(set(filter(str.strip, names)) - self.own_columns(names))
        return not (self.closed and has_others) and fnmatch.fnmatch(file.casefold(), self.file)


def _present(columns: str, by_plain: Mapping[str, str]) -> tuple[str, ...]:
    choices = (next((by_plain[one] for one in column.split("|") if one in by_plain), "") for column in columns.split())
    return tuple(filter(None, choices))


def recognised(names: Sequence[str], path: Path | None, needed: Collection[str]) -> Layout | None:
    """Where one signature holds another, as BiVLC's holds SugarCrepe's, the longer one. Then one with the roles."""
    fitting = [layout for layout in LAYOUTS if layout.fits(names, path.name if path else "")]
    return max(fitting, key=lambda one: (len(one.signature.split()), len(one.roles.keys() & needed)), default=None)


def _karpathy(cells: Cells, where: str) -> Cells:
    """Its splits of COCO give an image's folder and its file apart."""
    return {"image": f"{cells['filepath']}/{cells['filename']}"} if "filepath" in cells and "image" not in cells else {}


def _valse(cells: Cells, where: str) -> Cells | None:
    """It also holds the foils that its annotators did not bear out, which its authors leave out of every figure."""
    votes = structure(cells.get("mturk"), where)
    return None if isinstance(votes, dict) and votes.get("caption") in (0, 1) else {}


def _first_is_true(cells: Cells, where: str) -> Cells:
    options = saved_list(cells["caption_options"], where)
    return {"caption_options[0]": next(iter(options), ""), "caption_options[1:]": options[1:]}


def _photo_by_number(pattern: str, column: str, cells: Cells, where: str) -> Cells:
    number = checked_text(cells[column], where).strip().removesuffix(".0")
    return {"image": pattern.format(int(number)) if number.isdecimal() else number}


def _negbench(cells: Cells, where: str) -> Cells:
    options = {name[8:]: cell for name, cell in cells.items() if re.fullmatch(r"caption_\d+", name) and cell}
    right = checked_text(cells["correct_answer"], where).strip().removesuffix(".0")
    if right not in options:
        raise InputError(f"{where}, has the correct_answer {right[:20]!r}, which is the number of no caption. Mend it.")
    return {"caption_{correct_answer}": options.pop(right), "caption_{others}": list(options.values())}


def _amber_key(cells: Cells, where: str) -> Cells | None:
    """Its generative task asks for a description, and has a list of objects in the key's place."""
    return None if cells["type"] == "generative" else {}


def _hallusion(cells: Cells, where: str) -> Cells:
    parts = ("category", "subcategory", "set_id", "figure_id", "question_id")
    return {"whole_id": "_".join(checked_text(cells[part], where).strip() for part in parts)}


def _options_in_prompt(cells: Cells, where: str) -> Cells:
    prompt = checked_text(cells["prompt"], where)
    return {"options": prompt[prompt.find("(a)") :]} if "(a)" in prompt else {}


def _batch_reply(cells: Cells, where: str) -> Cells:
    body = (cells["response"] or {}).get("body") or {} if isinstance(cells["response"], dict | None) else {}
    if body and not {"choices", "error"} & body.keys():
        raise InputError(f"{where}, holds no chat completion. Save the replies in a table with their ids.")
    choice: Cells = next(iter(body.get("choices") or ()), {})
    return {"response.content": choice.get("message", {}).get("content"), "finish_reason": choice.get("finish_reason")}


def _true_and_false(true: str, false: str, image: str, **more: str) -> dict[str, str]:
    return {"caption": true, "text_a": true, "text_b": false, "image_a": image, **more}


_PHOTO = "image_a|filename|image_file|image|image_path"
_BY_TRIAL = "Each false caption is a trial of its own. Its published accuracy is one less the share wrong by record."
_BY_QUESTION = "Its published scores also group questions, and count a group as right only if all of it is."
_CREPE = {"box": "x y width height", "image_a": "image", "caption": "caption", "text_a": "caption"}
_WHATSUP_QA = _true_and_false("2", "3", "image")

LAYOUTS = (
    # Captions.
    Layout("COCO's captions", "image_id id caption", {"caption": "caption"}, "file_name", closed=True),
    Layout("COCO's results", "image_id caption", {"caption": "caption"}, closed=True),
    Layout("COCO's instances", "image_id category_id category", {"objects": "category"}),
    Layout("Karpathy's splits", "filename sentences", {"caption": "sentences"}, derive=_karpathy),
    Layout("Flickr30k's results", "image_name comment_number comment", {"caption": "comment"}),
    Layout("TextCaps", "image_id caption_str reference_strs", {"caption": "caption_str"}),
    Layout("LLaVA's conversations", "conversations", {"caption": "conversations"}),
    Layout("a chat's messages", "messages", {"caption": "messages"}),
    Layout(
        "kohya's metadata", f"{KEY} caption", {"image": KEY, "caption": "caption"}, "tags train_resolution", closed=True
    ),
    Layout("SNLI", "sentence1 sentence2", {"caption": "sentence1"}),
    Layout("SNLI", "premise hypothesis", {"caption": "premise"}),
    # A photo with true and false captions.
    Layout(
        "Multimon's hard negatives",
        "text_a text_b filename caption negative_caption",
        _true_and_false("text_a", "text_b", "image_a"),
    ),
    Layout("SugarCrepe", "caption negative_caption", _true_and_false("caption", "negative_caption", _PHOTO)),
    Layout(
        "SugarCrepe++",
        "caption caption2 negative_caption",
        _true_and_false("caption", "negative_caption", _PHOTO, paraphrase="caption2"),
    ),
    Layout(
        "BiVLC",
        "image caption negative_caption negative_image",
        _true_and_false("caption", "negative_caption", "image", image_b="negative_image", category="type"),
    ),
    Layout("VALSE", "caption foil", _true_and_false("caption", "foil", _PHOTO), derive=_valse),
    Layout(
        "ARO",
        "true_caption false_caption",
        _true_and_false("true_caption", "false_caption", _PHOTO, box="bbox_x bbox_y bbox_w bbox_h"),
    ),
    Layout(
        "NegCLIP",
        "filepath title neg_caption",
        _true_and_false("title", "neg_caption", "filepath"),
        "neg_image",
        derive=lambda cells, where: {"neg_caption": saved_list(cells["neg_caption"], where)},
    ),
    Layout(
        "Winoground",
        "caption_0 caption_1 image_0 image_1",
        _true_and_false("caption_0", "caption_1", "image_0", image_b="image_1", caption="caption_0 caption_1"),
    ),
    Layout(
        "ColorSwap",
        "caption_1 caption_2 image_1 image_2",
        _true_and_false("caption_1", "caption_2", "image_1", image_b="image_2", caption="caption_1 caption_2"),
        "caption_source image_source",
    ),
    Layout(
        "What'sUp",
        "image_path caption_options",
        _true_and_false("caption_options[0]", "caption_options[1:]", "image_path"),
        derive=_first_is_true,
        remark=_BY_TRIAL,
    ),
    Layout(
        "What'sUp's COCO-spatial",
        "1 2 3",
        _WHATSUP_QA,
        closed=True,
        file="coco_qa_*.json",
        derive=partial(_photo_by_number, "{:012}.jpg", "1"),
    ),
    Layout(
        "What'sUp's GQA-spatial",
        "1 2 3",
        _WHATSUP_QA,
        closed=True,
        file="vg_qa_*.json",
        derive=partial(_photo_by_number, "{}.jpg", "1"),
    ),
    # A file of its systematicity has two kinds of negatives, of which a run takes one. The user says which.
    Layout(
        "CREPE",
        "image_id caption hard_negs|valid_hard_negs_atom|valid_hard_negs_comp",
        _CREPE | {"text_b": "hard_negs"},
        derive=partial(_photo_by_number, "{}.jpg", "image_id"),
        remark=_BY_TRIAL,
    ),
    Layout(
        "NegBench",
        "image_path|filepath|image correct_answer caption_0 caption_1",
        _true_and_false(
            "caption_{correct_answer}",
            "caption_{others}",
            "image_path|filepath|image",
            category="correct_answer_template",
        ),
        "caption_2 caption_3",
        derive=_negbench,
        remark=_BY_TRIAL,
    ),
    # Questions with their keys.
    Layout("POPE's questions", "question_id image text label", {"question": "text", "key": "label"}),
    Layout("POPE's questions", "question_id question answer image_source", {"question": "question", "key": "answer"}),
    Layout("questions with their keys", "question answer", {"question": "question", "key": "answer"}, closed=True),
    Layout("LLaVA's questions", "question_id image text category", {"question": "text"}, closed=True),
    Layout(
        "VLMEvalKit's questions",
        "index question answer category",
        {"question": "question", "key": "answer"},
        without="prediction",
    ),
    Layout("AMBER's queries", "id image query", {"id": "id", "question": "query"}),
    Layout("AMBER's annotations", "id type truth", {"id": "id", "key": "truth", "sampling": "type"}, derive=_amber_key),
    Layout(
        "HallusionBench",
        "category subcategory set_id figure_id question_id question gt_answer",
        {
            "id": "whole_id",
            "question": "question",
            "key": "gt_answer",
            "reply": "model_prediction",
            "sampling": "subcategory",
        },
        "gt_answer_details sample_note",
        derive=_hallusion,
        remark=_BY_QUESTION,
    ),
    Layout(
        "MMVP's questions",
        "index|lndex question options correct_answer",
        {"id": "index|lndex", "key": "correct_answer", "options": "options"},
        derive=lambda cells, where: _photo_by_number("{}.jpg", "index" if "index" in cells else "lndex", cells, where),
        remark=_BY_QUESTION,
    ),
    # Replies.
    Layout("POPE's answers", "question answer", {"question": "question", "reply": "answer"}, closed=True),
    Layout(
        "Multimon's answers",
        "question_id image question answer text",
        {"id": "question_id", "question": "question", "reply": "answer"},
        closed=True,
    ),
    Layout(
        "LLaVA's answers",
        "question_id text model_id metadata",
        {"id": "question_id", "question": "prompt", "reply": "text", "caption": "text"},
    ),
    Layout(
        "POPE's captions",
        "question_id image_id prompt text",
        {"id": "question_id", "question": "prompt", "reply": "text", "caption": "text"},
        "model_id answer_id",
        closed=True,
    ),
    Layout("AMBER's responses", "id response", {"id": "id", "reply": "response", "caption": "response"}, closed=True),
    Layout(
        "MMVP's answers",
        "question_id prompt answer response model_id",
        {"id": "question_id", "question": "prompt", "key": "answer", "reply": "response"},
        derive=_options_in_prompt,
        remark=_BY_QUESTION,
    ),
    Layout(
        "Cambrian's answers",
        "question_id prompt answer gt_answer model_id",
        {"id": "question_id", "question": "prompt", "key": "gt_answer", "reply": "answer", "options": "text_options"},
    ),
    Layout(
        "VLMEvalKit's predictions",
        "index prediction",
        {"question": "question|prompt", "key": "answer", "reply": "prediction", "caption": "prediction"},
    ),
    Layout(
        "lmms-eval's samples",
        "doc_id filtered_resps|resps",
        {"key": "answer", "reply": "resps|filtered_resps", "caption": "resps|filtered_resps", "position": "doc_id"},
        "target input",
        derive=lmms_eval.flattened,
    ),
    Layout(
        "OpenAI's batch output",
        "id custom_id response error",
        {"id": "custom_id", "reply": "response.content", "caption": "response.content"},
        derive=_batch_reply,
    ),
)
