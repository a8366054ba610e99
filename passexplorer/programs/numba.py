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
_NUMBER = re.compile(r"\d+")
# An address or a hash in a name, which differs from one process to the next.
_UNSTABLE_PART = re.compile(r"_0x[0-9a-f]+|\d{6,}_")
_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def _readable_name(symbol: str) -> str:
    """Return a function's own name, given its symbol: dot for _ZN8__main__3dotB2v1B38c8tJTI..."""
    start = _MANGLED.match(symbol)
    if not start:
        return symbol
    # The module's name and the function's follow, each after its length.
    names = []
    position = start.end()
    while length := _NUMBER.match(symbol, position):
        position = length.end() + int(length[0])
        names.append(symbol[length.end() : position])
    if not names:
        return symbol
    return _UNSTABLE_PART.sub("", start[1] + names[-1])


def _new_dispatcher(function: Any, options: dict[str, Any]) -> Any:
    """Return a new dispatcher for a function. A recursive call goes to it, not to the user's."""
    import numba

    global_names = dict(function.__globals__)
    cells = function.__closure__ or ()
    closure = tuple(CellType(cell.cell_contents) for cell in cells)
    clone = FunctionType(function.__code__, global_names, None, function.__defaults__, closure)
    clone.__name__ = function.__name__
    clone.__kwdefaults__ = function.__kwdefaults__
    fresh = numba.jit(**options)(clone)

    def redirected(value: Any) -> Any:
        is_users_dispatcher = isinstance(value, type(fresh)) and value.py_func is function
        return fresh if is_users_dispatcher else value

    global_names.update({name: redirected(value) for name, value in global_names.items()})
    for cell in closure:
        cell.cell_contents = redirected(cell.cell_contents)
    return fresh


def _explain_wrong_option(problem: Exception, options: dict[str, Any]) -> str:
    """Return Numba's KeyError in plain words if it is about an option, and otherwise ""."""
    key = problem.args[0] if isinstance(problem, KeyError) and problem.args else ""
    if listed := re.match(r"Unrecognized options: (.*)Known options are (.*)", str(key)):
        unknown, known = (re.findall(r"'(\w+)'", part) for part in listed.groups())
        return " ".join(
            f"It has no option {name!r}.{did_you_mean(name, known)}" for name in sorted(unknown)
        )
    if "error_model" in options and key == options["error_model"]:
        return f"error_model is 'python' or 'numpy', not {key!r}."
    return ""


def _as_contiguous(numba_type: Any) -> Any:
    """Return the contiguous form of the type of an array with any strides; other types as given."""
    has_any_strides = getattr(numba_type, "layout", "") == "A"
    return numba_type.copy(layout="C") if has_any_strides else numba_type


@dataclass(frozen=True)
class Kernel:
    """A Python function, and how Numba is to compile it."""

    function: Any
    signature: Any
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def source(self) -> str:
        """The function's Python source, or a comment that says that it cannot be found."""
        try:
            return inspect.getsource(self.function)
        except OSError:
            return f"# The source of {self.function.__name__} is not available.\n"

    @property
    def spelled(self) -> str:
        """The signature, as text that Numba reads."""
        if isinstance(self.signature, str):
            return self.signature
        types = getattr(self.signature, "args", self.signature)
        # A comma after each type makes a tuple even of one.
        return "(" + " ".join(f"{numba_type!r}," for numba_type in types) + ")"

    def with_options(self, **options: object) -> "Kernel":
        """Return a copy with more of Numba's options, which override its own."""
        return replace(self, options=self.options | options)

    def contiguous(self) -> "Kernel":
        """Return a copy whose arrays are typed as contiguous; this same kernel if they all are."""
        from numba.core import sigutils

        types = sigutils.normalize_signature(self.signature)[0]
        contiguous_types = tuple(map(_as_contiguous, types))
        return self if contiguous_types == types else replace(self, signature=contiguous_types)

    def _compile_and_link(self) -> tuple[str, str, str]:
        """Have Numba compile the function. Returns the unoptimised IR, the CPU and its features."""
        from unittest import mock

        from numba.core import codegen, compiler_lock

        unoptimised = defaultdict(list)
        optimise = codegen.CPUCodeLibrary._optimize_functions

        def copy_then_optimise(library: Any, module: Any) -> None:
            """Keep an unoptimised copy of the module, and then let Numba optimise it."""
            module.data_layout = library.codegen._data_layout
            unoptimised[id(library)].append(module.clone())
            optimise(library, module)

        with (
            compiler_lock.global_compiler_lock,
            mock.patch.object(codegen.CPUCodeLibrary, "_optimize_functions", copy_then_optimise),
        ):
            fresh = _new_dispatcher(self.function, self.options | _NO_WRAPPERS)
            fresh.compile(self.signature)
            [library] = (result.library for result in fresh.overloads.values())
            module, *others = unoptimised[id(library)]
            for other in others:
                module.link_in(other)
            for linked in dict.fromkeys(library._linking_libraries):
                module.link_in(linked._get_module_for_linking(), preserve=True)
            return str(module), library.codegen._get_host_cpu_name(), library.codegen._tm_features

    def _reason_for_refusal(self) -> str:
        """Say why Numba refuses the function through its public interface; "" if it does not."""
        try:
            _new_dispatcher(self.function, self.options).compile(self.signature)
        except (KeyError, ValueError) as problem:
            return (
                _explain_wrong_option(problem, self.options)
                or f"{type(problem).__name__}: {problem}"
            )
        return ""

    def ir(self, limits: Limits) -> bytes:
        """Return the function's IR, linked with what it calls, and marked with Numba's CPU."""
        import numba

        try:
            text, cpu, features = self._compile_and_link()
        except (numba.NumbaError, TypeError) as problem:
            raise InputError(f"Numba cannot compile {self.function.__name__}:\n{problem}") from None
        except (AttributeError, ImportError, KeyError, ValueError) as problem:
            # Numba raises KeyError or ValueError for a wrong option too.
            may_be_refusal = isinstance(problem, KeyError | ValueError)
            if may_be_refusal and (reason := self._reason_for_refusal()):
                name = self.function.__name__
                raise InputError(f"Numba cannot compile {name}:\n{reason}") from None
            raise InputError(
                f"The internals of Numba {numba.__version__} are not where passexplorer expects "
                f"them ({problem}). It is tested with Numba 0.68."
            ) from problem
        flags = (f"-mcpu={cpu}", f"-mattr={features}") if features else (f"-mcpu={cpu}",)
        readable = with_functions_renamed(text, _readable_name).encode()
        request = Request(ir=readable, name=self.function.__name__, flags=flags)
        marked: bytes = llvm.check(request, limits, prints=True).value("Reading Numba's IR")
        return marked


def kernel_of(dispatcher: Any, signature: object) -> Kernel:
    """Return the Kernel of a `numba.jit` function, without changing that function."""
    from numba.core import sigutils

    name = dispatcher.py_func.__name__
    known = dispatcher.signatures
    if signature is None and len(known) != 1:
        state = f"has the signatures {known}" if known else "has not been compiled yet"
        raise InputError(
            f'{name} {state}. Give a signature, as in px.load({name}, signature="(float64[::1],)").'
        )
    try:
        chosen = known[0] if signature is None else signature
        sigutils.normalize_signature(chosen)
    except (NameError, SyntaxError, TypeError) as problem:
        raise InputError(f"{signature!r} is not a Numba signature: {problem}") from None
    return Kernel(
        dispatcher.py_func, chosen, {**dispatcher.targetoptions, "locals": dispatcher.locals}
    )
