"""A Numba function's IR, as it is before Numba optimises it.

Numba keeps only the optimised module. So a fresh copy of the function is compiled, and its modules
are copied as they enter Numba's optimiser. That takes names that Numba does not promise to keep.
"""

import inspect
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from types import CellType, FunctionType
from typing import Any

from passexplorer.engine import llvm
from passexplorer.engine.limits import Limits
from passexplorer.engine.request import Request
from passexplorer.errors import InputError, did_you_mean
from passexplorer.ir.modules import with_functions_renamed

_MANGLED = re.compile(r"((?:[\w.]+\.|finalize_)?)_ZN")
_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def _readable(symbol: str) -> str:
    """The function's own name, from _ZN8__main__3dotB2v1B38c8tJTI..."""
    if not (start := _MANGLED.match(symbol)):
        return symbol
    prefix, at, names = start[1], start.end(), []
    while length := re.compile(r"\d+").match(symbol, at):
        at = length.end() + int(length[0])
        names.append(symbol[length.end() : at])
    return re.sub(r"_0x[0-9a-f]+|\d{6,}_", "", prefix + names[-1]) if names else symbol


def _jitted_afresh(function: Any, options: dict[str, Any]) -> Any:
    """A new dispatcher. If the function calls itself, it calls this one and not the user's."""
    import numba

    names, cells = dict(function.__globals__), function.__closure__ or ()
    closure = tuple(CellType(cell.cell_contents) for cell in cells)
    clone = FunctionType(function.__code__, names, None, function.__defaults__, closure)
    clone.__name__, clone.__kwdefaults__ = function.__name__, function.__kwdefaults__
    fresh = numba.jit(**options)(clone)

    def renewed(value: Any) -> Any:
        is_own = isinstance(value, type(fresh)) and value.py_func is function
        return fresh if is_own else value

    names.update({name: renewed(value) for name, value in names.items()})
    for cell in closure:
        cell.cell_contents = renewed(cell.cell_contents)
    return fresh


def _misspelling(problem: Exception, options: dict[str, Any]) -> str:
    """Numba's KeyError in plain words, if it is about an option."""
    key = problem.args[0] if isinstance(problem, KeyError) and problem.args else ""
    if listed := re.match(r"Unrecognized options: (.*)Known options are (.*)", str(key)):
        unknown, known = (re.findall(r"'(\w+)'", part) for part in listed.groups())
        return " ".join(f"It has no option {w!r}.{did_you_mean(w, known)}" for w in sorted(unknown))
    if "error_model" in options and key == options["error_model"]:
        return f"error_model is 'python' or 'numpy', not {key!r}."
    return ""


@dataclass(frozen=True)
class Kernel:
    """A Python function, and how Numba is to compile it."""

    function: Any
    signature: Any
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def source(self) -> str:
        """Its Python, if that can be found."""
        try:
            return inspect.getsource(self.function)
        except OSError:
            return f"# The source of {self.function.__name__} is not available.\n"

    @property
    def spelled(self) -> str:
        """Its signature, as text that Numba reads."""
        if isinstance(self.signature, str):
            return self.signature
        types = getattr(self.signature, "args", self.signature)
        return f"({''.join(f'{each!r}, ' for each in types).rstrip()})"

    def with_options(self, **options: object) -> "Kernel":
        """The same function, compiled otherwise."""
        return replace(self, options=self.options | options)

    def contiguous(self) -> "Kernel":
        """The same function, for arrays that are known to be contiguous."""
        from numba.core import sigutils

        types = sigutils.normalize_signature(self.signature)[0]
        known = (t.copy(layout="C") if getattr(t, "layout", "") == "A" else t for t in types)
        return self if (changed := tuple(known)) == types else replace(self, signature=changed)

    def _linked(self) -> tuple[str, str, str]:
        from unittest import mock

        from numba.core import codegen, compiler_lock

        raw = defaultdict(list)
        optimise = codegen.CPUCodeLibrary._optimize_functions

        def copy_first(library: Any, module: Any) -> None:
            module.data_layout = library.codegen._data_layout
            raw[id(library)].append(module.clone())
            optimise(library, module)

        with (
            compiler_lock.global_compiler_lock,
            mock.patch.object(codegen.CPUCodeLibrary, "_optimize_functions", copy_first),
        ):
            fresh = _jitted_afresh(self.function, self.options | _NO_WRAPPERS)
            fresh.compile(self.signature)
            [library] = (result.library for result in fresh.overloads.values())
            module, *others = raw[id(library)]
            for other in others:
                module.link_in(other)
            for linked in dict.fromkeys(library._linking_libraries):
                module.link_in(linked._get_module_for_linking(), preserve=True)
            return str(module), library.codegen._get_host_cpu_name(), library.codegen._tm_features

    def _own_objection(self) -> str:
        """Why Numba refuses it even through its public interface, or "" if it does not."""
        try:
            _jitted_afresh(self.function, self.options).compile(self.signature)
        except (KeyError, ValueError) as problem:
            return _misspelling(problem, self.options) or f"{type(problem).__name__}: {problem}"
        return ""

    def ir(self, limits: Limits) -> bytes:
        """Its module, linked with what it calls, and marked with Numba's target CPU."""
        import numba

        try:
            text, cpu, features = self._linked()
        except (numba.NumbaError, TypeError) as problem:
            raise InputError(f"Numba cannot compile {self.function.__name__}:\n{problem}") from None
        except (AttributeError, ImportError, KeyError, ValueError) as problem:
            # Numba raises these two for a wrong option too.
            if isinstance(problem, KeyError | ValueError) and (objection := self._own_objection()):
                name = self.function.__name__
                raise InputError(f"Numba cannot compile {name}:\n{objection}") from None
            raise InputError(
                f"The internals of Numba {numba.__version__} are not where passexplorer expects "
                f"them ({problem}). It is tested with Numba 0.68."
            ) from problem
        flags = (f"-mcpu={cpu}", *[f"-mattr={features}"] * bool(features))
        readable = with_functions_renamed(text, _readable).encode()
        request = Request(ir=readable, name=self.function.__name__, flags=flags)
        marked: bytes = llvm.check(request, limits, prints=True).value("Reading Numba's IR")
        return marked


def kernel_of(dispatcher: Any, signature: object) -> Kernel:
    """The kernel of a jitted function, which is left as it is."""
    from numba.core import sigutils

    name, known = dispatcher.py_func.__name__, dispatcher.signatures
    if signature is None and len(known) != 1:
        have = f"has the signatures {known}" if known else "has not been compiled yet"
        raise InputError(
            f'{name} {have}. Give a signature, as in px.load({name}, signature="(float64[::1],)").'
        )
    try:
        chosen = known[0] if signature is None else signature
        sigutils.normalize_signature(chosen)
    except (NameError, SyntaxError, TypeError) as problem:
        raise InputError(f"{signature!r} is not a Numba signature: {problem}") from None
    return Kernel(
        dispatcher.py_func, chosen, {**dispatcher.targetoptions, "locals": dispatcher.locals}
    )
