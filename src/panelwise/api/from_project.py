"""A project's folder in place of a file."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.options.declaration import Options, declared, is_default

Given = TypeVar("Given", bound=Options)
Returned = TypeVar("Returned")


def reads_projects(command: Callable[[Given], Returned]) -> Callable[[Given], Returned]:
    """Let a command's main table be a project, which then supplies every option that was not given."""

    @wraps(command)
    def with_project(options: Given) -> Returned:
        return command(_filled(options, command.__name__))

    return with_project


def _filled(options: Given, command: str) -> Given:
    kind: Any = type(options)
    main, *others = declared(kind)
    source = getattr(options, main.name)
    if isinstance(source, list | tuple) and len(source) == 1:
        [source] = source
    # A plain file is spared importing the store.
    with suppress(OSError, ValueError):
        if not isinstance(source, str | os.PathLike) or Path(source).is_file():
            return options
    from panelwise.projects.folders import is_project, open_project

    if not is_project(source):
        return options
    with open_project(source) as project:
        supplied = project.inputs(command)
    if "source" not in supplied:
        raise InputError(
            Message("project.no_table", "The project in {folder} has no table yet.", folder=str(source))
        )
    unsaid = [one.name for one in others if one.name in supplied and is_default(options, one)]
    return replace(options, **{main.name: supplied["source"]}, **{name: supplied[name] for name in unsaid})
