"""Where downloads and other things that can be made again are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """$EVENHAND_CACHE, or the user's cache folder. It exists on return."""
    folder = Path(os.environ.get("EVENHAND_CACHE") or user_cache_path("evenhand")).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder
