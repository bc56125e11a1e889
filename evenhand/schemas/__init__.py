"""The recipe, the manifest, the records and tables that pass between stages, and the errors."""
