"""Prompts, providers, pacing and the response ledger."""
