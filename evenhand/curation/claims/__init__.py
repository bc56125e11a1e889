"""From the reviews of fact-checkers to distinct claims."""
