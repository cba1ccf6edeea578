"""A FACETS specification's facets, elements, anchors and models."""

import re
from collections import Counter
from dataclasses import dataclass, field

from panelwise.tables import limits
from panelwise.tables.formats.facets_syntax import Entry, fields_of, numbers_of
from panelwise.tables.ledger import Ledger
from panelwise.tables.text import clean, id_key, quoted


@dataclass
class Facet:
    """One list in Labels=."""

    name: str
    code: str = ""
    """A for anchored, G for group-anchored, D for a dummy, X for ignored."""
    labels: dict[int, str] = field(default_factory=dict)
    values: dict[int, float] = field(default_factory=dict)
    groups: dict[int, str] = field(default_factory=dict)

    def names(self) -> dict[int, str]:
        """Each element's label, with its number where the label is missing or shared."""
        uses = Counter(map(id_key, self.labels.values()))
        return {
            number: label if label and uses[id_key(label)] == 1 else f"{label} {number}".strip()
            for number, label in self.labels.items()
        }


@dataclass
class Model:
    """One line of Models=."""

    elements: list[range | None]
    """What it matches in each facet; None is anything."""
    own_scales: list[int]
    """The facets marked #."""
    scale: str
    """M for missing, D, or R with the highest category."""
    weight: str

    def matches(self, elements: list[int]) -> bool:
        return all(
            wanted is None or element in wanted
            for wanted, element in zip(self.elements, elements, strict=True)
        )


def read_facets(entries: list[Entry], count: int, ledger: Ledger) -> list[Facet]:
    facets = [Facet(f"facet {number}") for number in range(1, count + 1)]
    current, total = None, 0
    for row, line in (line for entry in entries if entry.keyword == "labels" for line in entry.lines):
        first, label, value, group, *rest = [*fields_of(re.sub(r"^([\d_ -]+)=", r"\1,", line)), "", "", ""]
        numbers = numbers_of(first, row, ledger)
        if line == "*":
            current = None
        elif numbers is None or (current is None and not 1 <= numbers[0] <= count):
            raise ledger.error(
                f'{quoted(line)} does not fit Labels=. Write it like "1, Raters" or "1 = Hale".', row
            )
        elif current is None:
            current = facets[numbers[0] - 1]
            current.name, current.code = clean(label) or current.name, value.upper()[:1]
        else:
            if any(part not in ("", "1") for part in rest[:1]) or any(rest[1:]):
                raise ledger.error(
                    "element weights and merged elements in Labels= are not supported. Remove them.", row
                )
            if (total := total + len(numbers)) > limits.EXPANDED:
                raise ledger.error(
                    f"Labels= has more than {limits.EXPANDED:,} elements. Shorten its ranges.", row
                )
            for element in numbers:
                current.labels[element] = clean(label) or current.labels.get(element, "")
            if value and current.code in ("A", "G"):
                current.values.update(dict.fromkeys(numbers, number_in(value, row, ledger)))
                current.groups.update(dict.fromkeys(numbers, group))
    return facets


def read_models(entries: list[Entry], count: int, ledger: Ledger) -> list[Model]:
    named = {}
    for entry in (entry for entry in entries if entry.keyword == "ratingscale"):
        name, kind, *_ = [*fields_of(entry.value), ""]
        named[name.upper()] = kind.upper()
        for row, line in entry.lines:
            _, _, anchor, *recoded = [*fields_of(line.replace("=", ",", 1)), "", ""]
            if any(recoded) or anchor not in ("", "0"):
                raise ledger.error(
                    "anchored or recoded categories in Rating scale= are not supported. Remove them.", row
                )
    models = []
    for row, line in (line for entry in entries if entry.keyword == "models" for line in entry.all_lines()):
        parts = [part.upper() for part in fields_of(line)]
        if len(parts) <= count:
            raise ledger.error(
                f"the model {quoted(line)} needs {count} facets and then a scale. Complete it.", row
            )
        kind = named.get(parts[count], parts[count])
        if not (scale := re.fullmatch(r"(M|D|R\d{0,9})K?", kind, re.A)):
            raise ledger.error(f"the model type {quoted(kind)} is not supported. Use R, D or M.", row)
        elements = []
        for part in parts[:count]:
            bare = part.rstrip("B").replace("#", "")
            elements.append(numbers_of(bare, row, ledger))
            if elements[-1] is None and bare not in ("", "?", "$"):
                raise ledger.error(
                    f"{quoted(part)} in Models= is not supported. Use ?, # or element numbers.", row
                )
        weight = "".join(parts[count + 1 : count + 2]) or "1"
        models.append(
            Model(elements, [at for at, part in enumerate(parts[:count]) if "#" in part], scale[1], weight)
        )
    return models or [Model([None] * count, [], "D", "1")]


def number_in(text: str, row: int, ledger: Ledger) -> float:
    if not re.fullmatch(r"[-+]?(\d{1,9}\.?\d*|\.\d+)", text, re.A):
        raise ledger.error(f"{quoted(text)} should be a number. Correct it.", row)
    return float(text)
