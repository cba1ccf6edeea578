import errno
from pathlib import Path

import polars as pl
import pytest

from panelwise.errors import InputError
from panelwise.report.files import csv_bytes, write_files


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_formulas_are_defused_and_numbers_are_not():
    table = pl.DataFrame({"=name": ["=1+1", "@a", "-x", "+y", "-2", "a=b"]})
    assert csv_bytes(table).decode().split() == ["'=name", "'=1+1", "'@a", "'-x", "'+y", "-2", "a=b"]


def test_excel_is_told_when_text_is_not_ascii():
    assert csv_bytes(pl.DataFrame({"name": ["山田"]})) == "\ufeffname\n山田\n".encode()


@pytest.mark.parametrize("place", ["grades.csv", "pages/ratings.csv"])
def test_an_input_is_never_replaced(tmp_path, place):
    write_files(tmp_path, {"grades.csv": "old", "pages": {"ratings.csv": "mine"}})
    before = contents(tmp_path)
    with pytest.raises(InputError, match="is an input"):
        write_files(tmp_path, {"grades.csv": "new", "pages": {}}, inputs=[tmp_path / place])
    assert contents(tmp_path) == before


def test_a_folder_of_the_users_is_never_replaced(tmp_path):
    (tmp_path / "pages").mkdir()
    with pytest.raises(InputError, match="folder of yours"):
        write_files(tmp_path, {"grades.csv": "new", "pages": {}})


def test_a_full_disk_leaves_earlier_results_whole(tmp_path, monkeypatch):
    write_files(tmp_path, {"grades.csv": "old", "raters.csv": "old"})
    before, write = contents(tmp_path), Path.write_bytes

    def fill_up(path, data):
        if path.name == "raters.csv":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(InputError, match="No space left"):
        write_files(tmp_path, {"grades.csv": "new", "raters.csv": "new"})
    assert contents(tmp_path) == before


def test_a_file_that_cannot_be_replaced_undoes_the_others(tmp_path, monkeypatch):
    write_files(tmp_path, {"grades.csv": "old", "raters.csv": "old"})
    before, rename = contents(tmp_path), Path.rename

    def held_open(path, target):
        if path == tmp_path / "raters.csv":
            raise PermissionError(errno.EACCES, "In use by another program")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", held_open)
    with pytest.raises(InputError, match="In use"):
        write_files(tmp_path, {"grades.csv": "new", "raters.csv": "new"})
    assert contents(tmp_path) == before


def test_a_new_run_clears_only_its_own_leftovers(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write_files(tmp_path, {"plan.csv": "plan"})
    write_files(tmp_path, {"grades.csv": "old", "links.csv": "old", "pages": {"left.html": "old"}})
    write_files(tmp_path, {"grades.csv": "new", "pages": {"stays.html": "new"}})
    names = {Path(name).name for name in contents(tmp_path) if not name.startswith(".")}
    assert names == {"notes.txt", "plan.csv", "grades.csv", "stays.html"}
