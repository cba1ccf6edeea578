"""Write a command's results whole or not at all, and lose nothing of the user's.

A manifest in the folder holds a digest of every file that each command wrote there. Only a file that still
matches its digest is ever deleted.
"""

import codecs
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path, PurePosixPath

import polars as pl
import polars.selectors as cs

from panelwise.errors import InputError
from panelwise.messages import Message

Content = pl.DataFrame | str | bytes | Path | Mapping[str, "Content"]
"""A table (written as CSV), text, bytes, a file to copy, or a folder of these."""

_Digests = dict[str, str]
"""Each file's digest, by its path in the results' folder. It is empty where the digest is not known."""

_MANIFEST, _LOCK, _STAGING = ".panelwise-files.json", ".panelwise.lock", ".panelwise-"
_FORMULA = r"^\s*[=+\-@＝＋－＠]"
_ROWS_AT_ONCE, _LETTERS_AT_ONCE = 50_000, 2_000_000
# Given its size, `open` makes fewer calls to the system.
_BUFFER = 8192
# Results that the user fills in and gives back. Once filled in, they stay where the next run will look.
_FORMS = (
    "regrade.csv",
    "to_mark.csv",
    "comments.csv",
)


def write_files(
    folder: str | Path, files: Mapping[str, Content], *, inputs: Iterable[Path] = ()
) -> list[Message]:
    """Put `files` in `folder`, in place of the same command's earlier results.

    Everything is written aside first, so a full disk or a kill while writing leaves earlier results whole.
    The first name in `files` stands for the command.

    Returns
    -------
    list of Message
        What was moved or renamed so as not to be lost.
    """
    from filelock import FileLock

    folder = Path(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK):
            _remove_abandoned(folder)
            with tempfile.TemporaryDirectory(dir=folder, prefix=_STAGING) as staging:
                return _Replacement(folder, Path(staging), files, inputs).run()
    except OSError as error:
        raise InputError(
            Message(
                "files.cannot_write",
                "Cannot write to {folder}: {cause}. Free some space, close any result file that is open, or "
                "choose another folder with {--out}.",
                folder=str(folder),
                cause=error.strerror or str(error),
            )
        ) from error


def csv_bytes(table: pl.DataFrame) -> bytes:
    """CSV that a spreadsheet opens safely: no text runs as a formula, and Excel reads it as UTF-8."""
    return b"".join(_csv_pieces(table))


def _csv_pieces(table: pl.DataFrame) -> Iterator[bytes]:
    names = table.columns
    if any(re.match(_FORMULA, name) for name in names):
        names = pl.DataFrame({"name": names}).select(_defused(pl.col("name")))["name"].to_list()
    header = table.clear().rename(dict(zip(table.columns, names, strict=True))).write_csv().encode()
    texts = [
        column.cast(pl.String) for column in table if column.dtype in (pl.String, pl.Enum, pl.Categorical)
    ]
    plain = header.isascii() and all(one.str.len_bytes().sum() == one.str.len_chars().sum() for one in texts)
    yield header if plain else codecs.BOM_UTF8 + header
    for rows in table.iter_slices(_ROWS_AT_ONCE):
        shown = rows.with_columns(_defused(cs.string()), cs.float().fill_nan(None).round(6))
        yield shown.write_csv(include_header=False).encode()


def _pieces(content: pl.DataFrame | str | bytes | Path) -> Iterable[bytes]:
    """A file's bytes, with a large table or text never whole in memory."""
    if isinstance(content, str) and len(content) > _LETTERS_AT_ONCE:
        starts = range(0, len(content), _LETTERS_AT_ONCE)
        return (content[start : start + _LETTERS_AT_ONCE].encode() for start in starts)
    return _csv_pieces(content) if isinstance(content, pl.DataFrame) else [file_bytes(content)]


def file_bytes(content: pl.DataFrame | str | bytes | Path) -> bytes:
    if isinstance(content, str):
        return content.encode()
    if isinstance(content, pl.DataFrame):
        return csv_bytes(content)
    return content.read_bytes() if isinstance(content, Path) else content


class _Replacement:
    """One save. It runs while the folder is locked, and undoes its moves if any step fails."""

    def __init__(
        self, folder: Path, staging: Path, files: Mapping[str, Content], inputs: Iterable[Path]
    ) -> None:
        self.folder, self.new, self.old = folder, staging / "new", staging / "old"
        self.job = next(iter(files))
        self.jobs = _read_manifest(folder, self.job, files)
        self.earlier = self.jobs.pop(self.job, {})
        self.written = dict(_write(f"{self.new}/", "", files))
        sources = [path.resolve() for path in inputs]
        root = folder.resolve()
        self.inputs = {path.relative_to(root).as_posix() for path in sources if path.is_relative_to(root)}
        self.moves: list[tuple[str | Path, str | Path]] = []
        self.notes: list[Message] = []

    def run(self) -> list[Message]:
        staying = self._spare_forms()
        self._refuse_to_replace()
        staying |= {name: digest for name, digest in self.earlier.items() if name in self.inputs}
        self.old.mkdir()
        try:
            self._rename_other_results()
            self._clear([name for name in self.earlier if name not in staying])
            self._put_in_place(self.jobs | {self.job: staying | self.written})
        except BaseException:
            for source, target in reversed(self.moves):
                os.rename(target, source)
            raise
        for inner in sorted({os.path.dirname(name) for name in self.earlier} - {""}, reverse=True):
            with suppress(OSError):  # It still holds files.
                os.removedirs(self.folder / inner)
        return self.notes

    def _spare_forms(self) -> _Digests:
        """Give a blank form the first name that no filled-in form has, and return the filled-in ones."""
        filled = {}
        for name in [name for name in self.written if os.path.basename(name) in _FORMS]:
            for free in _numbered(name):
                if not self._is_filled_in(free):
                    break
                if free in self.earlier:
                    filled[free] = self.earlier[free]
            if free != name:
                (self.new / name).rename(self.new / free)
                self.written[free] = self.written.pop(name)
                self.notes.append(self._spared(name, free))
        return filled

    def _spared(self, yours: str, new: str) -> Message:
        if self.inputs.isdisjoint(takewhile(lambda name: name != new, _numbered(yours))):
            return Message(
                "files.form_unused",
                "You have changed {yours}, but did not give it to this run, so your changes had no effect. "
                "It was left as it is, and the new list is in {new}.",
                yours=yours,
                new=new,
            )
        return Message(
            "files.form_spared",
            "Your {yours} was left as it is. The new list is in {new}.",
            yours=yours,
            new=new,
        )

    def _is_filled_in(self, name: str) -> bool:
        known = self.earlier.get(name)
        return name in self.inputs or (known != "" and self._digest(name) not in (None, known))

    def _refuse_to_replace(self) -> None:
        for name in self.inputs & self.written.keys():
            raise InputError(
                Message(
                    "files.is_input",
                    "{path} is an input, and a result would replace it. Choose another {--out}.",
                    path=str(self.folder / name),
                )
            )
        ours = {name.partition("/")[0] for names in (self.earlier, *self.jobs.values()) for name in names}
        for name in sorted(set(os.listdir(self.new)) - ours):
            path = self.folder / name
            if path.is_dir() and (name in self.written or any(path.iterdir())):
                raise InputError(
                    Message(
                        "files.users_folder",
                        "{path} is a folder of yours, and a result would replace it. Choose another {--out}.",
                        path=str(path),
                    )
                )
            if self._digest(name) not in (None, self.written.get(name)):
                raise InputError(
                    Message(
                        "files.users_file",
                        "{path} is a file of yours, and a result would replace it. Move it, or choose "
                        "another {--out}.",
                        path=str(path),
                    )
                )

    def _rename_other_results(self) -> None:
        """Where another command's file has a name that we need, add that command's main table to it."""
        renamed = []
        for job, digests in self.jobs.items():
            for name in sorted(digests.keys() & self.written.keys()):
                digest = digests.pop(name)
                if self._digest(name) not in (None, self.written[name]):
                    path = PurePosixPath(name)
                    free = self._free(str(path.with_stem(f"{path.stem}-{PurePosixPath(job).stem}")))
                    self._move(self.folder / name, self.folder / free)
                    digests[free] = digest
                    renamed.append(free)
        if renamed:
            self.notes.append(
                Message(
                    "files.renamed",
                    "Another command's results had the same names, and are now {names:list}.",
                    names=renamed,
                )
            )

    def _clear(self, earlier: list[str]) -> None:
        """Take away the earlier results and whatever else is in the way. Keep any that has changed."""
        kept, keep_in = [], self._free("kept")
        present = set(os.listdir(self.folder))
        in_the_way = [name for name in self.written if name.partition("/")[0] in present]
        for number, name in enumerate(dict.fromkeys([*earlier, *in_the_way])):
            if (digest := self._digest(name)) is None:
                continue
            if digest in (self.earlier.get(name), self.written.get(name)):
                self._move(f"{self.folder}/{name}", f"{self.old}/{number}")
            else:
                (self.folder / keep_in / name).parent.mkdir(parents=True, exist_ok=True)
                self._move(self.folder / name, self.folder / keep_in / name)
                kept.append(name)
        if kept:
            self.notes.append(
                Message(
                    "files.kept",
                    "These earlier results may hold changes of yours, so they were moved to {folder}: "
                    "{names:list}.",
                    folder=str(self.folder / keep_in),
                    names=kept,
                )
            )

    def _put_in_place(self, jobs: dict[str, _Digests]) -> None:
        """The manifest goes first and the main table last, so a folder that has the main table is whole."""
        (self.new / _MANIFEST).write_bytes(json.dumps(jobs).encode())
        if (self.folder / _MANIFEST).exists():
            self._move(self.folder / _MANIFEST, self.old / _MANIFEST)
        names = sorted(os.listdir(self.new), key=lambda name: (name != _MANIFEST, name == self.job))
        self._merge(str(self.new), str(self.folder), names)

    def _merge(self, source: str, target: str, names: Iterable[str]) -> None:
        for name in names:
            new, place = f"{source}/{name}", f"{target}/{name}"
            if os.path.isdir(place):
                self._merge(new, place, os.listdir(new))
            else:
                self._move(new, place)

    def _move(self, source: str | Path, target: str | Path) -> None:
        os.rename(source, target)
        self.moves.append((source, target))

    def _free(self, name: str) -> str:
        return next(one for one in _numbered(name) if not os.path.lexists(self.folder / one))

    def _digest(self, name: str) -> str | None:
        """The digest of a file in the folder, or None if there is no such file."""
        try:
            with open(f"{self.folder}/{name}", "rb") as file:
                return _digest(hashlib.sha256(file.read()))
        except FileNotFoundError:
            return None


def _read_manifest(folder: Path, job: str, files: Iterable[str]) -> dict[str, _Digests]:
    """What each command wrote. A damaged manifest gives way to the files that have this command's names."""
    if not (folder / _MANIFEST).exists():
        return {}
    try:
        listed = json.loads((folder / _MANIFEST).read_bytes())
        # Early manifests have only names, with one for a whole folder.
        jobs = {
            other: dict(names) if isinstance(names, dict) else _without_digests(folder, names)
            for other, names in listed.items()
        }
        if not any(_leads_outside(name) for names in listed.values() for name in names):
            return jobs
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    return {job: _without_digests(folder, files)}


def _leads_outside(name: str) -> bool:
    return bool(re.search(r"[\\:\0]|(^|/)\.{0,2}(/|$)", name))


def _without_digests(folder: Path, names: Iterable[str]) -> _Digests:
    tops = [folder / name for name in names if not _leads_outside(name)]
    paths = [path for top in tops for path in [top, *sorted(top.rglob("*"))] if path.is_file()]
    return {path.relative_to(folder).as_posix(): "" for path in paths}


def _remove_abandoned(folder: Path) -> None:
    """Delete what a killed save left. The lock shows that no other save is under way."""
    for path in folder.glob(f"{_STAGING}*/"):
        if path.is_dir() and set(os.listdir(path)) <= {"new", "old"}:
            shutil.rmtree(path, ignore_errors=True)


def _write(root: str, inner: str, files: Mapping[str, Content]) -> Iterator[tuple[str, str]]:
    """Write a folder, and yield each file's path and digest."""
    os.mkdir(root + inner)
    for name, content in files.items():
        if isinstance(content, str | pl.DataFrame | bytes | Path):
            hashed = hashlib.sha256()
            with open(root + inner + name, "wb", _BUFFER) as file:
                for data in _pieces(content):
                    file.write(data)
                    hashed.update(data)
            yield inner + name, _digest(hashed)
        else:
            yield from _write(root, f"{inner}{name}/", content)


def _digest(hashed: "hashlib._Hash") -> str:
    return hashed.hexdigest()[:20]


def _numbered(name: str) -> Iterator[str]:
    """a.csv, a-2.csv, a-3.csv and so on."""
    yield name
    stem, ending = os.path.splitext(name)
    yield from (f"{stem}-{number}{ending}" for number in count(2))


def _defused(text: pl.Expr) -> pl.Expr:
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(r"^[+-]?[0-9]*\.?[0-9]+$")
    return pl.when(is_formula).then(text.str.replace("^", "'")).when(text != "").then(text)
