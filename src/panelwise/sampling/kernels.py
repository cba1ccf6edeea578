"""How functions are compiled, and the notice that the first run prints."""

import logging
import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

_compile: Any = njit
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, variant: object = "") -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL.

    Each `variant` of a closure gets a cache file of its own, so that two processes cannot mix them up.
    """
    function.__qualname__ = function.__name__ + re.sub(r"\W+", "_", str(variant))
    compiled = _compile(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        # Neither the install folder nor the user's home can be written, as in some containers.
        _CompilationNotice.later = "To skip this next time, set NUMBA_CACHE_DIR to a writable folder."
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call. It must not allocate or return arrays."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, _compile(forceinline=True, error_model="numpy", **options)(function))


class _CompilationNotice(event.Listener):
    shown, later = False, "Later runs skip this step."

    def on_start(self, event: Any) -> None:
        if not self.shown and event.data["dispatcher"].py_func.__module__.startswith("panelwise"):
            self.shown = True
            logging.getLogger("panelwise").warning("Compiling for this computer. %s", self.later)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
