"""Shortcut probes, linguistics, detectors and the report."""
