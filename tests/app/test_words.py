import json
import re
from importlib.resources import files

import pytest

import panelwise as pw
from panelwise.app.fields import FORMS

STATIC = files("panelwise.app") / "static"
WORDS = {code: json.loads((STATIC / f"{code}.json").read_text(encoding="utf-8")) for code in ("en", "ja")}


def test_both_languages_say_the_same_things():
    en, ja = ({key: set(re.findall(r"{\w+}", text)) for key, text in book.items()} for book in WORDS.values())
    # A stage with no translation shows in English only on the English page.
    assert en == ja | {"stage.other": {"{stage}"}}


def test_every_field_and_every_key_in_a_script_has_words():
    keys = {f"field.{field.name}" for form in FORMS.values() for fields in form.values() for field in fields}
    for file in STATIC.iterdir():
        keys |= set(re.findall(r'\bt\("([\w.]+)"', file.read_text(encoding="utf-8")))
    assert keys - set(WORDS["en"]) == set()


@pytest.mark.parametrize("words", WORDS.values(), ids=WORDS)
@pytest.mark.parametrize(("command", "kind"), [("grade", "ratings"), ("aggregate", "responses")])
def test_the_layout_shown_is_read_whole(tmp_path, words, command, kind):
    (tmp_path / "a.csv").write_text(words[f"{command}.sample"], encoding="utf-8")
    summary = pw.check(tmp_path / "a.csv").summary
    assert (summary["kind"], summary["rows_used"], len(summary["columns"])) == (kind, 3, 4)
