"""Hugging Face models: a text classifier as it is, or an encoder fine-tuned on the train split."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.audit.detectors.features import MAX_CHARACTERS
from evenhand.audit.detectors.labels import class_of, plain
from evenhand.audit.detectors.problem import (
    Detector,
    Problem,
    Scored,
    Scores,
    best_epoch,
    by_class,
    kept_best,
    validated,
)
from evenhand.generators.local.checkpoint import reading
from evenhand.schemas.errors import InputError, require_extra
from evenhand.schemas.tables import AI, HUMAN

MAX_TOKENS = 512
_BATCH = 16
_RATE = 5e-5


def ai_labels(names: Mapping[int, str], chosen: str | None, model: str) -> list[int]:
    """The outputs that mean AI. A wrong guess would turn every figure upside down, so none is made."""
    listed = ", ".join(names.values())
    if chosen is not None:
        found = [index for index, name in names.items() if plain(name) == plain(chosen)]
        found = found or [index for index in names if str(index) == chosen.strip()]
        if not found:
            raise InputError(f'{model} has no label "{chosen}"; its labels are {listed}')
        return found
    classes = {index: class_of(name) for index, name in names.items()}
    ai = [index for index, meaning in classes.items() if meaning == AI]
    if ai and len(names) == 1:
        return ai
    if ai and None not in classes.values() and HUMAN in classes.values():
        return ai
    if len(names) == 2 and list(classes.values()).count(None) == 1:
        return ai or [index for index, meaning in classes.items() if meaning is None]
    raise InputError(f"{model}: cannot tell which of its labels ({listed}) means AI; name it with --ai-label")


def _open(model: str, feature: str) -> tuple[str, Any, Any]:
    require_extra("local", feature, "torch", "transformers")
    folder = Path(model).expanduser()
    if folder.is_dir() or folder.is_absolute() or model.startswith("."):
        if not (folder / "config.json").is_file():
            raise InputError(f"{model} has no config.json: give a folder saved by transformers")
        model = str(folder)
    with reading(model):
        from transformers import AutoConfig, AutoTokenizer

        config = AutoConfig.from_pretrained(model, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(model, trust_remote_code=False)
    if not set(tokenizer.encode("the", add_special_tokens=False)) - {tokenizer.unk_token_id}:
        raise InputError(f"{model} has no tokenizer: save it in the same folder as the model")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    config.pad_token_id = tokenizer.pad_token_id
    # RoBERTa and its kin spend two of their positions on padding.
    positions = getattr(config, "max_position_embeddings", None) or MAX_TOKENS
    room = positions - 2 if positions < tokenizer.model_max_length else tokenizer.model_max_length
    tokenizer.model_max_length = min(room, 8 * MAX_TOKENS) if room > 0 else MAX_TOKENS
    return model, config, tokenizer


def _device() -> Any:
    import torch

    return torch.accelerator.current_accelerator(check_available=True) or "cpu"


def _logits(network: Any, tokenizer: Any, texts: Sequence[str], limit: int | None = None) -> Any:
    batch = tokenizer(
        [text[:MAX_CHARACTERS] for text in texts],
        padding=True,
        truncation=True,
        max_length=min(limit or math.inf, tokenizer.model_max_length),
        split_special_tokens=True,
        return_tensors="pt",
    )
    return network(**batch.to(network.device)).logits


def _log_probabilities(
    network: Any, tokenizer: Any, texts: Sequence[str], limit: int | None = None
) -> Scores:
    """A model with one output gets a second, for the other side of its sigmoid."""
    import torch

    order = sorted(range(len(texts)), key=lambda index: (len(texts[index]), texts[index]))
    network.eval()
    with torch.inference_mode():
        batches = ([texts[i] for i in order[at : at + _BATCH]] for at in range(0, len(order), _BATCH))
        logits = torch.cat([_logits(network, tokenizer, batch, limit).cpu() for batch in batches]).double()
    if logits.shape[1] == 1:
        logits = torch.cat([logits, torch.zeros_like(logits)], 1)
    return np.asarray(logits.log_softmax(1).numpy()[np.argsort(order)])


def classifier(model: str, ai_label: str | None) -> Detector:
    """Scores are log odds, which stay apart where probabilities would round to 1 and tie."""
    model, config, tokenizer = _open(model, "a Hugging Face classifier")
    untrained = InputError(f"{model} is not a trained text classifier: train it with --fine-tune {model}")
    if config.architectures and not any("SequenceClassification" in kind for kind in config.architectures):
        raise untrained
    ai = ai_labels(config.id2label, ai_label, model)
    with reading(model):
        import torch
        from transformers import AutoModelForSequenceClassification

        network, report = AutoModelForSequenceClassification.from_pretrained(
            model, config=config, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
    if report["missing_keys"]:  # transformers would fill them with random numbers
        raise untrained
    network.to(_device())

    def score(problem: Problem) -> Scored:
        logs = _log_probabilities(network, tokenizer, problem.texts)
        return Scored(np.logaddexp.reduce(logs[:, ai], 1) - np.logaddexp.reduce(np.delete(logs, ai, 1), 1))

    return Detector(score, 0.0)


def fine_tuned(model: str, epochs: int) -> Detector:
    model, config, tokenizer = _open(model, "fine-tuning")

    def score(problem: Problem) -> Scored:
        import torch
        from transformers import AutoModelForSequenceClassification, get_linear_schedule_with_warmup

        texts, labels = problem.train
        torch.manual_seed(problem.seed)
        config.num_labels = int(labels.max()) + 1
        with reading(model):
            network = AutoModelForSequenceClassification.from_pretrained(
                model,
                config=config,
                dtype=torch.float32,
                trust_remote_code=False,
                ignore_mismatched_sizes=True,
            ).to(_device())
        steps = epochs * math.ceil(len(texts) / _BATCH)
        optimiser = torch.optim.AdamW(network.parameters(), _RATE)
        schedule = get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
        history, best = [], {}
        for epoch in range(epochs):
            network.train()
            for batch in torch.randperm(len(texts)).split(_BATCH):
                logits = _logits(network, tokenizer, [texts[index] for index in batch], MAX_TOKENS)
                truth = torch.as_tensor(labels[batch.numpy()], device=network.device)
                torch.nn.functional.cross_entropy(logits, truth).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
            logs = _log_probabilities(network, tokenizer, problem.validation.texts, MAX_TOKENS)
            history.append(validated(logs, problem.validation.labels))
            if best_epoch(history) == epoch:
                best = {name: value.to("cpu", copy=True) for name, value in network.state_dict().items()}
        network.load_state_dict(best)
        logs = _log_probabilities(network, tokenizer, problem.texts, MAX_TOKENS)
        return Scored(by_class(logs), kept_best(history))

    return Detector(score, 0.0, trained=True)
