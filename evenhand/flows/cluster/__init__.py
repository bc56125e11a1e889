"""Ray: shards on other machines."""
