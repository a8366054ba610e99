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

/// Below this size, checking the whole function is quicker than a second run.
static constexpr unsigned MinInstructionsForScout = 400;
/// In the scout's report, a window is either block numbers followed by
/// EndOfBlocks, or just CheckEverything.
static constexpr uint32_t EndOfBlocks = UINT32_MAX,
                          CheckEverything = UINT32_MAX - 1;

/// Returns a window length that balances two costs: longer windows have more
/// blocks to check, and shorter ones need more checks of everything.
static unsigned looksPerWindow(const Function &F) {
  return std::sqrt(F.getInstructionCount());
}

bool SafePlace::matches(StringRef Reached, const void *Caller) {
  // The first such call is in the pass's main loop. Other calls may not be.
  if (Reached != Name || FirstCaller.value_or(Caller) != Caller)
    return false;
  FirstCaller = Caller;
  return true;
}

bool isWellFormed(const BasicBlock &Block) {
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

/// Listens to the pass in the forked process, and writes each window to Report.
class Scout final : public HookListener {
public:
  Scout(Job &ThisJob, DeadFunctions &Dead, const Step &S, SafePlace Place,
        std::FILE *UnreadLog, std::FILE *Report)
      : F(*cast<Function>(S.Functions[0])), WatchedStep(S), Place(Place),
        Report(Report), Unread(fileno(UnreadLog)), Writer(Unread, Ids),
        Detector(ThisJob.newDetector(Writer, Dead)) {
    WatchedStep.Loop = nullptr;
    Detector->checkModule(0);
    Detector->beforeStep(WatchedStep, Clock++);
    compareBlocks();
    globalsAreUnchanged();
    Changed.clear();
  }

  // The hooks also reveal an edit that is undone within the window.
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

  /// Checks the whole function, and writes what changed in this window to
  /// Report.
  void endWindow() {
    std::vector<uint32_t> Words = {CheckEverything};
    if (all_of(F, isWellFormed)) {
      Detector->afterStep(WatchedStep, Clock);
      Detector->beforeStep(WatchedStep, Clock++);
      compareBlocks();
      bool IsRenumbered = std::exchange(Epoch, F.getBlockNumberEpoch()) !=
                          F.getBlockNumberEpoch();
      if (globalsAreUnchanged() && !IsRenumbered) {
        Words.assign(Changed.begin(), Changed.end());
        Words.push_back(EndOfBlocks);
      }
      Changed.clear();
    }
    std::fwrite(Words.data(), sizeof Words[0], Words.size(), Report);
  }

  /// Adds to Changed the blocks that differ from what they were at the last
  /// call.
  void compareBlocks() {
    DenseMap<unsigned, uint64_t> OldHashes;
    OldHashes.swap(BlockHashes);
    for (BasicBlock &Block : F) {
      Hash Contents{Ids.find(&Block)->Logged};
      Contents.address(Block.getNextNode());
      for (Instruction &I : Block)
        Contents.word(Ids.find(&I)->Logged);
      BlockHashes[Block.getNumber()] = Contents.Sum;
      if (OldHashes.lookup(Block.getNumber()) != Contents.Sum)
        Changed.insert(Block.getNumber());
      OldHashes.erase(Block.getNumber());
    }
    Changed.insert_range(make_first_range(OldHashes));
  }

  /// Returns whether the function's first line and the other globals are as
  /// they were at the last call. New globals do not count, since any look finds
  /// them.
  bool globalsAreUnchanged() {
    const Identity &Ident = *Ids.find(&F);
    bool AreSame = true;
    for (uint32_t Id : Writer.globalIds()) {
      uint64_t Text =
          Id == Ident.Id ? Ident.Text : Writer.find(Id)->Sum.Text.Sum;
      auto Entry = GlobalHashes.try_emplace(Id, Text).first;
      AreSame &= std::exchange(Entry->second, Text) == Text;
    }
    return AreSame;
  }

  Function &F;
  Step WatchedStep;
  SafePlace Place;
  std::FILE *Report;
  Log Unread;
  Identities Ids;
  ModuleWriter Writer;
  std::unique_ptr<ChangeDetector> Detector;
  const unsigned LooksPerWindow = looksPerWindow(F);
  unsigned Looks = 0, Epoch = F.getBlockNumberEpoch();
  uint32_t Clock = 0;
  /// Changed and BlockHashes use LLVM's block numbers, which are the same in
  /// both processes.
  DenseSet<unsigned> Changed;
  DenseMap<unsigned, uint64_t> BlockHashes;
  DenseMap<uint32_t, uint64_t> GlobalHashes;
};

std::vector<Forecast::Window> readReport(std::FILE *Report) {
  std::rewind(Report);
  std::vector<Forecast::Window> Windows;
  DenseSet<unsigned> Blocks;
  for (uint32_t Word; std::fread(&Word, sizeof Word, 1, Report);)
    if (Word == CheckEverything)
      Windows.emplace_back();
    else if (Word == EndOfBlocks)
      Windows.emplace_back(std::exchange(Blocks, DenseSet<unsigned>()));
    else
      Blocks.insert(Word);
  return Windows;
}

} // namespace

std::optional<Forecast> forkScout(Job &ThisJob, DeadFunctions &Dead,
                                  const Step &S, SafePlace Place) {
  if (!Place.exists() || S.Functions.size() != 1 ||
      ThisJob.Run.R.UseReferenceDetector)
    return Forecast();
  auto &F = *cast<Function>(S.Functions[0]);
  if (F.getInstructionCount() < MinInstructionsForScout)
    return Forecast();
  std::FILE *UnreadLog = openAnonymousFile(), *Report = openAnonymousFile();
  // If there is no scout, or its report is incomplete, the looks are only
  // slower.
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
  // The job's handler would write to the log, which both processes share.
  remove_fatal_error_handler();
  auto *NewScout = new Scout(ThisJob, Dead, S, Place, UnreadLog, Report);
  ThisJob.Run.Steps.AfterStep.add(
      [NewScout, Ordinal = S.Ordinal](const Step &Ended) {
        if (Ended.Ordinal == Ordinal)
          NewScout->finish();
      });
  listenToHooks(NewScout);
  return std::nullopt;
}

} // namespace px
