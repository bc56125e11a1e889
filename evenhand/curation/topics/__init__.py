"""Topics of claims: embed, cluster, describe, select."""
