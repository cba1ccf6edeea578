"""The crowd methods by name. Imports nothing heavy: a method's module loads when it is run."""

from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from typing import TYPE_CHECKING

from panelwise.crowds.settings import Settings
from panelwise.errors import InputError

if TYPE_CHECKING:
    from panelwise.crowds.survey import Survey
    from panelwise.crowds.verdict import Verdict


@dataclass(frozen=True)
class Method:
    """Where a method lives, and what it must be given."""

    home: str
    """`module:function` under `panelwise.crowds`. The function takes a Survey and Settings."""
    needs: tuple[str, ...] = ()
    """Columns, where `a|b` means either."""
    kinds: tuple[str, ...] = ("options",)
    two_options: bool = False
    """Whether it is defined only for questions with two options."""


_VOTES = ("answer|probability",)
_PREDICTIONS = ("answer", "predicted_share")
_CONFIDENCE = ("confidence|probability",)
_JUDGEMENTS = ("estimate|probability|confidence",)
_META = (*_JUDGEMENTS, "predicted_probability|predicted_estimate")
_NUMERIC = ("options", "numbers")
_RANKED = ("options", "rankings")

METHODS = {
    "auto": Method("rules:majority", kinds=("options", "numbers", "rankings")),
    "majority": Method("rules:majority", _VOTES, _RANKED),
}


def lacking(name: str, survey: "Survey") -> str | None:
    """Why the method cannot run on this survey, or None if it can."""
    method = METHODS[name]
    if survey.kind not in method.kinds:
        return f"{name} is for answers that are {' or '.join(method.kinds)}, and these are {survey.kind}"
    missing = [need for need in method.needs if not any(map(survey.has, need.split("|")))]
    if missing:
        return f"{name} needs " + " and ".join(f"a {need.replace('|', ' or ')} column" for need in missing)
    if method.two_options and survey.kind == "options" and survey.width > 2:
        widest = int(survey.option_counts.argmax())
        return (
            f"{name} is for questions with two options, and {survey.question.names[widest]!r} "
            f"has {survey.option_counts[widest]}"
        )
    return None


def usable(survey: "Survey") -> list[str]:
    """The methods that the survey's columns allow."""
    return [name for name in METHODS if not lacking(name, survey)]


def check_name(name: str) -> None:
    """Refuse a name that is no method's."""
    if name not in METHODS:
        hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, METHODS, n=1))
        raise InputError(f"There is no method {name!r}.{hint} Choose from: {', '.join(METHODS)}.")


def decide(name: str, survey: "Survey", settings: Settings) -> "Verdict":
    """Run a method, or say what it lacks."""
    check_name(name)
    if reason := lacking(name, survey):
        raise InputError(
            f"{survey.responses.reading.name}: {reason}. Methods that suit it: {', '.join(usable(survey))}."
        )
    module, function = METHODS[name].home.split(":")
    verdict: Verdict = getattr(import_module(f"panelwise.crowds.{module}"), function)(survey, settings)
    return verdict
