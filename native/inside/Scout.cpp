#include "inside/Scout.h"
#include "driver/CapturedFiles.h"
#include "inside/Hooks.h"
#include "record/ChangeDetector.h"

#include <cmath>
#include <csignal>
#include <cstdio>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

using namespace llvm;

namespace px {

/// Below this size, looking at everything is quicker than a second run.
static constexpr unsigned FewestInstructions = 400;
/// In the scout's report, each window is a list of numbers and one of these.
static constexpr uint32_t EndOfBlocks = UINT32_MAX, Everything = UINT32_MAX - 1;

/// Longer windows have more blocks, and shorter ones more looks at everything.
static unsigned looksPerWindow(const Function &F) {
  return std::sqrt(F.getInstructionCount());
}

bool SafePlace::matches(StringRef Reached, const void *Caller) {
  // The first such call is in the pass's main loop, and others may not be.
  if (Reached != Name || FirstCaller.value_or(Caller) != Caller)
    return false;
  FirstCaller = Caller;
  return true;
}

bool isWhole(const BasicBlock &Block) {
  for (const Instruction &I : Block)
    for (const Value *Operand : I.operand_values()) {
      auto *Defined = dyn_cast_or_null<Instruction>(Operand);
      auto *Target = dyn_cast_or_null<BasicBlock>(Operand);
      if (!Operand || (Defined && !Defined->getParent()) ||
          (Target && !Target->getParent()))
        return false;
    }
  return Block.getTerminator();
}

Forecast::Forecast(Function &F, std::vector<Window> Windows)
    : F(&F), Windows(std::move(Windows)), LooksPerWindow(looksPerWindow(F)),
      FirstNewNumber(F.getMaxBlockNumber()) {}

std::optional<SmallVector<BasicBlock *>> Forecast::nextLook() {
  size_t Current = Looks++ / LooksPerWindow;
  if (Current >= Windows.size())
    return std::nullopt;
  if (Looks % LooksPerWindow == 0) {
    FirstNewNumber = F->getMaxBlockNumber();
    NumbersSeen = 0;
    return std::nullopt;
  }
  const Window &Changing = Windows[Current];
  if (!Changing)
    return std::nullopt;
  if (NumbersSeen != F->getMaxBlockNumber()) {
    NumbersSeen = F->getMaxBlockNumber();
    Blocks.clear();
    for (BasicBlock &Block : *F)
      if (Block.getNumber() >= FirstNewNumber ||
          Changing->contains(Block.getNumber()))
        Blocks.emplace_back(&Block);
  }
  SmallVector<BasicBlock *> Present;
  for (Value *Block : Blocks)
    if (Block && cast<BasicBlock>(Block)->getParent() == F)
      Present.push_back(cast<BasicBlock>(Block));
  // It may be that all of them have just been erased.
  if (Present.empty() && !Changing->empty())
    return std::nullopt;
  return Present;
}

namespace {

class Scout final : public HookListener {
public:
  Scout(Job &Watching, DeadFunctions &Dead, const Step &S, SafePlace Place,
        std::FILE *UnreadLog, std::FILE *Report)
      : F(*cast<Function>(S.Functions[0])), Watched(S), Place(Place),
        Report(Report), Unread(fileno(UnreadLog)), Writer(Unread, Ids),
        Detector(Watching.newDetector(Writer, Dead)) {
    Watched.Loop = nullptr;
    Detector->checkModule(0);
    Detector->beforeStep(Watched, Clock++);
    compareBlocks();
    compareGlobals();
    Changed.clear();
  }

  // These also tell of an edit that is taken back within the window.
  void constructed(Instruction &I) override { noteBlockOf(I); }
  void placed(Instruction &I) override { noteBlockOf(I); }
  void aboutToRemove(Instruction &I) override { noteBlockOf(I); }
  void changed(Instruction &I) override { noteBlockOf(I); }

  void reached(StringRef Name, const void *Caller) override {
    if (Place.matches(Name, Caller))
      countLook();
  }
  void checkpoint(StringRef) override { countLook(); }

  [[noreturn]] void finish() {
    listenToHooks(nullptr);
    endWindow();
    std::_Exit(std::fflush(Report));
  }

private:
  void noteBlockOf(Instruction &I) {
    if (I.getParent() && I.getFunction() == &F)
      Changed.insert(I.getParent()->getNumber());
  }

  void countLook() {
    if (++Looks % LooksPerWindow == 0)
      endWindow();
  }

  void endWindow() {
    std::vector<uint32_t> Words = {Everything};
    if (all_of(F, isWhole)) {
      Detector->afterStep(Watched, Clock);
      Detector->beforeStep(Watched, Clock++);
      compareBlocks();
      bool IsRenumbered = std::exchange(Epoch, F.getBlockNumberEpoch()) !=
                          F.getBlockNumberEpoch();
      if (compareGlobals() && !IsRenumbered) {
        Words.assign(Changed.begin(), Changed.end());
        Words.push_back(EndOfBlocks);
      }
      Changed.clear();
    }
    std::fwrite(Words.data(), sizeof Words[0], Words.size(), Report);
  }

  /// Adds to Changed the blocks that the log has otherwise than it had.
  void compareBlocks() {
    DenseMap<unsigned, uint64_t> Former;
    Former.swap(BlockHashes);
    for (BasicBlock &Block : F) {
      Hash Contents{Ids.find(&Block)->Logged};
      Contents.address(Block.getNextNode());
      for (Instruction &I : Block)
        Contents.word(Ids.find(&I)->Logged);
      BlockHashes[Block.getNumber()] = Contents.Sum;
      if (Former.lookup(Block.getNumber()) != Contents.Sum)
        Changed.insert(Block.getNumber());
      Former.erase(Block.getNumber());
    }
    Changed.insert_range(make_first_range(Former));
  }

  /// Whether all else is as it was: the function's own line, and the globals
  /// that were there. A new global is found by any look.
  bool compareGlobals() {
    const Identity &Self = *Ids.find(&F);
    bool AreSame = true;
    for (uint32_t Id : Writer.globalIds()) {
      uint64_t Text = Id == Self.Id ? Self.Text : Writer.find(Id)->Sum.Text.Sum;
      auto Entry = GlobalHashes.try_emplace(Id, Text).first;
      AreSame &= std::exchange(Entry->second, Text) == Text;
    }
    return AreSame;
  }

  Function &F;
  Step Watched;
  SafePlace Place;
  std::FILE *Report;
  Log Unread;
  Identities Ids;
  ModuleWriter Writer;
  std::unique_ptr<ChangeDetector> Detector;
  const unsigned LooksPerWindow = looksPerWindow(F);
  unsigned Looks = 0, Epoch = F.getBlockNumberEpoch();
  uint32_t Clock = 0;
  /// By LLVM's numbers for blocks, which are the same in both processes.
  DenseSet<unsigned> Changed;
  DenseMap<unsigned, uint64_t> BlockHashes;
  DenseMap<uint32_t, uint64_t> GlobalHashes;
};

std::vector<Forecast::Window> readReport(std::FILE *Report) {
  std::rewind(Report);
  std::vector<Forecast::Window> Windows;
  DenseSet<unsigned> Blocks;
  for (uint32_t Word; std::fread(&Word, sizeof Word, 1, Report);)
    if (Word == Everything)
      Windows.emplace_back();
    else if (Word == EndOfBlocks)
      Windows.emplace_back(std::exchange(Blocks, DenseSet<unsigned>()));
    else
      Blocks.insert(Word);
  return Windows;
}

} // namespace

std::optional<Forecast> sendScout(Job &Watching, DeadFunctions &Dead,
                                  const Step &S, SafePlace Place) {
  if (!Place.exists() || S.Functions.size() != 1 ||
      Watching.Run.R.UseReferenceDetector)
    return Forecast();
  auto &F = *cast<Function>(S.Functions[0]);
  if (F.getInstructionCount() < FewestInstructions)
    return Forecast();
  std::FILE *UnreadLog = openAnonymousFile(), *Report = openAnonymousFile();
  // With no scout, or with a part of its report, the looks only take longer.
  pid_t Child = UnreadLog && Report ? fork() : -1;
  if (Child < 0)
    return Forecast();
  if (Child > 0) {
    waitpid(Child, nullptr, 0);
    return Forecast(F, readReport(Report));
  }
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  // The job's own handler would write in the log that the two share.
  remove_fatal_error_handler();
  auto *Ahead = new Scout(Watching, Dead, S, Place, UnreadLog, Report);
  Watching.Run.Steps.AfterStep.add(
      [Ahead, Ordinal = S.Ordinal](const Step &Ended) {
        if (Ended.Ordinal == Ordinal)
          Ahead->finish();
      });
  listenToHooks(Ahead);
  return std::nullopt;
}

} // namespace px
