"""Writing, reading, verifying, comparing and exporting releases."""
