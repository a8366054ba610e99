// passexplorer._native. Only plain data crosses here, and only a worker's
// child calls it, for the functions of passexplorer/engine/llvm.py.
#include "analysis/Cycles.h"
#include "analysis/Flow.h"
#include "analysis/Immediates.h"
#include "binding/Extraction.h"
#include "binding/Modules.h"
#include "binding/ObjectCode.h"
#include "binding/Queries.h"
#include "driver/Backend.h"
#include "driver/CrashStack.h"
#include "driver/Options.h"
#include "driver/RefPrune.h"
#include "driver/ToolCompilation.h"
#include "inside/Hooks.h"
#include "ir/IRBinding.h"
#include "ir/PythonPass.h"
#include "jobs/JobTable.h"
#include "record/ChangeDetector.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace px;

namespace {

nb::bytes toBytes(const std::string &Data) {
  return nb::bytes(Data.data(), Data.size());
}

std::string toString(const nb::bytes &Data) {
  return {Data.c_str(), Data.size()};
}

Request toRequest(nb::handle From) {
  Request R;
  R.forEachField([&](const char *Name, auto &Field) {
    using Type = std::decay_t<decltype(Field)>;
    if constexpr (std::is_same_v<Type, std::string_view>) {
      auto Bytes = nb::cast<nb::bytes>(From.attr(Name));
      Field = {Bytes.c_str(), Bytes.size()};
    } else {
      Field = nb::cast<Type>(From.attr(Name));
    }
  });
  return R;
}

/// Wraps F so that it takes a Python Request in place of a C++ one.
template <typename Result, typename... Rest>
auto takingPythonRequest(Result (*F)(const Request &, Rest...)) {
  return [F](nb::handle R, Rest... Arguments) {
    return F(toRequest(R), Arguments...);
  };
}

/// Runs a job on our own LLVM. Arguments is a JSON list. This ends the process,
/// unless it throws.
void runJob(const std::string &Name, nb::handle PythonRequest,
            const std::string &Arguments) {
  const JobEntry &Entry = findJob(Name);
  llvm::json::Value Decoded = llvm::cantFail(llvm::json::parse(Arguments));
  Request R = toRequest(PythonRequest);
  writeStackOnCrash();
  // Never freed, even if it throws, since the job's observers are not.
  auto &Run = *new ToolCompilation(R);
  preparePythonPasses(Run, Entry.RecordsChanges);
  Entry.Start(Run, *Decoded.getAsArray());
  Run.run();
}

/// Converts a message to a Python string. LLVM quotes the input in its
/// messages, so they may hold any bytes.
nb::object decodeMessage(const char *Text) {
  return nb::bytes(Text).attr("decode")("utf-8", "replace").attr("rstrip")();
}

/// Sets the pending Python exception to one of a class in a module.
template <typename... Arguments>
void setPythonError(const char *Module, const char *Class, Arguments... Given) {
  nb::object Type = nb::module_::import_(Module).attr(Class);
  PyErr_SetObject(Type.ptr(), Type(Given...).ptr());
}

/// Runs llvmlite's refprune pass on a printed module. LLVM calls this, so no
/// exception may leave it.
std::string refPrune(const std::string &Module, const std::string &Parameters) {
  try {
    auto Jobs = nb::module_::import_("passexplorer.engine.llvmlite_jobs");
    return nb::cast<std::string>(Jobs.attr("refprune")(Module, Parameters));
  } catch (const std::exception &Problem) {
    llvm::reportFatalUsageError(Problem.what());
  }
}

} // namespace

NB_MODULE(_native, M) {
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  llvm::InitializeAllAsmParsers();
  initialiseBackends();
  RunRefPrune = refPrune;
  exitWhenOutOfMemory();

  nb::register_exception_translator([](const std::exception_ptr &P, void *) {
    try {
      std::rethrow_exception(P);
    } catch (const BadInput &Problem) {
      setPythonError("passexplorer.engine.refusals", "BadInputError",
                     decodeMessage(Problem.what()), int(Problem.Why),
                     decodeMessage(Problem.Line.c_str()));
    } catch (const BadPipeline &Problem) {
      setPythonError("passexplorer.engine.refusals", "RefusalError",
                     decodeMessage(Problem.what()), int(Problem.Why),
                     decodeMessage(Problem.Word.c_str()), Problem.Choices);
    }
  });

  bindIR(M.def_submodule("ir"));
  M.def("run_job", runJob);
  M.def("has_hooks", hasHooks);
  M.def("simulate", simulate);
  M.def("with_lent_names",
        [](nb::handle R) { return toBytes(withLentNames(toRequest(R))); });
  M.def("backend_passes", backendPasses);
  M.def("spell_out", takingPythonRequest(spellOut));
  M.def("probe", takingPythonRequest(passesAmong));
  M.def("check", [](nb::handle R, bool Print) {
    return toBytes(check(toRequest(R), Print));
  });
  M.def("extract", [](nb::handle R, const std::vector<std::string> &Names,
                      bool KeepsUseListOrder) {
    return toBytes(extract(toRequest(R), Names, KeepsUseListOrder));
  });
  M.def("link",
        [](const std::vector<std::tuple<std::string, nb::bytes>> &Given) {
          std::vector<std::pair<std::string, std::string>> Modules;
          for (auto &[Name, Contents] : Given)
            Modules.emplace_back(Name, toString(Contents));
          return toBytes(px::link(Modules));
        });
  M.def("bitcode_in",
        [](nb::bytes Object) { return toBytes(bitcodeIn(toString(Object))); });
  M.def("has_fast_detector", ChangeDetector::hasFastDetector);
  M.def("immediates", immediatesIn);
  M.def("object_code",
        [](nb::bytes Path) { return objectCode(toString(Path)); });
  M.def("registry", registry);
  M.def("demangle", [](const std::vector<std::string> &Names) {
    nb::list Plain;
    for (const std::string &Name : Names)
      Plain.append(toBytes(demangledName(Name)));
    return Plain;
  });
  M.def("options", listOptions);
  M.def("print_option_values", printOptionValues);
  M.def("host", [] {
    return std::tuple(llvm::sys::getProcessTriple(),
                      llvm::sys::getHostCPUName().str());
  });
  M.def("features_missing_here", featuresMissingHere);
  M.def("flow", [](const std::vector<std::vector<int>> &Successors) {
    Flow F = analyseFlow(Successors);
    return std::tuple(F.Dominators, F.PostDominators, F.Frontiers, F.BackEdges,
                      F.Loops);
  });
}
