"""Checks on the keywords that several functions take."""

from typing import Any

from panelwise.errors import InputError


def sort_options(options: dict[str, Any], *kinds: type) -> list[dict[str, Any]]:
    """The options of each kind. A misspelt one is an error, since to ignore it would change the result."""
    known = sorted(name for kind in kinds for name in kind.__annotations__)
    if unknown := set(options).difference(known):
        raise InputError(f"There is no option {min(unknown)!r}. Choose from: {', '.join(known)}.")
    return [
        {name: value for name, value in options.items() if name in kind.__annotations__ and value is not None}
        for kind in kinds
    ]


def check_seed(seed: int) -> None:
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}.")
