"""The folders depend on each other one way only, and starting up loads nothing heavy."""

import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import panelwise

PACKAGE = Path(panelwise.__file__).parent

# A part may import those in earlier layers, but not its neighbours in the same one.
LAYERS = [
    ["version", "messages", "arrays", "memory"],
    ["errors"],
    ["forking"],
    ["options"],
    ["progress"],
    ["parallel"],
    ["tables"],
    ["sampling"],
    ["ratings", "crowds"],
    ["classroom", "ranking"],
    ["results"],
    ["report"],
    ["projects"],
    ["api", "plots"],
    ["site"],
    ["__init__"],
    ["app"],
    ["cli"],
    ["__main__"],
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}


def may_import(part, other):
    if (part, other) == ("classroom", "crowds"):
        return False
    return part == other or HEIGHT[other] < HEIGHT[part]


def imported_names(code, package):
    """The line and name of each import from this package, even inside a function or for typing only."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from ((node.lineno, name) for name in names if name.partition(".")[0] == "panelwise")


def imported_parts(code, package):
    for line, name in imported_names(code, package):
        _, part, *_ = *name.split("."), "__init__"
        yield line, part if part in HEIGHT else "__init__"


def violations(code, path):
    part, package = Path(path.parts[0]).stem, ".".join(["panelwise", *path.parent.parts])
    return [
        f"{path.as_posix()}:{line} imports {other}"
        for line, other in imported_parts(code, package)
        if not may_import(part, other)
    ]


def test_every_part_has_a_layer():
    assert {Path(path.relative_to(PACKAGE).parts[0]).stem for path in PACKAGE.rglob("*.py")} == set(HEIGHT)


def test_imports_go_one_way():
    sources = {path.relative_to(PACKAGE): path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
    assert [found for path, code in sources.items() for found in violations(code, path)] == []


def test_no_modules_import_each_other_in_a_cycle():
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in PACKAGE.rglob("*.py")
    }
    imports = {}
    for module, path in paths.items():
        package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
        names = [name for _, name in imported_names(path.read_text(encoding="utf-8"), package)]
        imports[module] = {name if name in paths else name.rpartition(".")[0] for name in names} - {module}
    assert len(list(TopologicalSorter(imports).static_order())) == len(paths)


def test_no_two_public_classes_share_a_name():
    names = Counter(
        node.name
        for path in PACKAGE.rglob("*.py")
        for node in ast.parse(path.read_text(encoding="utf-8")).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("tables/a.py", "def late():\n    from panelwise.api.grade import grade"),
        ("tables/a.py", "from panelwise import grade"),
        ("ratings/a.py", "import panelwise"),
        ("ratings/jmle/a.py", "from ...crowds import survey"),
        ("crowds/a.py", "from panelwise import ratings"),
        ("crowds/a.py", "import panelwise.classroom.roster"),
        ("classroom/a.py", "from panelwise.crowds.survey import Survey"),
        ("api/a.py", "import panelwise"),
        ("results/a.py", "from panelwise.report import plots"),
        ("parallel.py", "from .tables import text"),
    ],
)
def test_a_wrong_import_is_found_however_it_is_written(path, code):
    assert len(violations(code, Path(path))) == 1


def test_starting_and_help_load_nothing_heavy():
    code = """
import contextlib, io, sys
import panelwise
from panelwise.cli import main
with contextlib.redirect_stdout(io.StringIO()):
    assert [main([*command, "--help"]) for command in ([], ["grade"], ["aggregate"])] == [0, 0, 0]
print(*sorted({"numpy", "polars", "numba", "matplotlib", "scipy"}.intersection(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr
