import shutil
import subprocess
import sys
from pathlib import Path

import panelwise
from panelwise.sampling import kernels, mixture, posterior, rescaling, shifts
from panelwise.sampling.precompile import precompile


def test_a_kernel_runs_where_it_cannot_be_cached(monkeypatch):
    monkeypatch.setattr(kernels._CompilationNotice, "notice", "")
    # Numba finds no cache folder for a function without a file, as it does on a read-only disk.
    double = kernels.kernel(eval("lambda number: 2 * number"))
    assert double(21) == 42
    assert "NUMBA_CACHE_DIR" in kernels._CompilationNotice.notice.english


def test_a_change_in_a_helper_alone_is_compiled_again(tmp_path):
    """As after an upgrade, where pip leaves the old cache behind."""
    package = tmp_path / "panelwise"
    for name in [
        "__init__",
        "errors",
        "forking",
        "messages",
        "version",
        "sampling/__init__",
        "sampling/kernels",
    ]:
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(panelwise.__file__).parent / f"{name}.py", package / f"{name}.py")
    (package / "crowds").mkdir()
    (package / "crowds" / "caller.py").write_text(
        "from panelwise.crowds.helper import helper\nfrom panelwise.sampling.kernels import kernel\n"
        "@kernel\ndef call(): return helper()\n"
    )

    def run(value):
        (package / "crowds" / "helper.py").write_text(
            f"from panelwise.sampling.kernels import inline\n@inline\ndef helper(): return {value}\n"
        )
        code = "from panelwise.crowds.caller import call; print(call(), sum(call.stats.cache_hits.values()))"
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_precompiling_makes_the_very_kernels_that_a_fit_uses():
    shared = mixture._draw_mixture, rescaling.rescale, shifts._shift, posterior._add_moments
    precompile()
    assert all(kernel.signatures for kernel in shared)
    panelwise.grade(panelwise.simulate_ratings(persons=40, tasks=2).ratings)
    assert [len(kernel.signatures) for kernel in shared] == [1, 1, 1, 1]
