from random import Random

import numpy as np
import pytest
import torch

from evenhand.generators.local import score
from evenhand.generators.local.score import log_probabilities
from tests.tiny_models import plain_logs, save_model

RANDOM = Random(0)


def tokens(count):
    return [RANDOM.randrange(256) for _ in range(count)]


OPENING = tokens(21)
PROMPTS = [OPENING + tokens(1), OPENING + tokens(2), OPENING + tokens(30)]
TEXTS = [tokens(count) for count in (5, 40, 1, 0, 7, 7, 17)]


def check(model, prompts):
    found = log_probabilities(model, prompts, TEXTS)
    for text, logs in zip(TEXTS, found, strict=True):
        np.testing.assert_allclose(logs, [plain_logs(model, prompt, text) for prompt in prompts], atol=2e-4)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("llama", {}), ("gpt2", {}), ("bloom", {}), ("mistral", {"sliding_window": 8}), ("mamba", {})],
)
def test_it_agrees_with_a_plain_forward_pass(tmp_path, monkeypatch, kind, settings):
    model = save_model(tmp_path, kind, **settings)
    check(model, PROMPTS)
    monkeypatch.setattr(score, "_PASS", 16)
    check(model, PROMPTS)


@pytest.mark.parametrize("prompts", [[[1], [2, 3]], [OPENING, OPENING], [OPENING, OPENING[:9]], [OPENING]])
def test_prompts_may_share_nothing_or_everything(tmp_path, prompts):
    check(save_model(tmp_path), prompts)


def test_a_prompt_is_read_once_for_all_texts(tmp_path):
    model, sizes = save_model(tmp_path), []
    model.get_input_embeddings().register_forward_hook(lambda _, given, __: sizes.append(given[0].numel()))
    log_probabilities(model, PROMPTS, [tokens(50) for _ in range(20)])
    assert sum(sizes) == len(OPENING) + (0 + 1 + 29) + len(PROMPTS) * 20 * 50


def test_running_out_of_memory_is_one_line(tmp_path):
    def full(*_):
        raise torch.OutOfMemoryError

    model = save_model(tmp_path)
    model.register_forward_pre_hook(full)
    with pytest.raises(score.InputError, match="ran out of memory on cpu"):
        log_probabilities(model, PROMPTS, TEXTS)
