"""The zero-shot Bayes factor: one language model, with and without a persona."""
