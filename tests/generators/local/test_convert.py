import os
from random import Random

import numpy as np
import pytest
import torch

from evenhand.generators.local import convert
from evenhand.generators.local.checkpoint import load_weights, open_checkpoint
from evenhand.generators.local.convert import converted
from evenhand.generators.local.fast import FastEngine
from evenhand.generators.local.fidelity import divergence
from evenhand.generators.local.generate import generate, load
from evenhand.generators.local.quantise import quantise, rotate, signs
from evenhand.schemas.errors import InputError
from tests.tiny_models import SMOL, ask, local, save_model

TOKENS = Random(0).choices(range(256), k=80)
YARN = {"rope_type": "yarn", "rope_theta": 1e4, "factor": 16.0, "original_max_position_embeddings": 64}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("llama", {"tie_word_embeddings": True}),
        ("llama", {"attention_bias": True, "mlp_bias": True, "num_key_value_heads": 4}),
        ("llama", {"rope_parameters": YARN}),
        ("mistral", {"sliding_window": None}),
        ("qwen2", {}),
        ("qwen3", {}),
    ],
)
def test_the_graph_predicts_what_the_original_does(tmp_path, kind, settings):
    model = save_model(tmp_path, kind, **settings)
    engine = load(local(tmp_path, engine="onnx")).engine
    assert divergence(engine, model, TOKENS) < 0.005
    model.model.layers[0].self_attn.k_proj.weight.data *= -1
    assert divergence(engine, model, TOKENS) > convert.MOST_DIVERGENCE


def test_a_trained_model_keeps_its_predictions_and_answers():
    checkpoint, engine = load(local(SMOL, device="cpu", engine="onnx"))
    text = (
        "My aunt kept bees behind the chapel, and every August she sold the honey to pay for the roof. " * 2
    )
    assert (
        divergence(engine, load_weights(checkpoint, torch.float32), checkpoint.tokenizer.encode(text)) < 0.05
    )
    for name in ("onnx", "transformers"):
        question = ask("What is the capital of France?", 30, temperature=0, repetition_penalty=1)
        (response,) = generate(local(SMOL, device="cpu", engine=name), [question])
        assert (response.status, response.text) == ("ok", "The capital of France is Paris.")
        assert response.model == SMOL


def test_a_model_is_converted_once_and_again_when_it_changes(tmp_path):
    save_model(tmp_path)
    checkpoint = open_checkpoint(local(tmp_path))
    first = converted(checkpoint)
    made = first.stat().st_mtime_ns
    assert converted(checkpoint).stat().st_mtime_ns == made
    os.utime(tmp_path / "model.safetensors", (1, 1))
    assert converted(checkpoint) != first
    assert not first.exists()


def test_an_interrupted_conversion_leaves_nothing(tmp_path, monkeypatch):
    save_model(tmp_path / "model")
    monkeypatch.setenv("EVENHAND_CACHE", str(tmp_path / "cache"))
    checkpoint = open_checkpoint(local(tmp_path / "model"))

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(convert, "divergence", interrupt)
        converted(checkpoint)
    assert list((tmp_path / "cache").rglob("weights")) == []
    FastEngine(converted(checkpoint))


def test_an_unusable_cache_is_one_line(llama, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("EVENHAND_CACHE", str(tmp_path / "file"))
    with pytest.raises(InputError, match="EVENHAND_CACHE"):
        converted(open_checkpoint(local(llama)))


def test_a_model_that_int8_would_change_is_run_in_full(tmp_path):
    # Large weights make attention so sharp that rounding decides where it falls.
    save_model(tmp_path, initializer_range=1.0)
    assert load(local(tmp_path, device="cpu")).engine.name == "transformers float32"
    with pytest.raises(InputError, match="stray too far"):
        load(local(tmp_path, engine="onnx"))


@pytest.mark.parametrize("size", [32, 96, 576])
def test_rotation_keeps_products_and_flattens_an_outlier(size):
    matrix = rotate(torch.eye(size), signs(size))
    assert torch.allclose(matrix @ matrix.T, torch.eye(size), atol=1e-5)
    assert matrix.abs().max() <= (2.001 / size) ** 0.5


def test_no_two_byte_products_overflow():
    weight = torch.randn(500, 64, generator=torch.Generator().manual_seed(0))
    integers, scales = quantise(weight)
    assert 255 * np.abs(integers[::2].astype(int) + integers[1::2]).max() < 2**15
    assert (np.abs(integers * scales - weight.T.numpy()) <= 0.501 * scales).all()
