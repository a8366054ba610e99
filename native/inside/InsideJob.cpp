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

/// The module as the step begins, for the watcher to start from.
struct FirstLook {
  Identities Ids{FreshGlobals, FreshLocals};
  ModuleWriter Writer;
  std::unique_ptr<ChangeDetector> Detector;

  FirstLook(Job &Own, DeadFunctions &Dead)
      : Writer(Own.Out, Ids), Detector(Own.newDetector(Writer, Dead)) {
    Detector->checkModule(0);
  }
};

class StepWatcher final : FirstLook, public EditWatcher {
public:
  StepWatcher(Job &Own, DeadFunctions &Dead, const Step &S, SafePlace Place,
              Forecast Coming)
      : FirstLook(Own, Dead), EditWatcher(Own.Run.module(), FirstLook::Ids),
        Own(Own), Watched(S), Place(Place), Coming(std::move(Coming)) {
    Watched.Loop = nullptr;
    Detector->beforeStep(Watched, Clock++);
    listenToHooks(this);
  }

  void reached(StringRef Name, const void *Caller) override {
    if (Place.matches(Name, Caller))
      look();
  }

  void checkpoint(StringRef Label) override {
    if (!Place.exists())
      return;
    look();
    Labels.push_back(json::Array{Writer.version(), Label.str()});
  }

  void look() {
    std::optional<SmallVector<BasicBlock *>> Changing = Coming.nextLook();
    SmallVector<BasicBlock *> Blocks = Changing ? *Changing : blocksOf(Watched);
    if (Blocks.empty() || !all_of(make_pointee_range(Blocks), isWhole))
      return;
    uint32_t Before = Writer.version();
    if (Changing) {
      Detector->duringStep(Watched, Blocks, Clock++);
    } else {
      Detector->afterStep(Watched, Clock);
      Detector->beforeStep(Watched, Clock++);
    }
    if (Writer.version() != Before)
      catchUp(Blocks, Writer.version());
  }

  [[noreturn]] void finish(const Step &S) {
    listenToHooks(nullptr);
    Detector->afterStep(S, Clock);
    Detector->checkModule(Clock);
    catchUp(blocksOf(Step()), Writer.version());
    Own.Out.addDocument(Document::Answer, printed([&](raw_ostream &Out) {
                          json::OStream Answer(Out);
                          Answer.object([&] {
                            write(Answer);
                            Answer.attribute("checkpoints", std::move(Labels));
                          });
                        }));
    Own.finish();
  }

  unsigned ordinal() const { return Watched.Ordinal; }

private:
  SmallVector<BasicBlock *> blocksOf(const Step &S) const {
    SmallVector<BasicBlock *> Blocks;
    for (Value *F : S.Functions)
      if (F)
        append_range(Blocks, make_pointer_range(*cast<Function>(F)));
    if (S.Functions.empty())
      for (Function &F : Own.Run.module())
        append_range(Blocks, make_pointer_range(F));
    return Blocks;
  }

  Job &Own;
  Step Watched;
  SafePlace Place;
  Forecast Coming;
  /// Each checkpoint's version and label.
  json::Array Labels;
  uint32_t Clock = 0;
};

bool isUnit(const Any &IR, StringRef Name, int64_t Header) {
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
  Job &This = *new Job(Run, FD);
  auto &Dead = *new DeadFunctions;
  auto *&Watcher = *new StepWatcher *();
  watchForDeadFunctions(Run.Steps, Dead);
  This.failIfItEnds();
  if (Earlier < 0)
    Run.Steps.Callbacks.registerShouldRunOptionalPassCallback(
        [=](StringRef Class, Any IR) {
          return Class != ClassName || isUnit(IR, Name, Header);
        });
  Run.Steps.BeforeStep.add([=, &This, &Dead, &Watcher](const Step &S) mutable {
    auto IsNamed = [&](Value *F) { return F->getName() == Name; };
    if (Watcher || S.ClassName != ClassName ||
        !(Name.empty() || any_of(S.Functions, IsNamed)))
      return;
    if (Earlier > 0)
      --Earlier;
    else if (S.Runs || !Earlier)
      if (auto Coming = sendScout(This, Dead, S, SafePlace(Place)))
        Watcher = new StepWatcher(This, Dead, S, SafePlace(Place),
                                  std::move(*Coming));
  });
  Run.Steps.AfterStep.add([&Watcher](const Step &S) {
    if (Watcher && Watcher->ordinal() == S.Ordinal)
      Watcher->finish(S);
  });
}

} // namespace px
