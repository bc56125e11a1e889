"""The order of the stages, and one function per command."""
