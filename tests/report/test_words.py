import string

import pytest

from panelwise import InputError
from panelwise.ratings.diagnostics.flags import KINDS
from panelwise.report.language import Words, phrases


def fields(phrase):
    return {name for _, name, _, _ in string.Formatter().parse(phrase) if name}


def test_both_languages_say_the_same_things():
    english, japanese = phrases("en"), dict(phrases("ja"))
    assert all(japanese.pop(f"flag.{kind}") for kind in KINDS)
    assert {key: fields(text) for key, text in japanese.items()} == {
        key: fields(text) for key, text in english.items()
    }


def test_counts_agree_with_their_nouns():
    assert Words()("grade.headline.firm", count=1).startswith("1 grade is ready")
    assert Words()("grade.headline.firm", count=1200).startswith("1,200 grades are ready")


def test_braces_in_a_name_stay_as_typed():
    assert Words().some(["{0}", "{names}", "c", "d", "e"]) == "{0}, {names}, c and 2 more"


def test_an_unknown_language_is_refused_before_anything_is_written(crowd, tmp_path):
    with pytest.raises(InputError, match="Choose from: en, ja"):
        crowd.save(tmp_path / "out", language="fr")
    assert not (tmp_path / "out").exists()
