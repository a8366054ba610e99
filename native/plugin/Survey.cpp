#include "plugin/Survey.h"
#include "driver/PrivateMembers.h"
#include "observe/ProbePass.h"
#include "plugin/SurveyRemarks.h"
#include "plugin/SurveyTimes.h"

#include "llvm/Analysis/LazyCallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Path.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

#include <atomic>
#include <unistd.h>

using namespace llvm;

namespace px {
namespace {

constexpr const char *FolderVariable = "PASSEXPLORER_SURVEY";

/// clang loads its plugins just before its front end starts.
const uint64_t TimeOfLoading = threadNanoseconds();

/// One pipeline, or one run of the back end, on one module.
class SurveyStage {
public:
  /// StartTime is the thread's CPU time when the compiler began to set the
  /// stage up.
  SurveyStage(StringRef Name, const std::string &Folder, Module &M,
              uint64_t StartTime)
      : Name(Name), Folder(Folder), M(M), StartTime(StartTime),
        Remarks(M, Times) {}

  /// Writes the stage's file. The module must still be there.
  ~SurveyStage() {
    Times.charge();
    static std::atomic<unsigned> Count = 0;
    std::error_code Problem;
    raw_fd_ostream File(Folder + "/" + utostr(getpid()) + "-" +
                            utostr(Count++) + ".survey",
                        Problem);
    if (Problem)
      reportFatalUsageError(errorCodeToError(Problem));
    json::OStream Out(File);
    Out.object([&] {
      Out.attribute("stage", Name);
      Out.attribute("module", validUTF8(M.getModuleIdentifier()));
      Out.attribute("loaded", TimeOfLoading);
      Out.attribute("started", StartTime);
      Times.write(Out);
      Remarks.write(Out);
    });
  }

  SurveyTimes Times;

private:
  StringRef Name;
  std::string Folder;
  Module &M;
  uint64_t StartTime;
  SurveyRemarks Remarks;
};

/// Returns the functions of the unit that a pass is given; none for a module.
SmallVector<const Function *, 2> functionsOf(Any &Unit) {
  if (auto *F = any_cast<const Function *>(&Unit))
    return {*F};
  if (auto *L = any_cast<const Loop *>(&Unit))
    return {(*L)->getHeader()->getParent()};
  SmallVector<const Function *, 2> Functions;
  if (auto *SCC = any_cast<const LazyCallGraph::SCC *>(&Unit))
    for (const LazyCallGraph::Node &Node : **SCC)
      Functions.push_back(&Node.getFunction());
  return Functions;
}

/// Registers callbacks that own the optimiser's stage, so it ends with them.
void watchOptimizer(PassInstrumentationCallbacks &Callbacks,
                    const std::string &Folder) {
  auto Running = std::make_shared<std::optional<SurveyStage>>();
  auto Enter = [=, StartTime = threadNanoseconds()](StringRef Class, Any &Unit,
                                                    bool IsAnalysis) {
    // A pipeline starts on a module.
    if (auto *M = any_cast<const Module *>(&Unit); M && !*Running)
      Running->emplace("optimiser", Folder, const_cast<Module &>(**M),
                       StartTime);
    SurveyTimes &Times = (*Running)->Times;
    Times.enter(Times.passNumber(Class, "", IsAnalysis), functionsOf(Unit));
  };
  auto Leave = [Running](auto &&...) { (*Running)->Times.leave(); };
  Callbacks.registerBeforeNonSkippedPassCallback(
      [Enter](StringRef Class, Any Unit) { Enter(Class, Unit, false); });
  Callbacks.registerBeforeAnalysisCallback(
      [Enter](StringRef Class, Any Unit) { Enter(Class, Unit, true); });
  Callbacks.registerAfterPassCallback(Leave);
  Callbacks.registerAfterPassInvalidatedCallback(Leave);
  Callbacks.registerAfterAnalysisCallback(Leave);
}

/// The back end's first pass. By the time that it runs, all the others have
/// been scheduled, so it can put a probe before each and change no order.
class BackEndWatcher : public ModulePass {
public:
  explicit BackEndWatcher(const std::string &Folder)
      : ModulePass(ID), Folder(Folder) {}
  StringRef getPassName() const override { return "Survey"; }
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
  }

  bool doInitialization(Module &M) override {
    Running.emplace("back end", Folder, M, threadNanoseconds());
    return false;
  }

  bool runOnModule(Module &) override {
    PMDataManager &Outermost = getResolver()->getPMDataManager();
    SmallVectorImpl<Pass *> &Passes = passesOf(Outermost);
    insertProbes(Outermost, find(Passes, this) - Passes.begin() + 1);
    // The assembler lays the code out after the last pass.
    Passes.push_back(probe(Outermost, "assembler", "", false));
    return false;
  }

  /// Passes are finalised from the last to the first, so this ends the stage.
  bool doFinalization(Module &) override {
    Running.reset();
    return false;
  }

private:
  /// Returns a probe that charges the time from then on to a pass.
  Pass *probe(PMDataManager &Manager, StringRef Title, StringRef Argument,
              bool IsAnalysis) {
    unsigned Number = Running->Times.passNumber(Title, Argument, IsAnalysis);
    return probeFor(Manager, [this, Number](Step Unit) {
      SmallVector<const Function *, 2> Functions;
      for (Value *F : Unit.Functions)
        Functions.push_back(cast<Function>(F));
      Running->Times.switchTo(Number, Functions);
    });
  }

  /// Puts a probe before each of a manager's passes, from an index on.
  void insertProbes(PMDataManager &Manager, size_t First = 0) {
    SmallVectorImpl<Pass *> &Passes = passesOf(Manager);
    SmallVector<Pass *> Scheduled(drop_begin(Passes, First));
    Passes.truncate(First);
    for (Pass *P : Scheduled) {
      PMDataManager *Inner = P->getAsPMDataManager();
      if (Inner && Inner->getPassManagerType() != PMT_RegionPassManager) {
        insertProbes(*Inner);
      } else {
        const PassInfo *Info = lookupPassInfo(P->getPassID());
        Passes.push_back(probe(Manager, P->getPassName(),
                               Info ? Info->getPassArgument() : "",
                               Info && Info->isAnalysis()));
      }
      Passes.push_back(P);
    }
  }

  static inline char ID;
  std::string Folder;
  std::optional<SurveyStage> Running;
};

} // namespace

bool isSurveying() { return std::getenv(FolderVariable); }

void survey(PassBuilder &Builder) {
  SmallString<128> Path;
  if (!sys::path::is_absolute(std::getenv(FolderVariable)))
    sys::path::system_temp_directory(/*ErasedOnReboot=*/true, Path);
  sys::path::append(Path, std::getenv(FolderVariable));
  std::string Folder(Path);
  // It is never destroyed, since LLVM's list of callbacks may go first.
  [[maybe_unused]] static auto *BackEnds = new RegisterTargetPassConfigCallback(
      [Folder](TargetMachine &, PassManagerBase &Passes, TargetPassConfig *) {
        Passes.add(new BackEndWatcher(Folder));
      });
  watchOptimizer(*Builder.getPassInstrumentationCallbacks(), Folder);
}

} // namespace px
