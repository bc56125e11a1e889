"""The ways a command can end early. Each has its exit status and a one-line message."""

from importlib.util import find_spec


class EvenhandError(Exception):
    status = 1


class CheckFailed(EvenhandError):
    """An audit blocked a release, or a release is not what its manifest says."""

    status = 1


class InputError(EvenhandError):
    """A bad recipe or input. The message says what is wrong, where, and what to do."""

    status = 2


class Stopped(EvenhandError):
    """A run ended early (budget, quota, outage) and resumes when started again."""

    status = 3


class BudgetSpent(Stopped):
    """The next request could take spending past the budget."""


def require_extra(extra: str, feature: str, *modules: str) -> None:
    """Name the install command if one of `modules` is absent. Imports nothing."""
    if not all(find_spec(module) for module in modules):
        raise InputError(
            f'{feature} needs the "{extra}" extra: run pip install ".[{extra}]" in the evenhand checkout, '
            f'or pip install "evenhand[{extra}] @ git+URL" with the URL that you installed it from'
        )
