"""Tiny models with seeded weights, in their libraries' real formats."""

import json

import torch
import transformers

_LETTERS = "abcdefghijklmnopqrstuvwxyz.!<>_"
_TOKENS = [*_LETTERS, *(f"{letter}</w>" for letter in _LETTERS), "<|startoftext|>", "<|endoftext|>"]
_SHAPE = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
_TEXT = _SHAPE | {"bos_token_id": len(_TOKENS) - 2, "eos_token_id": len(_TOKENS) - 1, "vocab_size": len(_TOKENS)}


def _tokenizer():
    return transformers.CLIPTokenizer(vocab={t: n for n, t in enumerate(_TOKENS)}, merges=[], model_max_length=77)


def seeded_clip(folder):
    torch.manual_seed(0)
    model = transformers.CLIPModel(transformers.CLIPConfig(text_config=_TEXT, vision_config=_SHAPE, projection_dim=24))
    for part in (model, tokenizer := _tokenizer(), transformers.CLIPImageProcessor()):
        part.save_pretrained(folder)
    return model.eval(), tokenizer, folder


def seeded_siglip(folder):
    torch.manual_seed(0)
    config = transformers.SiglipConfig(text_config=_TEXT | {"max_position_embeddings": 16}, vision_config=_SHAPE)
    tokenizer = _tokenizer()
    for part in (transformers.SiglipModel(config), tokenizer, transformers.SiglipImageProcessor()):
        part.save_pretrained(folder)
    return folder


def seeded_two_towers(folder, kind):
    """MetaCLIP 2 or Chinese-CLIP. Their vectors have 24 numbers, and their layers 32."""
    torch.manual_seed(0)
    text = _TEXT | {"pad_token_id": _TEXT["eos_token_id"]}
    config = transformers.AutoConfig.for_model(kind, text_config=text, vision_config=_SHAPE, projection_dim=24)
    model, tokenizer = transformers.AutoModel.from_config(config), _tokenizer()
    for part in (model, tokenizer, transformers.CLIPImageProcessor()):
        part.save_pretrained(folder)
    return model.eval(), tokenizer, folder


def seeded_bert(folder, seed=0):
    """Nothing in its files says how to pool."""
    torch.manual_seed(seed)
    config = transformers.BertConfig(max_position_embeddings=77, **_TEXT)
    for part in (transformers.BertModel(config), _tokenizer()):
        part.save_pretrained(folder)
    return folder


def seeded_vision_language_model(folder):
    """LLaVA, which reads texts and images in one sequence, through a chat template."""
    torch.manual_seed(0)
    tokenizer = _tokenizer()
    tokenizer.add_special_tokens({"additional_special_tokens": ["<image>"]})
    config = transformers.LlavaConfig(
        vision_config=transformers.CLIPVisionConfig(image_size=32, patch_size=16, **_SHAPE),
        text_config=transformers.LlamaConfig(**_TEXT | {"vocab_size": len(tokenizer)}),
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
    )
    processor = transformers.LlavaProcessor(
        transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32),
        tokenizer,
        patch_size=16,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template="{% for turn in messages %}{% for part in turn.content %}"
        "{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}{% endfor %}",
    )
    for part in (transformers.LlavaModel(config), processor):
        part.save_pretrained(folder)
    return folder


def seeded_text_encoder(kind):
    """A pipeline's text encoder, by the name of its class, and its tokenizer."""
    if kind == "T5EncoderModel":
        pieces = [(piece, -1.0) for piece in ("<pad>", "</s>", "<unk>", "▁", *_LETTERS)]
        config = transformers.T5Config(vocab_size=len(pieces), d_model=40, d_kv=4, d_ff=16, num_layers=2, num_heads=2)
        return transformers.T5EncoderModel(config).eval(), transformers.T5Tokenizer(pieces, extra_ids=0)
    if kind == "Gemma2Model":
        config = transformers.Gemma2Config(num_key_value_heads=2, head_dim=8, **_TEXT)
    else:
        config = transformers.CLIPTextConfig(projection_dim=24, **_TEXT)
    return getattr(transformers, kind)(config).eval(), _tokenizer()


def registered_open_clip(folder, architecture, **config):
    import open_clip

    vision = {"image_size": 32, "layers": 1, "width": 64, "patch_size": 16}
    (path := folder / f"{architecture}.json").write_text(json.dumps({"vision_cfg": vision, **config}))
    open_clip.add_model_config(path)
    torch.manual_seed(0)
    return open_clip.create_model(architecture).eval()


def seeded_pipeline(folder):
    """Stable Diffusion's parts, drawing 16 pixels a side."""
    import diffusers

    torch.manual_seed(0)
    small = {"block_out_channels": (8, 8), "norm_num_groups": 4, "layers_per_block": 1}
    unet = diffusers.UNet2DConditionModel(
        sample_size=8,
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        cross_attention_dim=32,
        attention_head_dim=2,
        **small,
    )
    vae = diffusers.AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 2, up_block_types=("UpDecoderBlock2D",) * 2, **small
    )
    text = transformers.CLIPTextModel(transformers.CLIPTextConfig(**_TEXT)).eval()
    scheduler = diffusers.DDIMScheduler(steps_offset=1, clip_sample=False)
    pipeline = diffusers.StableDiffusionPipeline(
        vae, text, _tokenizer(), unet, scheduler, None, None, requires_safety_checker=False
    )
    pipeline.save_pretrained(folder)
    return pipeline
