#include "Recorder.h"
#include "Files.h"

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

Recorder::Recorder(Module &M, PassInstrumentationCallbacks &Callbacks,
                   Steps &Watch, Log &Out)
    : Watch(Watch), Out(Out), Found(M, Out), Clock(Callbacks) {
  Watch.OnBegin = [this](const Step &S) { begin(S); };
  Watch.OnEnd = [this](const Step &S) { end(S); };
  // Dropping a function's analyses is the one sign that it has been deleted.
  Callbacks.registerAnalysesClearedCallback([this](StringRef Name) {
    if (!Running.empty() && Running.back().second == Scope::CGSCC)
      Found.condemn(Name);
  });
}

uint32_t Recorder::nameOf(StringRef ClassName) {
  uint32_t &Name = Names[ClassName.data()];
  if (!Name)
    Name = Out.intern(Watch.nameOf(ClassName));
  return Name;
}

/// Anything changed outside the unit that a pass was given is found here, and
/// so is not put down to the next module pass.
void Recorder::catchUp() {
  if (!std::exchange(ModuleIsCurrent, true))
    Found.scanModule();
}

void Recorder::begin(const Step &S) {
  Clock.pause();
  // A pass that runs passes may have changed things before it started them.
  if (!Running.empty())
    ModuleIsCurrent = false;
  if (S.Level == Scope::Module)
    catchUp();
  Running.emplace_back(Found.edits(), S.Level);

  SmallVector<std::string> Members;
  for (const Value *F : S.Functions)
    Members.push_back(Found.nameOf(*F));
  uint32_t Function = Members.size() == 1 ? Out.intern(Members[0]) : 0;
  uint32_t Unit = Function;
  if (S.Level == Scope::Loop)
    Unit = Out.intern(Found.nameOf(*S.Header));
  else if (Members.size() > 1)
    Unit = Out.intern(join(Members, ", "));
  Entity Size = Found.measure(S.Functions);
  Out.writeRow(Frame::Begin,
               {nameOf(S.ClassName), Out.intern(S.ClassName),
                static_cast<int64_t>(S.Level), Function, Unit, S.Skipped,
                S.Optional, Found.version(), Size.Instructions, Size.Blocks});
  Out.flush();
}

void Recorder::end(const Step &S) {
  if (!S.Skipped) {
    ModuleIsCurrent = S.Level == Scope::Module;
    if (ModuleIsCurrent)
      Found.scanModule();
    else
      Found.scan(S.Functions);
  }
  writeAnalyses();
  for (const WrittenFile &File : takeWrittenFiles()) {
    int64_t Head[] = {Watch.ended(), Out.intern(File.Path)};
    Out.write(Frame::File, {bytesOf<int64_t>(Head), File.Contents});
  }
  Entity Size = Found.measure(S.Functions);
  Out.writeRow(Frame::End, {S.Ordinal, Found.edits() != Running.back().first,
                            S.Skipped ? 0 : Clock.LastPass, Found.version(),
                            Size.Instructions, Size.Blocks, outputSize()});
  Running.pop_back();
  Clock.resume();
}

void Recorder::writeAnalyses() {
  SmallVector<int64_t> Rows;
  for (const Stopwatch::Lap &Lap : Clock.Analyses)
    Rows.append({nameOf(Lap.ClassName), Lap.Nanoseconds});
  Clock.Analyses.clear();
  if (!Rows.empty())
    Out.writeRow(Frame::Analyses, Rows);
}

void Recorder::finish() {
  catchUp();
  writeAnalyses();
  Out.flush();
}

} // namespace px
