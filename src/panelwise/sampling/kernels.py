"""How functions are compiled, and the notice that the first run prints.

This module leans on Numba's private classes, to skip the work that these kernels never need.
"""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from llvmlite import binding as llvm
from numba import njit
from numba.core import caching, codegen, compiler, event, registry, types
from numba.core.runtime.nrt import rtsys

from panelwise.messages import Message

_compile: Any = njit
Function = TypeVar("Function", bound=Callable[..., Any])
_BUILT_ON = {"ranking": ("ratings",), "classroom": ("ratings",)}

# These serve closures, `with`, `raise`, array expressions and literal arguments, which kernels may not have.
_NEEDLESS_PASSES = {
    "with_lifting",
    "inline_closure_likes",
    "Rewrite dynamic raises",
    "make_function_op_code_to_jit_function",
    "inline_inlinables",
    "find_literally",
    "literal_unroll",
    "LiteralPropagation",
    "nopython_rewrites",
}


def kernel(function: Function, variant: object = "", *, separate: bool = False) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL.

    Each `variant` of a closure gets a cache file of its own, so that two processes cannot mix them up.
    `separate` promises that its arrays never overlap, so that it can keep their values in registers.
    """
    function.__qualname__ = function.__name__ + re.sub(r"\W+", "_", str(variant))
    pipeline = _SeparateCompiler if separate else _KernelCompiler
    options = {"nogil": True, "_nrt": False, "no_cfunc_wrapper": True, "pipeline_class": pipeline}
    compiled = _compile(error_model="numpy", **options)(function)
    try:
        compiled._cache = _Cache(function)  # type: ignore[no-untyped-call]
    except RuntimeError:
        # Neither the install folder nor the user's home can be written, as in some containers.
        _CompilationNotice.notice = Message(
            "compiling.uncached",
            "Compiling for this computer. To skip this next time, set NUMBA_CACHE_DIR to a writable folder.",
        )
    else:
        # Numba watches only the kernel's own file, and would miss a change in a function that it calls.
        index = compiled._cache._cache_file
        index._source_stamp = index._source_stamp, source_stamp(function.__module__)
    return cast(Function, compiled)


def source_stamp(module: str) -> tuple[str, ...]:
    """Hashes of the source that a kernel in this module may compile: its own folder, and those it uses."""
    package, _, inner = module.partition(".")
    folder = inner.partition(".")[0] if package == "panelwise" else "sampling"
    return tuple(_folder_hash(name) for name in ("sampling", *_BUILT_ON.get(folder, ()), folder))


@cache
def _folder_hash(folder: str) -> str:
    sources = sorted((Path(__file__).parents[1] / folder).rglob("*.py"))
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sources)).hexdigest()


def inline(function: Function) -> Function:
    """Compile a function that only kernels call. It must not allocate or return arrays."""
    options = dict.fromkeys(["nopython", "forceinline", "no_cpython_wrapper", "no_cfunc_wrapper"], True)
    flags = options | {"error_model": "numpy", "_nrt": False}
    return cast(Function, _Inlined(function, targetoptions=flags, pipeline_class=_InlineCompiler))


class _Cache(caching.FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile, and SciPy's linear algebra with it.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)  # type: ignore[no-untyped-call]

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Numba lists a file before it writes it, so another process could load an old release's code.
        index = self._cache_file
        with self._guard_against_spurious_io_errors():
            for path in Path(index._cache_path).glob(index._index_name.removesuffix("nbi") + "*.nbc"):
                if path.name not in index._load_index().values():
                    path.unlink(missing_ok=True)
        super().save_overload(signature, compiled)  # type: ignore[no-untyped-call]


class _Inlined(registry.CPUDispatcher):
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Numba would compile it again for each constant argument, though inlining folds those anyway."""
        return super().get_call_template(tuple(map(_not_constant, arguments)), keywords)


def _not_constant(given: Any) -> Any:
    if isinstance(given, types.Tuple | types.UniTuple):
        return types.Tuple(tuple(map(_not_constant, given)))
    return types.unliteral(given)


class _KernelCode(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """The passes over the whole module do all that these would."""
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Numba's first round of passes serves to prune reference counts, and kernels allocate nothing."""
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_interleaving = False
        tuning.loop_vectorization = tuning.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _InlineCode(_KernelCode):
    def _optimize_final_module(self) -> None:
        """Keep the code for the kernels that take it in, and make no machine code of it alone."""
        self._shared_module = self._final_module.clone()
        for own, shared in zip(self._final_module.functions, self._shared_module.functions, strict=True):
            if not own.is_declaration:
                own.linkage, shared.linkage = "available_externally", "linkonce_odr"


class _KernelCompiler(compiler.Compiler):
    code: Any = _KernelCode
    separate = False

    def define_pipelines(self) -> Any:
        self.state.flags.noalias = self.separate
        self.state.library = self.code(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        (pipeline,) = super().define_pipelines()  # type: ignore[no-untyped-call]
        pipeline.passes = [step for step in pipeline.passes if step[0].name() not in _NEEDLESS_PASSES]
        pipeline.finalize()
        return [pipeline]


class _SeparateCompiler(_KernelCompiler):
    separate = True


class _InlineCompiler(_KernelCompiler):
    code = _InlineCode


class _CompilationNotice(event.Listener):
    shown = False
    notice = Message("compiling.once", "Compiling for this computer. Later runs skip this step.")

    def on_start(self, event: Any) -> None:
        if not self.shown and event.data["dispatcher"].py_func.__module__.startswith("panelwise"):
            self.shown = True
            logging.getLogger("panelwise").warning(self.notice)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
