"""Verified pairs a minute from the local language model, with and without batches and the reuse of a prefix.

Every way answers the same requests: those of a real steered generation on the bundled captions.
"""

import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers
from common import describe_hardware, fastest, parser

from multimon_core.api import Multimon
from multimon_core.compute.devices import writing_dtype
from multimon_core.config.model_names import parse_model_name
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.models.language.local import LocalModel
from multimon_core.models.model_cache import Models
from multimon_core.pairs.categorizing.replies import text_pairs
from multimon_core.progress import SILENT
from multimon_core.text.chat import Reply, Request


def by_transformers(model: Any, tokenizer: Any, requests: list[Request], size: int) -> list[Reply]:
    replies = []
    torch.manual_seed(0)
    for start in range(0, len(requests), size):
        batch = requests[start : start + size]
        inputs = tokenizer.apply_chat_template(
            [request.messages for request in batch], add_generation_prompt=True, padding=True, return_tensors="pt"
        ).to(model.device)
        sampling = {"do_sample": True, "temperature": batch[0].temperature, "top_k": 40}
        written = model.generate(**inputs, max_new_tokens=batch[0].max_tokens, **sampling)[
            :, inputs.input_ids.shape[1] :
        ]
        for tokens in written.tolist():
            cut_off = tokenizer.eos_token_id not in tokens
            replies.append(Reply(tokenizer.decode(tokens, skip_special_tokens=True), 0, len(tokens), cut_off))
    return replies


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--llm", default="local")
    options.add_argument("--count", type=int, default=32)
    arguments = options.parse_args()
    describe_hardware(arguments.device)
    requests: list[Request] = []
    complete = LocalModel.complete

    def recorded(model: LocalModel, asked: list[Request], progress: Any) -> Any:
        requests.extend(asked)
        return complete(model, asked, progress)

    with tempfile.TemporaryDirectory() as folder:
        with Multimon(db=Path(folder, "b.db"), device=arguments.device, llm="none") as multimon:
            multimon.scrape(SAMPLE_CAPTIONS)
            multimon.categorize()
        with Multimon(db=Path(folder, "b.db"), device=arguments.device, llm=arguments.llm) as multimon:
            LocalModel.complete = recorded
            multimon.generate(steer="self-driving cars", source="llm", count=arguments.count, judged=False)
            LocalModel.complete = complete
            del requests[arguments.count :]
            ours = Models(multimon.settings, multimon._runner.model_cache).language_model()
            name = parse_model_name(ours.name).model
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
            device = ours._model.device
            plain = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=writing_dtype(device)).to(device)
            ours._prefixes.clear()
            print(f"{name}, {plain.dtype}, {len(requests)} requests")
            for way, write in {
                "transformers, one at a time": lambda: by_transformers(plain, tokenizer, requests, 1),
                "transformers, batches of 16": lambda: by_transformers(plain, tokenizer, requests, 16),
                "multimon": lambda: [reply for _, reply in ours.complete(requests, SILENT)],
            }.items():
                seconds, replies = fastest(write)
                pairs = {texts for reply in replies for texts in text_pairs(reply)}
                good = sum(pair["is_failure"] for pair in multimon.score(pairs)["pairs"])
                print(f"{way:28} {seconds:6.1f} s, {good} verified, {60 * good / seconds:.1f} a minute", flush=True)


if __name__ == "__main__":
    main()
