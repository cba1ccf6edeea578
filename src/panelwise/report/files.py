"""Write a set of result files whole or not at all."""

import codecs
import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl
import polars.selectors as cs

from panelwise.errors import InputError

Content = pl.DataFrame | str | bytes | Mapping[str, "Content"]
"""A table (written as CSV), text, bytes, or a folder of these."""

_MANIFEST = ".panelwise-files.json"


def write_files(folder: str | Path, files: Mapping[str, Content], *, inputs: Iterable[Path] = ()) -> None:
    """Put `files` in `folder`, in place of the same job's earlier results and never over one of `inputs`.

    Everything is written aside first, so a full disk or a kill while writing leaves earlier results whole.
    The first name in `files` stands for the job.
    """
    folder, job = Path(folder), next(iter(files))
    try:
        manifest = _read_manifest(folder)
        sources = [path for path in inputs if path.exists()]
        ours = {name for names in manifest.values() for name in names}
        _refuse_to_overwrite(folder, files, sources, ours)
        # An optional file that an earlier run left would pass for part of this one.
        stale = [
            name
            for name in manifest.get(job, [])
            if name not in files and not any(_holds(folder / name, source) for source in sources)
        ]
        manifest = {other: [name for name in names if name not in files] for other, names in manifest.items()}
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".panelwise-") as aside:
            new, old = Path(aside, "new"), Path(aside, "old")
            _write(new, {**files, _MANIFEST: json.dumps(manifest | {job: list(files)})})
            old.mkdir()
            replaced = [name for name in [*stale, *files, _MANIFEST] if (folder / name).exists()]
            _move_all(
                [(folder / name, old / name) for name in replaced]
                + [(new / name, folder / name) for name in [_MANIFEST, *reversed(list(files))]]
            )
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror or error}. Free some space, close any result file "
            "that is open, or choose another folder with --out."
        ) from error


def csv_bytes(table: pl.DataFrame) -> bytes:
    """CSV that a spreadsheet opens safely: no text runs as a formula, and Excel reads it as UTF-8."""
    header = pl.DataFrame({"name": table.columns}).select(_defused(pl.col("name")))["name"]
    table = table.with_columns(_defused(cs.string()), cs.float().fill_nan(None).round(6))
    data = table.rename(dict(zip(table.columns, header, strict=True))).write_csv().encode()
    return data if data.isascii() else codecs.BOM_UTF8 + data


def _defused(text: pl.Expr) -> pl.Expr:
    is_formula = text.str.contains(r"^\s*[=+\-@＝＋－＠]") & ~text.str.contains(r"^[+-]?[0-9]*\.?[0-9]+$")
    return pl.when(is_formula).then(text.str.replace("^", "'")).when(text != "").then(text)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or none. On Windows, a file that is open in Excel cannot be moved."""
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise


def _read_manifest(folder: Path) -> dict[str, list[str]]:
    if not (folder / _MANIFEST).exists():
        return {}
    present = {path.name for path in folder.iterdir()}
    listed = json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))
    return {job: [name for name in names if name in present] for job, names in listed.items()}


def _holds(target: Path, source: Path) -> bool:
    return target.exists() and any(target.samefile(path) for path in [source, *source.resolve().parents])


def _refuse_to_overwrite(folder: Path, names: Iterable[str], sources: list[Path], ours: set[str]) -> None:
    for name in names:
        target = folder / name
        if any(_holds(target, source) for source in sources):
            raise InputError(f"{target} is an input, and a result would replace it. Choose another --out.")
        if target.is_dir() and name not in ours:
            raise InputError(
                f"{target} is a folder of yours, and a result would replace it. Choose another --out."
            )


def _write(path: Path, content: Content) -> None:
    if isinstance(content, pl.DataFrame):
        path.write_bytes(csv_bytes(content))
    elif isinstance(content, str):
        path.write_bytes(content.encode())
    elif isinstance(content, bytes):
        path.write_bytes(content)
    else:
        path.mkdir()
        for name, inner in content.items():
            _write(path / name, inner)
