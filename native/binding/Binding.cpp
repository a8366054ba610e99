// passexplorer._native. Only plain data crosses here, and only a worker's
// child calls it, for the functions of passexplorer/engine/llvm.py.
#include "analysis/Cycles.h"
#include "analysis/Flow.h"
#include "analysis/Immediates.h"
#include "binding/Extraction.h"
#include "binding/Modules.h"
#include "binding/Queries.h"
#include "driver/Backend.h"
#include "driver/CrashStack.h"
#include "driver/Options.h"
#include "driver/RefPrune.h"
#include "driver/ToolCompilation.h"
#include "inside/Hooks.h"
#include "inside/InsideJob.h"
#include "ir/IRBinding.h"
#include "ir/PythonPass.h"
#include "jobs/Jobs.h"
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

/// Takes a Python Request where F takes ours.
template <typename Result, typename... Rest>
auto onRequest(Result (*F)(const Request &, Rest...)) {
  return [F](nb::handle R, Rest... Arguments) {
    return F(toRequest(R), Arguments...);
  };
}

/// The same for a job, which is given a compilation on our own LLVM.
template <typename... Rest> auto asJob(void (*Job)(Compilation &, Rest...)) {
  return [Job](nb::handle From, Rest... Arguments) {
    Request R = toRequest(From);
    writeStackOnCrash();
    // Never freed, even if it throws, since the job's observers are not.
    auto &Run = *new ToolCompilation(R);
    preparePythonPasses(Run, reinterpret_cast<void *>(Job) ==
                                 reinterpret_cast<void *>(record));
    Job(Run, Arguments...);
    Run.run();
  };
}

/// LLVM quotes the input in its messages, so they may hold any bytes.
nb::object decoded(const char *Text) {
  return nb::bytes(Text).attr("decode")("utf-8", "replace").attr("rstrip")();
}

template <typename... Arguments>
void raise(const char *Module, const char *Class, Arguments... Given) {
  nb::object Type = nb::module_::import_(Module).attr(Class);
  PyErr_SetObject(Type.ptr(), Type(Given...).ptr());
}

/// An exception must not reach LLVM, which called this.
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
      raise("passexplorer.engine.refusals", "BadInputError",
            decoded(Problem.what()), int(Problem.Why),
            decoded(Problem.Line.c_str()));
    } catch (const BadPipeline &Problem) {
      raise("passexplorer.engine.refusals", "RefusalError",
            decoded(Problem.what()), int(Problem.Why),
            decoded(Problem.Word.c_str()), Problem.Choices);
    }
  });

  bindIR(M.def_submodule("ir"));
  M.def("record", asJob(record));
  M.def("replay", asJob(replay));
  M.def("save", asJob(save));
  M.def("facts", asJob(facts));
  M.def("alias", asJob(alias));
  M.def("watch_step", asJob(watchStep));
  M.def("has_hooks", hasHooks);
  M.def("simulate", simulate);
  M.def("with_lent_names",
        [](nb::handle R) { return toBytes(withLentNames(toRequest(R))); });
  M.def("registers", asJob(registers));
  M.def("backend_passes", backendPasses);
  M.def("measure", asJob(measure));
  M.def("spell_out", onRequest(spellOut));
  M.def("remarks", asJob(remarks));
  M.def("trial", asJob(trial));
  M.def("probe", onRequest(probe));
  M.def("block_frequencies", onRequest(blockFrequencies));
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
  M.def("registry", registry);
  M.def("demangle", [](const std::vector<std::string> &Names) {
    nb::list Plain;
    for (const std::string &Name : Names)
      Plain.append(toBytes(plainName(Name)));
    return Plain;
  });
  M.def("options", listOptions);
  M.def("print_option_values", printOptionValues);
  M.def("host", [] {
    return std::tuple(llvm::sys::getProcessTriple(),
                      llvm::sys::getHostCPUName().str());
  });
  M.def("flow", [](const std::vector<std::vector<int>> &Successors) {
    Flow F = analyseFlow(Successors);
    return std::tuple(F.Dominators, F.PostDominators, F.Frontiers, F.BackEdges,
                      F.Loops);
  });
}
