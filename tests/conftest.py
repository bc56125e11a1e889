import os

# The `datasets` library would otherwise report each load, even of a local folder.
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
