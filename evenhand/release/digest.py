"""The content digest: one hash of all rows, whatever their order or the files' encoding."""

from collections.abc import Iterable
from hashlib import sha256

import numpy as np
import orjson
import pyarrow as pa


def row_hashes(rows: pa.Table) -> bytes:
    """Each row's SHA-256, over its non-null columns as JSON with sorted keys."""
    names = sorted(name for name in rows.column_names if rows[name].null_count < rows.num_rows)
    return b"".join(
        sha256(
            orjson.dumps({name: value for name, value in zip(names, row, strict=True) if value is not None})
        ).digest()
        for row in zip(*(rows[name].to_pylist() for name in names), strict=True)
    )


def content_digest(hashes: Iterable[bytes]) -> str:
    return sha256(np.sort(np.frombuffer(b"".join(hashes), "S32")).tobytes()).hexdigest()
