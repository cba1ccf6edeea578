from panelwise.sampling import kernels


def test_a_kernel_runs_where_it_cannot_be_cached(monkeypatch):
    monkeypatch.setattr(kernels._CompilationNotice, "later", "")
    # Numba finds no cache folder for a function without a file, as it does on a read-only disk.
    double = kernels.kernel(eval("lambda number: 2 * number"))
    assert double(21) == 42
    assert "NUMBA_CACHE_DIR" in kernels._CompilationNotice.later
