"""Find a model's files, and read them without noise and without running any code that they hold."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from evenhand.schemas.errors import InputError
from evenhand.schemas.generator import Generator

_SMALL_FILES = ["*config.json", "*token*.json", "*.model", "*.jinja", "vocab.*", "merges.txt"]


class Checkpoint(NamedTuple):
    name: str  # as recorded in a release, so never an absolute path
    folder: Path
    config: Any
    tokenizer: Any
    end_tokens: frozenset[int]
    context: int | None  # in tokens; a few architectures have no limit


def local_folder(generator: Generator) -> Path | None:
    """The model's folder, or None for a Hugging Face name."""
    model = str(generator.model)
    folder = Path(generator.model_folder or model).expanduser()
    if not (generator.model_folder or folder.is_absolute() or model.startswith(".") or model.count("/") > 1):
        return None
    if not (folder / "config.json").is_file():
        fault = "has no config.json" if folder.is_dir() else "is not a folder"
        raise InputError(
            f"generator {generator.name}: {model} {fault}: give a folder saved by transformers, "
            "or a Hugging Face name such as HuggingFaceTB/SmolLM2-360M-Instruct"
        )
    return folder.resolve()


def open_checkpoint(generator: Generator) -> Checkpoint:
    folder = local_folder(generator)
    name = folder.name if folder else str(generator.model)
    with reading(name):
        from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig, AutoTokenizer, GenerationConfig

        files = folder or _download(name, _SMALL_FILES)
        config = AutoConfig.from_pretrained(files, trust_remote_code=False)
        masked = any(kind.endswith("ForMaskedLM") for kind in config.architectures or [])
        if masked or config.is_encoder_decoder or type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
            raise InputError(f"{name} is a {config.model_type} model: choose a causal language model")
        if not folder:
            files = _download(name, [*_SMALL_FILES, "model*.safetensors*"])
            if not any(files.glob("*.safetensors")):
                files = _download(name, [*_SMALL_FILES, "pytorch_model*.bin*"])
        tokenizer = AutoTokenizer.from_pretrained(files, trust_remote_code=False)
        if not tokenizer.encode("text", add_special_tokens=False):
            raise InputError(f"{name} has no tokenizer: save it in the same folder as the model")
        text_config = config.get_text_config()
        sources = [tokenizer, text_config]
        if (files / "generation_config.json").is_file():
            sources.append(GenerationConfig.from_pretrained(files))
    ends: set[int] = set()
    for source in sources:
        if (end := getattr(source, "eos_token_id", None)) is not None:
            ends.update([end] if isinstance(end, int) else end)
    context = getattr(text_config, "max_position_embeddings", None)
    return Checkpoint(name, files, config, tokenizer, frozenset(ends), context)


def load_weights(checkpoint: Checkpoint, dtype: Any) -> Any:
    with reading(checkpoint.name):
        from transformers import AutoModelForCausalLM

        model, report = AutoModelForCausalLM.from_pretrained(
            checkpoint.folder, dtype=dtype, trust_remote_code=False, output_loading_info=True
        )
    # transformers would fill the gaps with random numbers.
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{checkpoint.name} lacks weights such as {missing[0]}: choose a complete model")
    return model.eval()


def _download(name: str, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*"))
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404) or type(error).__name__ == "HFValidationError":
            raise InputError(
                f"model {name} is neither a folder nor a model that Hugging Face will serve: "
                "check the name, and set HF_TOKEN if it is private or gated"
            ) from None
        raise InputError(
            f"model {name} could not be downloaded ({_first_line(error)}): "
            "check the name and the connection, or give a folder"
        ) from None


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a damaged model makes the libraries raise into one line."""
    try:
        with quiet():
            yield
    except InputError:
        raise
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise InputError(
                f"model {name} needs to run code of its own, which evenhand never does: "
                "serve it yourself and use base_url"
            ) from None
        raise InputError(f"model {name} cannot be loaded: {_first_line(error)}") from error


@contextmanager
def quiet() -> Iterator[None]:
    from huggingface_hub.utils import logging as hub_logging
    from transformers.utils import logging

    levels = logging.get_verbosity(), hub_logging.get_verbosity()
    bars = logging.is_progress_bar_enabled()
    with warnings.catch_warnings(action="ignore"):
        logging.set_verbosity(logging.CRITICAL)
        hub_logging.set_verbosity(logging.CRITICAL)
        logging.disable_progress_bar()
        try:
            yield
        finally:
            logging.set_verbosity(levels[0])
            hub_logging.set_verbosity(levels[1])
            if bars:
                logging.enable_progress_bar()
