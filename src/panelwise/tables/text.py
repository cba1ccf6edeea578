"""How typed text is matched: ids, headers, and yes or no."""

import unicodedata

_YES = frozenset(["yes", "y", "true", "t", "1", "1.0", "はい", "○", "〇", "◯", "正しい", "真"])
_NO = frozenset(["no", "n", "false", "f", "0", "0.0", "いいえ", "×", "✕", "誤り", "正しくない", "偽"])


def id_key(text: str) -> str:
    """What two spellings of one id share. Width, letter case and spaces don't count; leading zeros do."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def yes_no(text: str) -> bool | None:
    """True for a yes (true, 1, はい), False for a no, and None for anything else."""
    key = id_key(text)
    return True if key in _YES else False if key in _NO else None
