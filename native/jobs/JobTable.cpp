// This file is compiled once for the binding and once for the plugin.
#include "jobs/JobTable.h"
#include "driver/Failures.h"
#include "inside/InsideJob.h"
#include "inside/MachineJobs.h"
#include "jobs/Jobs.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {
namespace {

/// Converts one argument of a job to the type that its function takes.
template <typename Type> Type decodeArgument(const json::Value &Argument) {
  Type Decoded{};
  json::Path::Root Root("a job's argument");
  if (!fromJSON(Argument, Decoded, Root))
    throw BadPipeline(toString(Root.getError()));
  return Decoded;
}

/// Calls a job's function with its arguments decoded.
template <typename... Types>
void callWithArguments(void (*Function)(Compilation &, Types...),
                       Compilation &Run, const json::Array &Arguments) {
  if (Arguments.size() != sizeof...(Types))
    throw BadPipeline("the job was given " + utostr(Arguments.size()) +
                      " arguments, and takes " + utostr(sizeof...(Types)));
  auto Next = Arguments.begin();
  // In braces, the arguments are decoded from left to right.
  std::apply(Function, std::tuple<Compilation &, Types...>{
                           Run, decodeArgument<Types>(*Next++)...});
}

/// Adapts a job's function to JobEntry::Start.
template <auto Function>
void start(Compilation &Run, const json::Array &Arguments) {
  callWithArguments(Function, Run, Arguments);
}

const JobEntry AllJobs[] = {
    {"record", start<record>, /*RecordsChanges=*/true},
    {"replay", start<replay>},
    {"save", start<save>},
    {"facts", start<facts>},
    {"alias", start<alias>},
    {"registers", start<registers>},
    {"remarks", start<remarks>},
    {"imports", start<imports>},
    {"trial", start<trial>},
    {"measure", start<measure>},
#if PX_BUILT_IN_LLVM
    // These need hooks in LLVM's code, which the user's compiler lacks.
    {"watch_machine_edits", start<watchMachineEdits>},
    {"watch_selection", start<watchSelection>},
    {"watch_schedule", start<watchSchedule>},
    {"watch_registers", start<watchRegisters>},
    {"watch_whole_back_end", start<watchWholeBackEnd>},
    {"watch_step", start<watchStep>},
#endif
};

} // namespace

const JobEntry &findJob(StringRef Name) {
  SmallVector<StringRef> Names;
  for (const JobEntry &Entry : AllJobs) {
    if (Entry.Name == Name)
      return Entry;
    Names.push_back(Entry.Name);
  }
  throw BadPipeline("there is no job named '" + Name.str() +
                    "' here; the jobs are " + join(Names, ", "));
}

} // namespace px
