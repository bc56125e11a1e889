"""Finds an embedding model's files, and opens it on the fastest engine that can run it."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.curation.topics.encoder import Floats, load_encoder
from evenhand.schemas.errors import InputError, require_extra
from evenhand.schemas.ids import content_id

# From texts, and the number of cores to use, to one vector per text.
Model = Callable[[Sequence[str], int], Floats]

_FILES = ["*.json", "*.model", "vocab.txt", "merges.txt", "*model.safetensors"]
_WEIGHTS = "model.safetensors"
_BATCH_TOKENS = 512


def model_folder(name: str) -> Path:
    """The folder of that name, or else the Hugging Face model, which is downloaded once."""
    require_extra("claims", "Finding topics", "huggingface_hub", "onnx", "onnxruntime", "tokenizers")
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    folder = Path(name).expanduser()
    if not (folder.is_absolute() or name.startswith(".")):
        needed = ("modules.json", "config.json", "tokenizer.json", "1_Pooling/config.json", _WEIGHTS)
        try:
            cached = [try_to_load_from_cache(name, file) for file in needed]
            if all(isinstance(file, str) for file in cached):
                return Path(str(cached[0])).parent
            folder = Path(snapshot_download(name, allow_patterns=_FILES))
        except Exception as error:
            raise InputError(
                f"topics.model: {name} could not be downloaded ({_first_line(error)}): "
                "check the name and the connection, or give a folder"
            ) from None
    if not (folder / _WEIGHTS).is_file():
        raise InputError(f"topics.model: {name} has no {_WEIGHTS}: give a sentence-transformers model")
    return folder


def model_digest(name: str) -> str:
    """Changes whenever the model's weights or settings do."""
    folder = model_folder(name)
    digests = []
    for path in [folder / _WEIGHTS, *sorted(folder.glob("*.json")), *sorted(folder.glob("[0-9]_*/*"))]:
        with path.open("rb") as file:
            digests.append(file_digest(file, "sha256").hexdigest())
    return content_id(*digests)


@lru_cache(maxsize=1)
def open_model(name: str) -> Model:
    folder = model_folder(name)
    try:
        return _open_fast(folder) if _is_plain_bert(folder) else _open_any(folder)
    except Exception as error:
        raise InputError(
            f"topics.model: {name} cannot be loaded ({_first_line(error)}): "
            "give a sentence-transformers model"
        ) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _is_plain_bert(folder: Path) -> bool:
    from safetensors import safe_open

    with safe_open(folder / _WEIGHTS, "numpy") as file:
        names = file.keys()
        kinds = {name: file.get_slice(name).get_dtype() for name in names}
    config, pooling = _read(folder / "config.json"), _read(folder / "1_Pooling/config.json")
    modules = [module["type"].rpartition(".")[2] for module in _read(folder / "modules.json")]
    modes = [key for key, value in pooling.items() if key.startswith("pooling_mode_") and value]
    return (
        (config.get("model_type"), config.get("hidden_act")) == ("bert", "gelu")
        and config.get("position_embedding_type", "absolute") == "absolute"
        and modules in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])
        and (modes == ["pooling_mode_mean_tokens"] or pooling.get("pooling_mode") == "mean")
        and not _read(folder / "sentence_bert_config.json").get("do_lower_case")
        and kinds.get("embeddings.word_embeddings.weight") in ("F32", "F16")
        and (folder / "tokenizer.json").is_file()
    )


def _open_fast(folder: Path) -> Model:
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    config = _read(folder / "config.json")
    encode = load_encoder(config, load_file(folder / _WEIGHTS))
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    longest = _read(folder / "sentence_bert_config.json").get("max_seq_length")
    tokenizer.enable_truncation(longest or config["max_position_embeddings"])

    def model(texts: Sequence[str], cores: int) -> Floats:
        tokens = [encoding.ids for encoding in tokenizer.encode_batch_fast(list(texts))]
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        batches = [
            batch
            for length, rows in sorted(by_length.items(), reverse=True)
            for batch in np.array_split(rows, min(len(rows), 1 + len(rows) * length // _BATCH_TOKENS))
        ]
        vectors = np.empty((len(texts), config["hidden_size"]), np.float32)
        with ThreadPoolExecutor(cores) as pool:
            results = pool.map(encode, (np.array([tokens[row] for row in batch]) for batch in batches))
            for batch, result in zip(batches, results, strict=True):
                vectors[batch] = result
        return vectors

    return model


def _open_any(folder: Path) -> Model:
    from sentence_transformers import SentenceTransformer

    transformer = SentenceTransformer(str(folder), device="cpu", trust_remote_code=False)

    def model(texts: Sequence[str], cores: int) -> Floats:
        # In a batch, a vector's last digits would depend on the texts beside it.
        return np.asarray(transformer.encode(list(texts), batch_size=1, show_progress_bar=False), np.float32)

    return model
