"""How an option is declared and checked, and how a function gets its signature from its options.

An option is a field of a frozen dataclass:

    pass_mark: Annotated[float | None, Option("Pass mark", "The lowest passing grade.")] = None

The command line gives the first type of a union. Python callers may give any of them.
"""

import inspect
import math
import os
import textwrap
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from difflib import get_close_matches
from functools import cache, cached_property, wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import (
    Any,
    ClassVar,
    Literal,
    ParamSpec,
    Protocol,
    TypeAlias,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
)

from panelwise.errors import InputError
from panelwise.forking import refuse_if_forked
from panelwise.messages import Message, Setting


class Frame(Protocol):
    """A pandas or Polars data frame."""

    @property
    def columns(self) -> Any: ...


Source: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Frame
"""A file, several files that make one table, or a frame."""


@dataclass(frozen=True)
class Option:
    """What a declaration says beyond the type and the default."""

    label: str
    """The name of the page's control."""
    help: str
    names: Literal["file", "column", "sheet"] | None = None
    """What the value names, so that the page can offer a picker."""
    least: float | None = None
    above: float | None = None
    most: float | None = None


@dataclass(frozen=True)
class Declared:
    """One option of one class, with all that is known of it."""

    name: str
    annotation: Any
    default: Any
    """`MISSING` where the option is required."""
    positional: bool
    option: Option
    owner: type["Options"]

    @property
    def key(self) -> str:
        return f"option.{self.owner.__name__}.{self.name}"

    @property
    def label(self) -> Message:
        return Message(self.key, self.option.label)

    @property
    def help(self) -> Message:
        key = f"{self.key}.help"
        return Message(key, self.option.help)

    @cached_property
    def types(self) -> tuple[Any, ...]:
        union = get_origin(self.annotation) in (Union, UnionType)
        return (
            tuple(kind for kind in get_args(self.annotation) if kind is not NoneType)
            if union
            else (self.annotation,)
        )

    @cached_property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.types[0]) if get_origin(self.types[0]) is Literal else ()

    @cached_property
    def is_list(self) -> bool:
        return get_origin(self.types[0]) is Sequence

    def checked(self, value: Any) -> Any:
        """The value as the code reads it: None stands for the default, and a list is a tuple."""
        if value is None and self.default is not MISSING:
            return None if NoneType in get_args(self.annotation) else self.default
        setting, kind, alone = Setting(self.name), self.types[0], len(self.types) == 1
        if self.is_list and not isinstance(value, Mapping):
            many = isinstance(value, Sequence) and not isinstance(value, str)
            return tuple(map(str, value if many else [value]))
        if self.choices and alone:
            if (spelled := str(value).strip().lower()) not in self.choices:
                raise InputError(
                    Message(
                        "options.not_a_choice",
                        "{option} cannot be {value:quoted}. Choose from {choices:all}.",
                        option=setting,
                        value=value,
                        choices=self.choices,
                    )
                )
            return spelled
        if kind is bool and value not in (True, False):
            raise InputError(
                Message(
                    "options.not_a_flag",
                    "{option} is True or False, not {value:quoted}.",
                    option=setting,
                    value=value,
                )
            )
        if kind in (int, float) and alone:
            self._check_number(value, whole=kind is int)
        return value

    def _check_number(self, value: Any, *, whole: bool) -> None:
        least, above, most = self.option.least, self.option.above, self.option.most
        number: Any = value
        if whole and not isinstance(value, Integral):
            rule = Message("options.whole", "a whole number")
        elif not isinstance(value, Real) or not math.isfinite(value):
            rule = Message("options.number", "a number")
        elif least is not None and number < least:
            rule = Message("options.least", "{limit:n} or more", limit=least)
        elif above is not None and number <= above:
            rule = Message("options.above", "above {limit:n}", limit=above)
        elif most is not None and number > most:
            rule = Message("options.most", "at most {limit:n}", limit=most)
        else:
            return
        raise InputError(
            Message(
                "options.bad_number",
                "{option} must be {rule}, not {value}.",
                option=Setting(self.name),
                rule=rule,
                value=value,
            )
        )


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options, checked when it is made. A command's options inherit from several groups."""

    title: ClassVar[Message] = Message("options.general", "Options")
    """The group's heading in the help, the reference and the page."""

    def __post_init__(self) -> None:
        for one in declared(type(self)):
            self.__dict__[one.name] = one.checked(getattr(self, one.name))


def declared(options: type[Options]) -> tuple[Declared, ...]:
    """A class's options: the positional, then its own, then those of each group that it inherits."""
    return _declared(cast(Hashable, options))


@cache
def _declared(options: Any) -> tuple[Declared, ...]:
    found: dict[str, Declared] = {}
    by_name = {field.name: field for field in fields(options)}
    for owner in options.__mro__:
        for name, hint in inspect.get_annotations(owner).items():
            if name in by_name and name not in found:
                field, (annotation, option) = by_name[name], get_args(hint)
                found[name] = Declared(name, annotation, field.default, not field.kw_only, option, owner)
    return tuple(sorted(found.values(), key=lambda one: not one.positional))


def is_default(options: Options, one: Declared) -> bool:
    # A frame would compare cell by cell.
    value = getattr(options, one.name)
    return type(value) is type(one.default) and value == one.default


OptionGroup = TypeVar("OptionGroup", bound=Options)
Keywords = ParamSpec("Keywords")
Returned = TypeVar("Returned")


def part(options: Options, group: type[OptionGroup]) -> OptionGroup:
    """Just one group of these options. Those that they lack keep their defaults."""
    return group(
        **{one.name: getattr(options, one.name) for one in declared(group) if hasattr(options, one.name)}
    )


def takes(
    options: Callable[Keywords, OptionGroup],
) -> Callable[[Callable[[OptionGroup], Returned]], Callable[Keywords, Returned]]:
    """Give a function of one `options` object those options as its own arguments and documentation."""
    kind: Any = options
    names = [one.name for one in declared(kind)]

    def decorate(function: Callable[[OptionGroup], Returned]) -> Callable[Keywords, Returned]:
        @wraps(function)
        def with_keywords(*arguments: Keywords.args, **keywords: Keywords.kwargs) -> Returned:
            # To ignore a misspelt option would change the result.
            if unknown := sorted(set(keywords).difference(names)):
                raise InputError(
                    Message(
                        "options.unknown",
                        "There is no option {name:quoted}. Choose from: {names:all}.",
                        name=unknown[0],
                        names=get_close_matches(unknown[0], names) or sorted(names),
                    )
                )
            refuse_if_forked()
            return function(options(*arguments, **keywords))

        returned = inspect.signature(function).return_annotation
        signature = inspect.Signature([_parameter(one) for one in declared(kind)], return_annotation=returned)
        vars(with_keywords).update(__signature__=signature)
        with_keywords.__annotations__ = {one.name: one.annotation for one in declared(kind)} | {
            "return": returned
        }
        with_keywords.__doc__ = _documentation(kind, inspect.getdoc(function) or "")
        return with_keywords

    return decorate


def _parameter(one: Declared) -> inspect.Parameter:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD if one.positional else inspect.Parameter.KEYWORD_ONLY
    default = inspect.Parameter.empty if one.default is MISSING else one.default
    return inspect.Parameter(one.name, kind, default=default, annotation=one.annotation)


def _documentation(options: type[Options], rest: str) -> str:
    entries = [
        f"{one.name}\n{textwrap.indent(textwrap.fill(one.help.english), '    ')}" for one in declared(options)
    ]
    return "\n".join([f"{inspect.getdoc(options)}\n\nParameters\n----------", *entries, "", rest])
