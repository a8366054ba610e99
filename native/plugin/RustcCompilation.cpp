#include "plugin/RustcCompilation.h"
#include "driver/Failures.h"
#include "driver/PrivateMembers.h"
#include "driver/SavedModule.h"
#include "jobs/JobTable.h"
#include "plugin/HostedCompilation.h"
#include "plugin/Imports.h"
#include "plugin/JobFile.h"
#include "plugin/RustcUnits.h"
#include "record/Handover.h"

#include "llvm/Passes/PassBuilder.h"

#include <shared_mutex>

using namespace llvm;

namespace px {

RustcCompilation *RustcCompilation::get() {
  static RustcCompilation *Run = []() -> RustcCompilation * {
    if (!std::getenv("PASSEXPLORER_JOB"))
      return nullptr;
    const JobFile &Job = JobFile::get();
    if (!Job.Link || Job.Link->CodegenUnit.empty())
      return nullptr;
    auto *Started = new RustcCompilation(Job.R, *Job.Link);
    remove_fatal_error_handler();
    exitIfRefused([&] { findJob(Job.Name).Start(*Started, Job.Arguments); });
    if (!Job.Link->State.empty() && !Job.Link->IsCompile) {
      Started->resume(readFile(Job.Link->State));
      Started->Stage = InLink;
    }
    return Started;
  }();
  return Run;
}

RustcCompilation::RustcCompilation(const Request &R, const LinkFiles &Link)
    : Compilation(R), Link(Link) {
  Steps.OnHandover.add(
      [this](Handover &State) { State.transfer(Defined, Callees); });
}

bool RustcCompilation::isOfUnit(StringRef Name) const {
  // The unit's object, and its module in a library, are `CRATE.UNIT.rcgu.o`.
  return Name == Link.CodegenUnit ||
         Name.contains("." + Link.CodegenUnit + ".");
}

bool RustcCompilation::isMerging() const {
  return Link.FirstStep == "lto-merge";
}

void RustcCompilation::attach(PassBuilder &Builder) {
  static auto &Pipelines = *new std::shared_mutex;
  // A builder does not know its module, but its machine knows the object's
  // name.
  StringRef Object = machineOf(Builder)->Options.ObjectFilenameForDebug;
  bool IsFollowed = isInLink() ? IsOnFollowedThread : isOfUnit(Object);
  if (!IsFollowed) {
    Pipelines.lock_shared();
    return afterLastPass(Builder, [] { Pipelines.unlock_shared(); });
  }
  Pipelines.lock();
  followPipeline(Builder);
  afterLastPass(Builder, [] {
    exitIfRefused([] { get()->endPipeline(); });
    Pipelines.unlock();
  });
}

void RustcCompilation::followPipeline(PassBuilder &Builder) {
  Machine = machineOf(Builder);
  Steps.attachTo(*Builder.getPassInstrumentationCallbacks());
  if (!isInLink())
    beforeFirstPass(Builder, [this](Module &M) {
      exitIfRefused([&] { beginOwnPipeline(M); });
    });
}

/// Puts the request's module, which may have been edited, in the unit's place.
void RustcCompilation::beginOwnPipeline(Module &M) {
  takeOverFromHost(M);
  // Free the types' names, or the request's types would get suffixes.
  for (StructType *Type : M.getIdentifiedStructTypes())
    Type->setName("");
  makeEmpty(M);
  restoreModule(M, MemoryBufferRef(R.IR, R.Name));
  // rustc knows a module by its name, which edited IR does not keep.
  M.setModuleIdentifier(Link.CodegenUnit);
  for (const Function &F : M)
    if (!F.isDeclaration())
      Defined.push_back(F.getName().str());
  beginOptimizer(M, {/*HasTarget=*/true, /*Retargeted=*/false});
}

void RustcCompilation::endPipeline() {
  if (isInLink())
    return endOptimizer(/*BackendVerifies=*/false);
  for (const Function &F : module())
    if (F.isDeclaration() && !F.isIntrinsic() && !F.use_empty())
      Callees.push_back(F.getName().str());
  std::string State = leaveModule(Link.FirstStep);
  if (Link.IsCompile) {
    std::error_code Problem;
    raw_fd_ostream(Link.State, Problem) << State;
    return;
  }
  resume(State);
  Stage = InLink;
}

void RustcCompilation::startFollowing(Module &M) {
  IsOnFollowedThread = true;
  takeOverFromHost(M);
  // The step's time so far was that of rustc's other modules, so it starts
  // anew.
  Steps.AfterPass.call();
  Steps.BeforePass.call();
  enterModule(M);
}

void RustcCompilation::noteDefinitions(const Module &M) {
  for (const Function &F : M)
    if (!F.isDeclaration())
      MergedFrom.try_emplace(F.getName(), M.getSourceFileName());
}

void RustcCompilation::noteMerging(const Module &Base, const Module &Source) {
  if (MergedFrom.empty())
    noteDefinitions(Base);
  noteDefinitions(Source);
}

void RustcCompilation::startFollowingMerged(Module &M) {
  if (MergedFrom.empty())
    noteDefinitions(M);
  if (OnImports)
    OnImports(describeMerge(Callees, MergedFrom));
  if (Steps.Followed.includesAll()) {
    std::vector<std::string> Symbols = Defined;
    for (const auto &[Symbol, Unit] : MergedFrom)
      if (is_contained(Link.OwnCrates, StringRef(Unit).split('.').first))
        Symbols.push_back(Symbol.str());
    // This is safe to change now: the observers have no module, and read it
    // when they get the next one.
    Steps.Followed = FollowedFunctions(Symbols);
  }
  startFollowing(M);
}

CodeGenerator &RustcCompilation::backendFor(StringRef) {
  if (auto Level = CodeGenOpt::getLevel(R.CodegenLevel))
    Machine->setOptLevel(*Level);
  return Generator.emplace(module(), *Machine);
}

} // namespace px
