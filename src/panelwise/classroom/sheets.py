"""The small tables that a teacher types, and the names in them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from panelwise.errors import InputError
from panelwise.messages import Message, Setting
from panelwise.tables.column import Column
from panelwise.tables.ledger import Ledger
from panelwise.tables.read import Source, read_table
from panelwise.tables.reading import Reading
from panelwise.tables.text import id_key, is_missing, natural_order
from panelwise.tables.values.ids import respelled, unknown_name
from panelwise.tables.values.numbers import read_numbers

WORK = ["person", "task"]
REVIEW = ["person", "task", "rater"]


@dataclass(frozen=True)
class Sheet:
    """Text columns, null where blank, and each row's number in its file."""

    table: pl.DataFrame
    reading: Reading
    option: str

    @classmethod
    def read(
        cls, source: Source, option: str, roles: Mapping[str, Sequence[str]], required: Collection[str]
    ) -> "Sheet":
        """Every role gets a column, which is blank where the file has none."""
        table, reading = read_table(source, roles, required=required)
        absent = [pl.lit(None, pl.String).alias(role) for role in roles if role not in table.columns]
        return cls(table.with_columns(absent), reading, option)

    @property
    def name(self) -> Message:
        return table_name(self.reading, self.option)

    def located(self, problem: Message, row: int | None = None, role: str = "") -> Message:
        """The problem, after its file, row and column."""
        place = Message("read.row", "{file}, row {row}", file=self.name, row=row) if row else self.name
        if column := self.reading.columns.get(role):
            place = Message("read.column", "{place}, column {column:quoted}", place=place, column=column)
        return Message("read.at", "{place}: {problem}", place=place, problem=problem)

    def error(self, problem: Message, row: int | None = None, role: str = "") -> InputError:
        return InputError(self.located(problem, row, role))

    def refuse(self, rows: pl.Series, problem: Message, role: str = "") -> None:
        """Stop at the first of these rows. The problem's field `cell` is filled with its cell."""
        if len(found := self.table.filter(rows)):
            cell = (found[role][0] or "") if role else ""
            key, template = problem.key, problem.template
            raise self.error(Message(key, template, **problem.fields, cell=cell), found["row"][0], role)

    def spelled(self, role: str, names: Iterable[str]) -> pl.Series:
        """The column, with each text that matches one of `names` spelled as that name."""
        return respelled(Column.of(self.table[role]), list(names)).series(role, nulls=True)

    def known(self, role: str, names: Iterable[str]) -> pl.Series:
        """The same, where any other text is an error."""
        names = list(names)
        column = self.spelled(role, names)
        if any(names):
            problem = Message(
                "sheet.unknown",
                "there is no {role} {cell:quoted} in this class. Use one of {names:list}.",
                role=role,
                names=names,
            )
        else:
            problem = Message(
                "sheet.needless", "there is no {role} {cell:quoted} in this class. Leave it blank.", role=role
            )
        self.refuse(~column.is_in(names), problem, role)
        return column

    def tasks(self, names: list[str]) -> pl.Series:
        """Each row's task. Where there is only one, it need not be named."""
        if len(names) == 1 and (names == [""] and self.table["task"].drop_nulls().n_unique() <= 1):
            return pl.repeat("", len(self.table), eager=True).alias("task")
        tasks = self.known("task", names)
        return tasks.fill_null(names[0]) if len(names) == 1 else tasks

    def numbers(self, role: str) -> pl.Series:
        cells = Column.of(self.table[role])
        ledger = Ledger(list(self.reading.paths))
        found = read_numbers(cells, self.table["row"].to_numpy(), role, ledger, None, None)
        values = pl.Series(role, found.values, nan_to_null=True)
        unreadable = ~values.is_finite().fill_null(False) & pl.Series(~cells.where(is_missing))
        unreadable |= pl.Series(found.units.equals("%"))
        problem = Message(
            "sheet.not_points", "{cell:quoted} is not a number of points. Write one, or leave it blank."
        )
        self.refuse(unreadable, problem, role)
        return values


def table_name(reading: Reading, option: str) -> Message:
    """The file's name or, for a frame, the option that it was given to."""
    if reading.name != Reading.name:
        return Message("read.file", "{name}", name=reading.name)
    return Message("sheet.frame", "the table for {option}", option=Setting(option))


def headed_like(ratings: Reading, roles: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """The roles, where the ratings' own header for a person, task or rater also stands for it."""
    own = {role: [header] for role, header in ratings.columns.items() if role in REVIEW}
    return {role: [*own.get(role, ()), *headers] for role, headers in roles.items()}


def pairs(option: str, given: str | Mapping[str, object], names: list[str], noun: str) -> dict[str, str]:
    """An option such as "Method=2,Figures=1", under the names as the ratings spell them."""
    setting = Setting(option)
    if isinstance(given, str):
        # A name may hold commas, so a value ends at the first comma that a known name follows.
        first, *rest = given.replace("＝", "=").split("=")
        keys, values = [first], []
        for piece in rest[:-1]:
            cuts = [at for at, letter in enumerate(piece) if letter in ",;、，"] or [len(piece)]
            cut = next((at for at in cuts if id_key(piece[at + 1 :]) in map(id_key, names)), cuts[-1])
            values.append(piece[:cut])
            keys.append(piece[cut + 1 :])
        if not rest:
            raise InputError(
                Message(
                    "sheet.not_pairs",
                    '{option} takes pairs such as "{name}=...", not {given:quoted}.',
                    option=setting,
                    name=names[0] or noun,
                    given=given,
                )
            )
        items = list(zip(keys, [*values, rest[-1]], strict=True))
    else:
        items = [(str(key), str(value)) for key, value in given.items()]
    spelling, found = {id_key(name): name for name in names if name}, {}
    for key, value in items:
        if id_key(key) not in spelling:
            problem = unknown_name(noun, key.strip(), names)
            raise InputError(Message("read.at", "{place}: {problem}", place=setting, problem=problem))
        if spelling[id_key(key)] in found:
            raise InputError(
                Message(
                    "sheet.named_twice",
                    "{option} names {name:quoted} twice. Keep one.",
                    option=setting,
                    name=key.strip(),
                )
            )
        found[spelling[id_key(key)]] = value.strip()
    return found


def in_order(table: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Sorted as facets are: s2 precedes s10."""
    if len(table) < 2:
        return table
    names = [table[column].drop_nulls().unique() for column in columns]
    return table.sort(pl.col(one.name).cast(pl.Enum(one.gather(natural_order(one)))) for one in names)
