#include "plugin/LinkCompilation.h"
#include "driver/Failures.h"
#include "driver/PrivateMembers.h"
#include "driver/Tuning.h"
#include "jobs/JobTable.h"
#include "plugin/HostedCompilation.h"
#include "plugin/JobFile.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/LTO/Config.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace px {

static constexpr StartRow StartWithTarget{/*HasTarget=*/true,
                                          /*Retargeted=*/false};

LinkCompilation &LinkCompilation::get() {
  static LinkCompilation *Run = [] {
    const JobFile &Job = JobFile::get();
    auto *Started = new LinkCompilation(Job.R);
    remove_fatal_error_handler();
    exitIfRefused([&] { findJob(Job.Name).Start(*Started, Job.Arguments); });
    if (!Job.Link->State.empty()) {
      Started->resume(readFile(Job.Link->State));
      Started->IsWaitingForModule = true;
    }
    return Started;
  }();
  return *Run;
}

/// Sets what ThinLTO and full LTO have in common. Any hooks that --save-temps
/// has set are replaced.
void LinkCompilation::configure(lto::Config &Config) {
  Config.PassPlugins.push_back(JobFile::get().Link->Plugin);
  Config.VerifyEach |= R.VerifyEach;
  Config.DebugPassManager |= R.DebugLogging;
  Config.Options.MCOptions.AsmVerbose = true;
  Config.CombinedIndexHook = nullptr;
  Config.PostOptModuleHook = [this](unsigned, const Module &M) {
    if (follows(M))
      exitIfRefused([&] { endOptimizer(/*BackendVerifies=*/false); });
    // No other module needs its code.
    return false;
  };
}

/// Starts to follow the linker's module, on the thread that runs its passes.
void LinkCompilation::startFollowing(Module &M) {
  Following = this;
  Followed = &M;
  takeOverFromHost(M);
  if (std::exchange(IsWaitingForModule, false))
    enterModule(M);
  else
    beginOptimizer(M, StartWithTarget);
}

void LinkCompilation::followThinModule(lto::Config &Config,
                                       StringRef Identifier) {
  configure(Config);
  // The link may optimise a merged module first, since its passes add to the
  // summary. That module is not followed.
  Config.PreOptModuleHook = [this, Identifier](unsigned, const Module &M) {
    if (M.getModuleIdentifier() == Identifier) {
      startFollowing(const_cast<Module &>(M));
      beginLinkStep("lto-promote");
    }
    return true;
  };
  auto EndStepAndBegin = [this](StringRef Next) {
    return [this, Next](unsigned, const Module &M) {
      if (!follows(M))
        return true;
      endLinkStep();
      if (!Next.empty())
        beginLinkStep(Next);
      return true;
    };
  };
  Config.PostPromoteModuleHook = EndStepAndBegin("lto-internalize");
  Config.PostInternalizeModuleHook = EndStepAndBegin("lto-import");
  Config.PostImportModuleHook = EndStepAndBegin("");
}

void LinkCompilation::followMergedModule(lto::Config &Config,
                                         MemoryBufferRef Bitcode) {
  configure(Config);
  if (!IsWaitingForModule) {
    // The linker never loads this input as a module of its own, so load it here
    // to record how it starts.
    auto *Context = new LLVMContext;
    startFollowing(*cantFail(parseBitcodeFile(Bitcode, *Context)).release());
    resume(leaveModule("lto-merge"));
    IsWaitingForModule = true;
  }
  Config.PreOptModuleHook = [this](unsigned, const Module &M) {
    startFollowing(const_cast<Module &>(M));
    beginLinkStep("lto-internalize");
    return true;
  };
  Config.PostInternalizeModuleHook = [this](unsigned, const Module &) {
    endLinkStep();
    return true;
  };
}

void LinkCompilation::attach(PassBuilder &Builder) {
  if (!Following)
    return;
  Following->Machine = machineOf(Builder);
  applyTuning(Builder, Following->R);
  Following->Steps.attachTo(*Builder.getPassInstrumentationCallbacks());
}

CodeGenerator &LinkCompilation::backendFor(StringRef) {
  if (!Machine)
    throw BadPipeline("the link has left nothing of this file to compile");
  if (auto Level = CodeGenOpt::getLevel(R.CodegenLevel))
    Machine->setOptLevel(*Level);
  Generator.emplace(module(), *Machine).Summary = Summary;
  return *Generator;
}

} // namespace px
