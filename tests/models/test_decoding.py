import sys

import psutil
import pytest
import torch
import transformers

from multimon_core.compute.kernels import speed_up
from multimon_core.compute.memory import MappedFiles
from multimon_core.compute.quantizing import quantize
from multimon_core.models.language.decoding import Prefixes, Prompt, TreeBatch, cache_bytes_per_token

SIZES = {"vocab_size": 50, "hidden_size": 32, "intermediate_size": 40, "num_hidden_layers": 2, "head_dim": 8}
HEADS = {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.3}
# Two share more than the opening, two are the same, and one is the start of others.
PROMPTS = [[1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 7, 8, 9, 10], [1, 2, 3, 11, 5], [1, 2, 3, 11, 5], [1, 2, 3, 4]]


def tiny(kind, **options):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES, **HEADS, **options)
    return transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)


@pytest.mark.parametrize("opening", [0, 2])
@pytest.mark.parametrize(("kind", "options"), [("llama", {}), ("qwen2", {"attn_implementation": "eager"})])
def test_each_row_gets_the_logits_of_its_own_text(kind, options, opening, monkeypatch):
    monkeypatch.setattr("multimon_core.models.language.decoding._TOKENS_PER_PASS", 3)
    model = tiny(kind, **options)
    prefixes = Prefixes(model, most_tokens=10)
    # The second round starts from the kept prefix, which the first must have left as it was.
    for _ in range(2):
        texts = [list(tokens) for tokens in PROMPTS]
        batch = TreeBatch(model, prefixes, [Prompt(tokens, opening, reply_limit=4) for tokens in PROMPTS])
        found = [batch.read_prompts()]
        expected = [[model(torch.tensor([text])).logits[0, -1] for text in texts]]
        for rows in ([0, 1, 2, 3, 4], [1, 2, 4], [2]):
            for row in rows:
                texts[row].append(20 + row)
            found.append(batch.read_next(rows, [20 + row for row in rows]))
            expected.append([model(torch.tensor([texts[row]])).logits[0, -1] for row in rows])
        for logits, alone in zip(found, expected, strict=True):
            torch.testing.assert_close(logits, torch.stack(alone), atol=1e-4, rtol=1e-4)


def test_a_sliding_window_rules_out_one_shared_sequence():
    assert TreeBatch.suits(tiny("llama"))
    assert not TreeBatch.suits(tiny("mistral", sliding_window=4))


def test_kept_prefixes_stay_within_their_budget_and_the_last_used_stays_longest():
    prefixes = Prefixes(tiny("llama"), most_tokens=6)
    first, second = prefixes.state_after([1, 2, 3]), prefixes.state_after([4, 5, 6])
    assert prefixes.state_after([1, 2, 3]) is first
    too_long = [9] * 7
    assert prefixes.state_after(too_long) is not prefixes.state_after(too_long)
    prefixes.state_after([7, 8])
    assert prefixes.state_after([1, 2, 3]) is first
    assert prefixes.state_after([4, 5, 6]) is not second


def test_the_size_of_a_token_is_what_the_cache_takes():
    model = tiny("llama")
    layers = Prefixes(model, most_tokens=10).state_after([1, 2, 3]).layers
    held = sum(layer.keys.nbytes + layer.values.nbytes for layer in layers)
    assert held == 3 * cache_bytes_per_token(model.config, torch.float32)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("width", [64, 40])
@pytest.mark.parametrize("tokens", [1, 16, 17])
def test_a_layer_in_8_bits_gives_nearly_the_same_outputs(dtype, width, tokens, monkeypatch):
    monkeypatch.setattr("multimon_core.compute.quantizing._ROUNDING_BLOCK", 300)
    monkeypatch.setattr("multimon_core.compute.quantizing._PRODUCT_BLOCK", 500)
    torch.manual_seed(0)
    model, inputs = torch.nn.Sequential(torch.nn.Linear(width, 23)).requires_grad_(False), torch.randn(1, tokens, width)
    model[0].weight[0] = 0
    model[0].weight[1] *= 100
    exact, scales = model(inputs), model[0].weight.norm(dim=1) + model[0].bias.abs()
    rounded = quantize(model, dtype)(inputs.to(dtype))
    assert rounded.dtype == dtype
    assert ((rounded - exact).abs() / scales).max() < 0.03


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux is asked to drop pages.")
@pytest.mark.parametrize("convert", [speed_up, lambda model: quantize(model, torch.float32)])
def test_a_converted_weight_leaves_memory_and_can_still_be_read(convert, tmp_path):
    path, values = tmp_path / "weights", torch.randn(1024, 1024)
    values.numpy().tofile(path)
    linear = torch.nn.Linear(1024, 1024, bias=False, device="meta")
    linear.weight = torch.nn.Parameter(torch.from_file(str(path), size=values.numel()).view_as(values), False)
    if convert(torch.nn.Sequential(linear))[0] is linear:
        pytest.skip("This processor keeps its layers as they are.")
    (resident,) = [area.rss for area in psutil.Process().memory_maps() if area.path == str(path)]
    assert resident < values.nbytes / 100
    assert torch.equal(linear.weight, values)


def test_releasing_loses_nothing_that_is_not_in_a_file(tmp_path):
    torch.zeros(100_000).numpy().tofile(tmp_path / "weights")
    changed, in_memory = torch.from_file(str(tmp_path / "weights"), size=100_000).add_(1), torch.ones(100_000)
    for tensor in (changed, in_memory):
        MappedFiles().release(tensor)
        assert tensor.all()
