"""Convert a model for the CPU engine: once, atomically, and checked against the original."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from evenhand.generators.local.checkpoint import Checkpoint, load_weights
from evenhand.generators.local.fast import FastEngine
from evenhand.generators.local.fidelity import PROBE, divergence
from evenhand.generators.local.graph import FORMAT, write_graph
from evenhand.generators.local.prompt import prompt_tokens
from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.sources.cache import cache_folder

MOST_DIVERGENCE = 0.1


def converted(checkpoint: Checkpoint) -> Path | None:
    """The graph's file, or None if 8 bits are too few for this model. A changed model is converted anew."""
    stats = [(file.name, file.stat()) for file in sorted(checkpoint.folder.iterdir()) if file.is_file()]
    stamps = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
    try:
        home = cache_folder() / "models" / content_id(checkpoint.folder)
        folder = home / content_id(FORMAT, stamps)
        if not (folder / "divergence").is_file():
            home.parent.mkdir(exist_ok=True)
            with FileLock(home.with_suffix(".lock")):
                if not (folder / "divergence").is_file():
                    _convert(checkpoint, folder)
    except OSError as error:
        raise InputError(
            f"cannot store the int8 form of {checkpoint.name} ({error}): "
            "set EVENHAND_CACHE to a writable folder with room"
        ) from None
    faithful = float((folder / "divergence").read_text()) <= MOST_DIVERGENCE
    return folder / "model.onnx" if faithful else None


def _convert(checkpoint: Checkpoint, folder: Path) -> None:
    model = load_weights(checkpoint, "auto")
    # Whatever is there is an older form of this model, or was left by a killed conversion.
    shutil.rmtree(folder.parent, ignore_errors=True)
    folder.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        write_graph(model, draft / "model.onnx")
        probe = prompt_tokens(checkpoint.tokenizer, [{"role": "user", "content": PROBE}])
        strayed = divergence(FastEngine(draft / "model.onnx"), model, probe[: checkpoint.context])
        (draft / "divergence").write_text(f"{strayed}\n")
        draft.rename(folder)
