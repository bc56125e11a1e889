from tests.asking import ledger  # noqa: F401
