#include "ir/IRBinding.h"
#include "analysis/Facts.h"
#include "inside/Hooks.h"
#include "ir/Building.h"
#include "ir/Editing.h"
#include "ir/Properties.h"
#include "ir/PythonPass.h"
#include "ir/RunningPass.h"

#include "llvm/Support/ErrorHandling.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace px {
namespace {

/// Converts an argument that Python passed. An IR value arrives as its handle,
/// and anything else as itself.
template <typename T, typename = void> struct FromPython {
  using Given = T;
  static T from(T Argument) { return Argument; }
};
template <typename T>
struct FromPython<T &, std::enable_if_t<std::is_base_of_v<llvm::Value, T>>> {
  using Given = int64_t;
  static T &from(int64_t Handle) {
    auto *V = llvm::dyn_cast<std::remove_const_t<T>>(&valueOf(Handle));
    requireType(V, "This kind of value cannot be used here.");
    return *V;
  }
};
template <> struct FromPython<Values> {
  using Given = std::vector<int64_t>;
  static Values from(const Given &Handles) {
    Values All;
    for (int64_t Handle : Handles)
      All.push_back(&valueOf(Handle));
    return All;
  }
};

template <typename T> T toPython(T Result) { return Result; }
int64_t toPython(llvm::Value *V) { return handleOf(V); }
/// Converts a string, escaping invalid UTF-8, since a name may hold any bytes.
nb::object toPython(std::string Text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(Text.data(), Text.size(), "backslashreplace"));
}
template <typename T> nb::list toPython(std::vector<T> All) {
  nb::list List;
  for (T &Element : All)
    List.append(toPython(std::move(Element)));
  return List;
}

/// Returns a function that calls F, converting handles to values and back.
template <typename Result, typename... Arguments>
auto wrapForPython(Result (*F)(Arguments...)) {
  return [F](typename FromPython<Arguments>::Given... Given) {
    if constexpr (std::is_void_v<Result>)
      F(FromPython<Arguments>::from(Given)...);
    else
      return toPython(F(FromPython<Arguments>::from(Given)...));
  };
}

/// Returns a function of passexplorer.engine.python_jobs.
nb::object pythonJob(const char *Name) {
  return nb::module_::import_("passexplorer.engine.python_jobs").attr(Name);
}

/// Calls a pythonJob() on LLVM's behalf. An exception ends the process, since
/// it must not unwind through LLVM's frames.
template <typename Result, typename... Arguments>
Result callPythonFromLLVM(const char *Name, Arguments... Given) {
  try {
    return nb::cast<Result>(pythonJob(Name)(Given...));
  } catch (const std::exception &Error) {
    llvm::reportFatalUsageError(Error.what());
  }
}

} // namespace

void bindIR(nb::module_ M) {
  Python.Load = [](std::string_view Code) {
    pythonJob("load")(nb::bytes(Code.data(), Code.size()));
  };
  Python.Run = [](const std::string &Text, int64_t Handle) {
    return callPythonFromLLVM<std::string>("run", Text, Handle);
  };
  Python.Stack = [] { return callPythonFromLLVM<Strings>("stack"); };
  nb::register_exception_translator([](const std::exception_ptr &P, void *) {
    try {
      std::rethrow_exception(P);
    } catch (const UsageError &Error) {
      nb::object Kind = nb::module_::import_("builtins").attr(Error.Kind);
      PyErr_SetObject(Kind.ptr(), toPython(std::string(Error.what())).ptr());
    }
  });

#define PX_BIND(Name) M.def(#Name, wrapForPython(Name))
  // clang-format off
  PX_BIND(spelled); PX_BIND(typeOf); PX_BIND(textOf); PX_BIND(usersOf); PX_BIND(opcodeOf);
  PX_BIND(predicateOf); PX_BIND(elementTypeOf); PX_BIND(operandsOf); PX_BIND(incomingBlocksOf);
  PX_BIND(parentOf); PX_BIND(locationOfInstruction); PX_BIND(childrenOf); PX_BIND(instructionsOf);
  PX_BIND(argumentsOf); PX_BIND(terminatorOf); PX_BIND(successorsOf); PX_BIND(predecessorsOf);
  PX_BIND(definitions); PX_BIND(variables); PX_BIND(globalNamed); PX_BIND(blockName);

  PX_BIND(immediateDominatorOf); PX_BIND(frontierOf); PX_BIND(dominates); PX_BIND(loopsOf);
  PX_BIND(knownBits); PX_BIND(aliasing); PX_BIND(hasEffect);
  PX_BIND(flagsOf); PX_BIND(setFlags); PX_BIND(attributesOf); PX_BIND(setAttributes);

  PX_BIND(setName); PX_BIND(replaceUses); PX_BIND(replaceInstruction); PX_BIND(eraseInstruction);
  PX_BIND(moveInstruction); PX_BIND(cloneInstruction); PX_BIND(setOperand); PX_BIND(setSuccessor);
  PX_BIND(addIncoming); PX_BIND(removeIncoming); PX_BIND(addCase); PX_BIND(addBlock);
  PX_BIND(splitBlock); PX_BIND(eraseBlock); PX_BIND(eraseUnreachable); PX_BIND(eraseGlobal);
  PX_BIND(remark);

  PX_BIND(build); PX_BIND(constant); PX_BIND(signatureOf); PX_BIND(declare); PX_BIND(addGlobal);
  // clang-format on
  M.def("checkpoint", [](const std::string &Label) { reachCheckpoint(Label); });
  M.def("fail", failInPython);
}

} // namespace px
