"""Match another sitting's names of persons, raters and tasks to these ratings' own."""

from collections.abc import Iterable

from panelwise.ratings.declaration import ITEM, Columns
from panelwise.tables.ratings import Ratings
from panelwise.tables.text import clean_all, id_keys

Names = tuple[str, ...]


def respelled(levels: Iterable[Names], facet: Columns, ratings: Ratings) -> list[Names]:
    """The levels with each name spelled as in the ratings, where they have it."""
    levels = list(levels)
    columns = []
    for place, column in enumerate(facet):
        given = [level[place] for level in levels]
        spelling = spellings(set(given), column, ratings)
        columns.append([spelling.get(name, name) for name in given])
    return list(zip(*columns, strict=True)) if facet else levels


def spellings(names: set[str], column: str, ratings: Ratings) -> dict[str, str]:
    """The ratings' spelling of each name that they have."""
    own = ratings.facet(column).names
    # A file with one task or one criterion need not name it.
    if column in ITEM and len(own) == len(names) == 1 and "" in (*own, *names):
        return dict(zip(names, own, strict=True))
    exact = names.intersection(own)
    others, spare = sorted(names - exact), [name for name in own if name not in exact]
    by_key = dict(zip(id_keys(spare), spare, strict=True))
    loose = zip(others, id_keys(clean_all(others)), strict=True)
    return {name: name for name in exact} | {name: by_key[key] for name, key in loose if key in by_key}


def label(level: Names) -> str:
    return " / ".join(filter(None, level))
