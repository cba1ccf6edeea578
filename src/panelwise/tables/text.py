"""How typed text is tidied and matched: ids, headers, and yes or no."""

import re
import unicodedata

import numpy as np
import polars as pl

_NO_AND_YES = [
    ("nein", "ja"),
    ("non", "oui"),
    ("no", "sí"),
    ("no", "yes"),
    ("false", "true"),
    ("0", "1"),
    ("n", "y"),
    ("f", "t"),
    ("0.0", "1.0"),
    ("いいえ", "はい"),
    ("×", "○"),
    ("✕", "〇"),
    ("✗", "◯"),
    ("偽", "真"),
    ("誤", "正"),
    ("誤り", "正しい"),
    ("正しくない", "正しい"),
]
_MEANING = {word: bool(side) for pair in _NO_AND_YES for side, word in enumerate(pair)}
_OPPOSITE = {word: pair[1 - side] for pair in _NO_AND_YES for side, word in enumerate(pair)}
_MISSING = re.compile(r"|n/?a|nan|null|<na>|#n/a|#[a-z/0]+[!?]|[-‐–—―−ー.?]+|無回答|未回答")
# Terminal colours, control characters and invisible marks. Joiners stay: emoji and Persian need them.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]"
)
_COMBINING = re.compile(r"[\u0300-\u036f\u1100-\u11ff\u3099\u309a]")
# How spreadsheets, and our own result files, keep text from being taken for a number or a formula.
_PROTECTED = re.compile(r"""'\s*([=+\-@＝＋－＠].*)|="([^"]*)\"""")


def clean(text: str) -> str:
    """The text as typed, without stray spaces, invisible marks or a spreadsheet's protective quoting."""
    if text.isalnum() and text.isascii():
        return text
    text = " ".join(_INVISIBLE.sub("", text).split())
    if _COMBINING.search(text):
        # Not always: composing also rewrites the variant kanji of some surnames.
        text = unicodedata.normalize("NFC", text)
    if protected := _PROTECTED.fullmatch(text):
        return (protected[1] or protected[2]).strip()
    return text


def clean_all(texts: list[str]) -> list[str]:
    """`clean` for many texts. Where none needs it, which one look at them all can tell, the same list."""
    joined = f"|{'|'.join(texts)}|"
    untidy = not joined.isprintable() or any(sign in joined for sign in ("  ", " |", "| ", "|'", '|="'))
    if untidy or (not joined.isascii() and _COMBINING.search(joined)):
        return [clean(text) for text in texts]
    return texts


def id_key(text: str) -> str:
    """What two spellings of one id share.

    Width, letter case, spaces and a final full stop don't count. Leading zeros do.
    """
    return id_keys([clean(text)])[0]


def id_keys(cleaned: list[str], *, keep_case: bool = False) -> list[str]:
    """`id_key` for many texts that are already clean."""
    joined = unicodedata.normalize("NFKC", "\0".join([*cleaned, ""])).replace(" ", "").replace("’", "'")
    if ".\0" in joined or "。\0" in joined:
        joined = re.sub(r"(?<=[^\0.。])[.。]\0", "\0", joined)
    return (joined if keep_case else joined.casefold()).split("\0")[:-1]


def natural(texts: pl.Expr) -> list[pl.Expr]:
    """The keys that sort texts as people do: without regard to case, and with s2 before s10."""
    padded = texts.str.to_lowercase().str.replace_all("[0-9]+", "0" * 19 + "$0")
    return [padded.str.replace_all("0*([0-9]{20})", "$1"), texts]


def natural_order(texts: pl.Series) -> pl.Series:
    """The places of the texts, in `natural` order."""
    if len(texts) < 2:
        return texts.arg_sort()
    frame = texts.to_frame("text")
    # Ids such as q1, q2, ... need only their numbers, which is several times quicker.
    if match := re.fullmatch(r"(\D*)[0-9]+", texts[0] or ""):
        text = pl.col("text")
        number = text.str.strip_prefix(match[1]).cast(pl.UInt64, strict=False)
        numbers = frame.select(pl.when(text.str.starts_with(match[1])).then(number)).to_series()
        order = numbers.to_numpy().argsort()
        if not numbers.has_nulls() and np.diff(numbers.to_numpy()[order]).all():
            return pl.Series(order)
    return frame.select(pl.arg_sort_by(natural(pl.col("text")))).to_series()


def folded(text: str) -> str:
    """The text in lower case and ordinary width, for patterns to search."""
    return unicodedata.normalize("NFKC", text).casefold()


def spaced_words(header: str) -> str:
    """The `folded` header, with spaces between the words of parse_error, parseError or "parse [error]"."""
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])|_| ?\[", " ", header))


def header_key(text: str) -> str:
    """What two spellings of one header share: its letters and digits."""
    return re.sub(r"[\W_]+", "", folded(text))


def yes_no(text: str) -> bool | None:
    """True for a yes (true, 1, はい), False for a no, and None for anything else."""
    return _MEANING.get(id_key(text))


def opposite(text: str) -> str:
    """The no that goes with a yes, or the yes with a no, in the same style."""
    word = _OPPOSITE[id_key(text)]
    return word.upper() if text.isupper() else word.title() if text.istitle() else word


def is_missing(text: str) -> bool:
    """Whether the text is one of the usual ways to write "no value"."""
    return " " not in text and _MISSING.fullmatch(folded(text)) is not None
