// passexplorer._native. Only plain data crosses here, and only a worker's
// child calls it, for the functions of passexplorer/engine/llvm.py.
#include "Backend.h"
#include "Flow.h"
#include "Options.h"
#include "Queries.h"
#include "RefPrune.h"
#include "Runs.h"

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

Request toRequest(nb::handle From) {
  Request R;
  auto Read = [&](const char *Name, auto &Field) {
    Field = nb::cast<std::decay_t<decltype(Field)>>(From.attr(Name));
  };
  auto IR = nb::cast<nb::bytes>(From.attr("ir"));
  R.IR = {IR.c_str(), IR.size()};
  Read("name", R.Name);
  Read("pipeline", R.Pipeline);
  Read("aa_pipeline", R.AAPipeline);
  Read("triple", R.Triple);
  Read("cpu", R.CPU);
  Read("features", R.Features);
  Read("flags", R.Flags);
  Read("plugins", R.Plugins);
  Read("switches", R.Switches);
  Read("skip", R.Skip);
  Read("verify_each", R.VerifyEach);
  Read("debug_logging", R.DebugLogging);
  Read("is_mir", R.IsMIR);
  Read("codegen_level", R.CodegenLevel);
  return R;
}

/// Takes a Python Request where F takes ours.
template <typename Result, typename... Rest>
auto onRequest(Result (*F)(const Request &, Rest...)) {
  return [F](nb::handle R, Rest... Arguments) {
    return F(toRequest(R), Arguments...);
  };
}

/// Raises a class of passexplorer.errors. LLVM quotes the input in its
/// messages, so they may hold any bytes.
void raise(const char *Class, const std::exception &Problem) {
  nb::object Text =
      nb::bytes(Problem.what()).attr("decode")("utf-8", "replace");
  PyErr_SetObject(nb::module_::import_("passexplorer.errors").attr(Class).ptr(),
                  Text.attr("rstrip")().ptr());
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
  llvm::install_out_of_memory_new_handler();

  nb::register_exception_translator([](const std::exception_ptr &P, void *) {
    try {
      std::rethrow_exception(P);
    } catch (const BadInput &Problem) {
      raise("InputError", Problem);
    } catch (const BadPipeline &Problem) {
      raise("PipelineError", Problem);
    }
  });

  M.def("record", onRequest(record));
  M.def("replay", onRequest(replay));
  M.def("registers", onRequest(registers));
  M.def("backend_passes", backendPasses);
  M.def("measure", onRequest(measure));
  M.def("spell_out", onRequest(spellOut));
  M.def("remarks", onRequest(remarks));
  M.def("probe", onRequest(probe));
  M.def("block_frequencies", onRequest(blockFrequencies));
  M.def("check", [](nb::handle R, bool Print) {
    std::string Text = check(toRequest(R), Print);
    return nb::bytes(Text.data(), Text.size());
  });
  M.def("registry", registry);
  M.def("demangle", [](const std::vector<std::string> &Names) {
    nb::list Plain;
    for (const std::string &Name : Names) {
      std::string Text = plainName(Name);
      Plain.append(nb::bytes(Text.data(), Text.size()));
    }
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
