#include "Recorder.h"
#include "Files.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cstdio>
#include <unistd.h>

using namespace llvm;

namespace px {

/// How much has been printed. Both standard streams go to one file.
static int64_t outputSize() {
  outs().flush();
  std::fflush(stdout);
  return lseek(STDERR_FILENO, 0, SEEK_CUR);
}

Recorder::Recorder(PassInstrumentationCallbacks &Callbacks, Steps &Watch,
                   Log &Out, bool HasPlugins)
    : Watch(Watch), Out(Out), Clock(Callbacks), HasPlugins(HasPlugins) {
  Watch.OnAnalysis = [this](StringRef Name, bool Ends) {
    Ends ? Clock.stopAnalysis(Name) : Clock.start();
  };
  Watch.OnBegin = [this](const Step &S) { begin(S); };
  Watch.OnEnd = [this](const Step &S) { end(S); };
  // Dropping a function's analyses is the one sign that it has been deleted.
  Callbacks.registerAnalysesClearedCallback([this](StringRef Name) {
    if (!Running.empty() && Running.back().second == Scope::CGSCC)
      Found->condemn(Name);
  });
}

void Recorder::watch(Module &M, MachineModuleInfo *MMI) {
  Found = std::make_unique<Changes>(M, Out, MMI, Found.get());
}

Recorder::PassNames Recorder::namesOf(StringRef ClassName,
                                      StringRef BackendName) {
  PassNames &Known =
      Names[BackendName.empty() ? ClassName.data() : BackendName.data()];
  if (!Known.Name)
    Known = {
        Out.intern(BackendName.empty() ? Watch.nameOf(ClassName) : BackendName),
        Out.intern(ClassName)};
  return Known;
}

void Recorder::catchUp() {
  if (!std::exchange(ModuleIsCurrent, true))
    Found->scanModule();
}

void Recorder::begin(const Step &S) {
  Clock.pause();
  // A pass that runs passes may have changed things before it started them.
  if (!Running.empty())
    ModuleIsCurrent = false;
  // What happened before a pass must not be put down to it.
  if (!PartlySeen.empty() &&
      (S.Level != Scope::Loop || S.Functions != PartlySeen))
    Found->scan(std::exchange(PartlySeen, {}));
  if (S.Functions.empty())
    catchUp();
  Running.emplace_back(Found->edits(), S.Level);

  Entity Size = Found->measure(S.Functions);
  uint32_t Function = 0;
  if (S.Functions.size() == 1)
    Function =
        Size.Name ? Size.Name : Out.intern(Found->nameOf(*S.Functions[0]));
  uint32_t Unit = Function;
  if (S.Level == Scope::Loop) {
    Unit = Out.intern(Found->nameOf(*S.Header));
  } else if (S.Functions.size() > 1) {
    auto NameOf = [&](const Value *F) { return Found->nameOf(*F); };
    Unit = Out.intern(join(map_to_vector(S.Functions, NameOf), ", "));
  }
  auto [Name, Class] = namesOf(S.ClassName, S.BackendName);
  Out.writeRow(Frame::Begin,
               {Name, Class, static_cast<int64_t>(S.Level), Function, Unit,
                Found->version(), Size.Instructions, Size.Blocks});
  if (!S.BackendName.empty())
    Clock.start();
}

void Recorder::end(const Step &S) {
  // Told to skip, instruction selection still selects, only less well.
  bool Ran = !S.Skipped || !S.BackendName.empty();
  if (!S.BackendName.empty())
    Clock.LastPass = Clock.stop();
  if (Ran) {
    ModuleIsCurrent = S.Functions.empty();
    PartlySeen.clear();
    if (ModuleIsCurrent)
      Found->scanModule();
    else if (S.IdleLoop && !HasPlugins && Found->isStillAround(*S.IdleLoop))
      PartlySeen = S.Functions;
    else
      Found->scan(S.Functions);
  }
  writeAnalyses();
  for (const WrittenFile &File : takeWrittenFiles()) {
    int64_t Head[] = {Watch.ended(), Out.intern(File.Path)};
    Out.write(Frame::File, {bytesOf<int64_t>(Head), File.Contents});
  }
  Entity Size = Found->measure(S.Functions);
  bool Changed = Found->edits() != Running.back().first;
  bool Skipped = S.Skipped && !Changed;
  Out.writeRow(Frame::End,
               {S.Ordinal, Changed, Skipped, S.Optional && S.Skipped == Skipped,
                Skipped ? 0 : Clock.LastPass, Found->version(),
                Size.Instructions, Size.Blocks, outputSize()});
  Running.pop_back();
  Clock.resume();
}

void Recorder::writeAnalyses() {
  SmallVector<int64_t> Rows;
  for (const Stopwatch::Lap &Lap : Clock.Analyses)
    Rows.append({Watch.ended(), namesOf(Lap.ClassName).Name, Lap.Nanoseconds});
  Clock.Analyses.clear();
  if (!Rows.empty())
    Out.writeRow(Frame::Analyses, Rows);
}

} // namespace px
