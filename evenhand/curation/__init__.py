"""What is done to text: normalise, chunk, clean, deduplicate, balance, split."""
