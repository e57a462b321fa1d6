"""The default models at full size, with their published configurations and tokenizers but with seeded weights.

Only the small files are needed. They come from the Hugging Face cache, and are fetched once if they are not there.
For the benchmarks: python tests/support/stand_ins.py FOLDER siglip verifier
"""

import shutil
import sys
from pathlib import Path

import torch
import transformers
from huggingface_hub import snapshot_download

# Each stand-in's published model, and the class that holds its weights.
PUBLISHED = {
    "siglip": ("google/siglip-base-patch16-224", "AutoModel"),
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", "AutoModel"),
    "verifier": ("cross-encoder/nli-deberta-v3-xsmall", "AutoModelForSequenceClassification"),
    "smollm": ("HuggingFaceTB/SmolLM2-135M-Instruct", "AutoModelForCausalLM"),
    "smolvlm": ("HuggingFaceTB/SmolVLM-256M-Instruct", "AutoModelForImageTextToText"),
    "resnet": ("timm/resnet18.a1_in1k", "AutoModelForImageClassification"),
    "detr": ("facebook/detr-resnet-50", "AutoModelForObjectDetection"),
    "dinov2": ("facebook/dinov2-small", "AutoModel"),
}
_SMALL_FILES = ["*config*.json", "modules.json", "*token*.json", "chat_template.*", "spiece.model"]
_CLIP = "ViT-B-32-quickgelu"


def small_files(key):
    return Path(snapshot_download(PUBLISHED[key][0], allow_patterns=_SMALL_FILES))


def stand_in(key, parent):
    """Its name for Multimon. `key` is `clip` or one of PUBLISHED."""
    folder = Path(parent, key)
    if not folder.exists():
        folder.mkdir(parents=True)
        torch.manual_seed(0)
        if key == "clip":
            _save_clip(folder)
        else:
            _save_transformers(key, folder)
    return f"open_clip:{_CLIP}/{folder / 'weights.pt'}" if key == "clip" else str(folder)


def _save_clip(folder):
    import open_clip

    torch.save(open_clip.create_model(_CLIP).state_dict(), folder / "weights.pt")


def _save_transformers(key, folder):
    weights = shutil.ignore_patterns("*.safetensors", "*.bin")
    shutil.copytree(small_files(key), folder, ignore=weights, dirs_exist_ok=True)
    config = transformers.AutoConfig.from_pretrained(folder)
    model = getattr(transformers, PUBLISHED[key][1]).from_config(config, dtype=torch.float32)
    if key == "detr":
        # Otherwise no class is likely enough for its box to be shown.
        model.class_labels_classifier.bias.data[config.label2id["zebra"]] = 7
    model.save_pretrained(folder)


if __name__ == "__main__":
    for wanted in sys.argv[2:]:
        print(stand_in(wanted, sys.argv[1]))
