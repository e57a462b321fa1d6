"""What a local vision-language model is given."""

import pytest
import transformers

from multimon_core.media.pictures import Picture
from multimon_core.models.interfaces import Question
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import SILENT
from multimon_core.settings import Settings
from support.pictures import drawn
from support.seeded import seeded_vision_language_model


@pytest.mark.parametrize("opening", ["{{ bos_token }}", ""], ids=["in the template", "from the tokenizer"])
def test_a_prompt_has_one_start_token(tmp_path, opening):
    folder = seeded_vision_language_model(tmp_path / "model")
    transformers.LlavaForConditionalGeneration(transformers.AutoConfig.from_pretrained(folder)).save_pretrained(folder)
    processor = transformers.AutoProcessor.from_pretrained(folder)
    processor.chat_template = opening + processor.chat_template
    processor.save_pretrained(folder)
    drawn().save(tmp_path / "a.png")
    ours, read = Models(Settings(vlm=str(folder), device="cpu"), ModelCache()).vlm(under_test=False), []
    ours.load()
    ours._model.register_forward_pre_hook(lambda _, __, given: read.append(given["input_ids"]), with_kwargs=True)
    list(ours.answer([Question("what", [Picture(str(tmp_path / "a.png"))])], 1, SILENT))
    assert read[0][0].tolist().count(processor.tokenizer.bos_token_id) == 1
