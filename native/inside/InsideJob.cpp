#include "inside/InsideJob.h"
#include "inside/EditWatcher.h"
#include "inside/Scout.h"
#include "jobs/Job.h"
#include "observe/DeadFunctionWatcher.h"
#include "record/ChangeDetector.h"
#include "record/PrintedText.h"

#include "llvm/Analysis/LazyCallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace px {
namespace {

/// Logs the module as the step begins. It is a base class so that this happens
/// before the EditWatcher is constructed.
struct InitialSnapshot {
  Identities Ids{FreshGlobals, FreshLocals};
  ModuleWriter Writer;
  std::unique_ptr<ChangeDetector> Detector;

  InitialSnapshot(Job &ThisJob, DeadFunctions &Dead)
      : Writer(ThisJob.Out, Ids), Detector(ThisJob.newDetector(Writer, Dead)) {
    Detector->checkModule(0);
  }
};

/// Watches the step: lists its edits, and logs the module at each SafePlace.
class StepWatcher final : InitialSnapshot, public EditWatcher {
public:
  StepWatcher(Job &ThisJob, DeadFunctions &Dead, const Step &S, SafePlace Place,
              Forecast ScoutForecast)
      : InitialSnapshot(ThisJob, Dead),
        EditWatcher(ThisJob.Run.module(), InitialSnapshot::Ids),
        ThisJob(ThisJob), WatchedStep(S), Place(Place),
        ScoutForecast(std::move(ScoutForecast)) {
    WatchedStep.Loop = nullptr;
    Detector->beforeStep(WatchedStep, Clock++);
    listenToHooks(this);
  }

  void reached(StringRef Name, const void *Caller) override {
    if (Place.matches(Name, Caller))
      takeSnapshot();
  }

  void checkpoint(StringRef Label) override {
    if (!Place.exists())
      return;
    takeSnapshot();
    Checkpoints.push_back(json::Array{Writer.version(), Label.str()});
  }

  /// Logs what has changed since the last snapshot, unless a block is half
  /// built.
  void takeSnapshot() {
    std::optional<SmallVector<BasicBlock *>> Changing =
        ScoutForecast.nextLook();
    SmallVector<BasicBlock *> Blocks =
        Changing ? *Changing : blocksOf(WatchedStep);
    if (Blocks.empty() || !all_of(make_pointee_range(Blocks), isWellFormed))
      return;
    uint32_t Before = Writer.version();
    if (Changing) {
      Detector->duringStep(WatchedStep, Blocks, Clock++);
    } else {
      Detector->afterStep(WatchedStep, Clock);
      Detector->beforeStep(WatchedStep, Clock++);
    }
    if (Writer.version() != Before)
      catchUp(Blocks, Writer.version());
  }

  /// Logs the final module and the list of edits, and ends the process.
  [[noreturn]] void finish(const Step &S) {
    listenToHooks(nullptr);
    Detector->afterStep(S, Clock);
    Detector->checkModule(Clock);
    catchUp(blocksOf(Step()), Writer.version());
    ThisJob.Out.addDocument(Document::Answer, printed([&](raw_ostream &Out) {
                              json::OStream Answer(Out);
                              Answer.object([&] {
                                write(Answer);
                                Answer.attribute("checkpoints",
                                                 std::move(Checkpoints));
                              });
                            }));
    ThisJob.finish();
  }

  unsigned ordinal() const { return WatchedStep.Ordinal; }

private:
  /// Returns the blocks of the step's functions, or of the whole module if it
  /// has none.
  SmallVector<BasicBlock *> blocksOf(const Step &S) const {
    SmallVector<BasicBlock *> Blocks;
    for (Value *F : S.Functions)
      if (F)
        append_range(Blocks, make_pointer_range(*cast<Function>(F)));
    if (S.Functions.empty())
      for (Function &F : ThisJob.Run.module())
        append_range(Blocks, make_pointer_range(F));
    return Blocks;
  }

  Job &ThisJob;
  Step WatchedStep;
  SafePlace Place;
  Forecast ScoutForecast;
  /// The version and label of each checkpoint.
  json::Array Checkpoints;
  uint32_t Clock = 0;
};

/// Returns whether a pass's unit of IR is the module, contains the function
/// Name, or is that function's loop whose header is block number Header.
bool isWantedUnit(const Any &IR, StringRef Name, int64_t Header) {
  auto IsNamed = [&](const Function &F) {
    return Name.empty() || F.getName() == Name;
  };
  if (auto *F = any_cast<const Function *>(&IR))
    return IsNamed(**F);
  if (auto *SCC = any_cast<const LazyCallGraph::SCC *>(&IR))
    return any_of(**SCC, [&](auto &N) { return IsNamed(N.getFunction()); });
  auto *L = any_cast<const Loop *>(&IR);
  if (!L)
    return true;
  BasicBlock *Block = (*L)->getHeader();
  return IsNamed(*Block->getParent()) &&
         std::distance(Block->getParent()->begin(), Block->getIterator()) ==
             Header;
}

} // namespace

void watchStep(Compilation &Run, int FD, std::string ClassName,
               std::string Name, int64_t Earlier, int64_t Header,
               std::string Place) {
  Job &ThisJob = *new Job(Run, FD);
  auto &Dead = *new DeadFunctions;
  auto *&Watcher = *new StepWatcher *();
  watchForDeadFunctions(Run.Steps, Dead);
  ThisJob.failIfItEnds();
  if (Earlier < 0)
    Run.Steps.withCallbacks([=](PassInstrumentationCallbacks &Callbacks) {
      Callbacks.registerShouldRunOptionalPassCallback(
          [=](StringRef Class, Any IR) {
            return Class != ClassName || isWantedUnit(IR, Name, Header);
          });
    });
  Run.Steps.BeforeStep.add([=, &ThisJob, &Dead,
                            &Watcher](const Step &S) mutable {
    auto IsNamed = [&](Value *F) { return F->getName() == Name; };
    if (Watcher || S.ClassName != ClassName ||
        !(Name.empty() || any_of(S.Functions, IsNamed)))
      return;
    if (Earlier > 0)
      --Earlier;
    else if (S.Runs || !Earlier)
      if (auto ScoutForecast = forkScout(ThisJob, Dead, S, SafePlace(Place)))
        Watcher = new StepWatcher(ThisJob, Dead, S, SafePlace(Place),
                                  std::move(*ScoutForecast));
  });
  Run.Steps.AfterStep.add([&Watcher](const Step &S) {
    if (Watcher && Watcher->ordinal() == S.Ordinal)
      Watcher->finish(S);
  });
}

} // namespace px
