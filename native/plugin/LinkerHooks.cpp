// Stands in for the functions of LLVM's LTO library that a linker calls.
//
// The plugin is preloaded, so a program that has LLVM as a shared library calls
// these. Each makes its small change and then calls LLVM's own. Unless the job
// goes through a link, none changes anything.
#include "plugin/Imports.h"
#include "plugin/JobFile.h"
#include "plugin/LinkCompilation.h"
#include "plugin/OriginalFunction.h"

#include "llvm/LTO/LTO.h"
#include "llvm/LTO/LTOBackend.h"

using namespace llvm;

namespace px {
namespace {

const LinkFiles *linkFiles() {
  if (!std::getenv("PASSEXPLORER_JOB"))
    return nullptr;
  const std::optional<LinkFiles> &Files = JobFile::get().Link;
  return Files && !Files->IsCompile ? &*Files : nullptr;
}

/// What has been seen of the linker's inputs.
struct LinkerInputs {
  /// The bitcode that is followed, once the linker has read it.
  std::optional<MemoryBufferRef> Followed;
  /// Whether the linker has added that bitcode to the link. It reads all the
  /// members of an archive, but adds only those that it needs.
  bool IsTaken = false;
  /// The functions that the followed bitcode only declares.
  std::vector<std::string> Callees;
  /// For each symbol that full LTO merges, the module that it comes from.
  StringMap<std::string> MergedFrom;
};

LinkerInputs &inputs() {
  static auto *Seen = new LinkerInputs;
  return *Seen;
}

/// Returns an input's name as the real build has it. Imports are sorted by it.
StringRef realNameOf(StringRef Name, const LinkFiles &Files) {
  // A member of an archive is named "PATH(MEMBER at OFFSET)".
  StringRef Path = Name.substr(0, Name.rfind('('));
  for (StringRef Known : {Name, Path})
    if (auto Entry = Files.RealPaths.find(Known.str());
        Entry != Files.RealPaths.end())
      return *new std::string(Entry->second + Name.substr(Known.size()).str());
  return Name;
}

/// Returns whether an input is the followed object, or the bitcode in that if
/// it is a fat object.
bool isFollowedObject(StringRef Bitcode, const LinkFiles &Files) {
  static StringRef Object = readFile(Files.Object);
  return Object.starts_with("\177ELF") ? Object.contains(Bitcode)
                                       : Object == Bitcode;
}

/// Starts the linker's own back end for the followed module, and for no other.
class OneModuleBackend : public lto::ThinBackendProc {
public:
  OneModuleBackend(std::unique_ptr<ThinBackendProc> RealBackend,
                   const lto::Config &Config, ModuleSummaryIndex &Index,
                   const DenseMap<StringRef, GVSummaryMapTy> &Definitions)
      : ThinBackendProc(Config, Index, Definitions, nullptr, false,
                        hardware_concurrency(1)),
        RealBackend(std::move(RealBackend)) {}

  void setup(unsigned Tasks, unsigned FirstTask, Triple Target) override {
    RealBackend->setup(Tasks, FirstTask, Target);
  }
  Error
  start(unsigned Task, BitcodeModule Input,
        const FunctionImporter::ImportMapTy &Imports,
        const FunctionImporter::ExportSetTy &Exports,
        const std::map<GlobalValue::GUID, GlobalValue::LinkageTypes> &Linkages,
        MapVector<StringRef, BitcodeModule> &Modules) override {
    StringRef Name = Input.getModuleIdentifier();
    if (Name != inputs().Followed->getBufferIdentifier())
      return Error::success();
    if (auto &OnImports = LinkCompilation::get().OnImports)
      OnImports(describeImports(CombinedIndex, Imports, Name));
    return RealBackend->start(Task, Input, Imports, Exports, Linkages, Modules);
  }
  Error wait() override { return RealBackend->wait(); }

private:
  std::unique_ptr<ThinBackendProc> RealBackend;
};

lto::ThinBackend forOneModule(lto::ThinBackend RealBackend) {
  auto Create = [RealBackend](const lto::Config &Config,
                              ModuleSummaryIndex &Index,
                              const auto &Definitions, AddStreamFn AddStream,
                              FileCache) mutable {
    // A module that is found in the cache would run no passes.
    return std::make_unique<OneModuleBackend>(
        RealBackend(Config, Index, Definitions, AddStream, FileCache()), Config,
        Index, Definitions);
  };
  return lto::ThinBackend(Create, RealBackend.getParallelism());
}

} // namespace
} // namespace px

using namespace px;

/// Puts what the compile has just written in the place of the followed object.
Expected<std::unique_ptr<lto::InputFile>>
lto::InputFile::create(MemoryBufferRef Object) {
  if (const LinkFiles *Files = linkFiles()) {
    StringRef Name = realNameOf(Object.getBufferIdentifier(), *Files);
    StringRef Bitcode = Object.getBuffer();
    bool IsFollowed = !inputs().Followed && isFollowedObject(Bitcode, *Files);
    if (IsFollowed && !Files->Replacement.empty())
      Bitcode = readFile(Files->Replacement);
    Object = MemoryBufferRef(Bitcode, Name);
    if (IsFollowed)
      inputs().Followed = Object;
  }
  static auto *Create = originalFunction<decltype(create)>(&create);
  return Create(Object);
}

/// Notes which inputs the linker takes, and keeps the names of their values.
Error lto::LTO::add(std::unique_ptr<InputFile> Input,
                    ArrayRef<SymbolResolution> Resolutions) {
  static auto *Add =
      originalFunction<Error(LTO *, decltype(Input), decltype(Resolutions))>(
          &LTO::add);
  if (!linkFiles())
    return Add(this, std::move(Input), Resolutions);
  Conf.ShouldDiscardValueNames = false;
  RegularLTO.Ctx.setDiscardValueNames(false);
  LinkerInputs &Seen = inputs();
  StringRef Name = Input->getName();
  bool IsFollowed =
      Seen.Followed && Name == Seen.Followed->getBufferIdentifier();
  Seen.IsTaken |= IsFollowed;
  std::vector<std::string> Defined;
  for (auto [Symbol, Resolution] : zip(Input->symbols(), Resolutions))
    if (Resolution.Prevailing)
      Defined.push_back(Symbol.getIRName().str());
    else if (IsFollowed && Symbol.isUndefined() && Symbol.isExecutable())
      Seen.Callees.push_back(Symbol.getIRName().str());
  Error Problem = Add(this, std::move(Input), Resolutions);
  if (!ThinLTO.ModuleMap.contains(Name))
    for (const std::string &Symbol : Defined)
      Seen.MergedFrom[Symbol] = Name;
  return Problem;
}

/// Starts the job, which ends the process when it is done with the module.
Error lto::LTO::run(AddStreamFn AddStream, FileCache Cache) {
  if (linkFiles()) {
    LinkerInputs &Seen = inputs();
    // The link does not use the followed object. Python sees that the job is
    // unfinished, and tells the user.
    if (!Seen.IsTaken)
      std::_Exit(0);
    LinkCompilation &Run = LinkCompilation::get();
    Run.Summary = &ThinLTO.CombinedIndex;
    StringRef Name = Seen.Followed->getBufferIdentifier();
    if (ThinLTO.ModuleMap.contains(Name)) {
      Run.followThinModule(Conf, Name);
      ThinLTO.Backend = forOneModule(ThinLTO.Backend);
    } else {
      if (Run.OnImports)
        Run.OnImports(describeMerge(Seen.Callees, Seen.MergedFrom));
      Run.followMergedModule(Conf, *Seen.Followed);
    }
  }
  static auto *RunLink =
      originalFunction<Error(LTO *, AddStreamFn, FileCache)>(&LTO::run);
  return RunLink(this, std::move(AddStream), std::move(Cache));
}

/// Starts the job in the clang of a distributed link, which has one module.
Error lto::thinBackend(const Config &Conf, unsigned Task, AddStreamFn AddStream,
                       Module &M, const ModuleSummaryIndex &Index,
                       const FunctionImporter::ImportMapTy &Imports,
                       const GVSummaryMapTy &Definitions,
                       MapVector<StringRef, BitcodeModule> *Modules,
                       bool CodeGenOnly, AddStreamFn IRAddStream,
                       const std::vector<uint8_t> &Arguments) {
  // A linker calls this too, but LTO::run has then started the job already.
  if (linkFiles() && !inputs().IsTaken) {
    LinkCompilation &Run = LinkCompilation::get();
    if (Run.OnImports)
      Run.OnImports(describeDistributedImports(Index, Imports, M));
    Run.followThinModule(const_cast<Config &>(Conf), M.getModuleIdentifier());
    Run.Summary = &Index;
  }
  static auto *RunBackend =
      originalFunction<decltype(thinBackend)>(&thinBackend);
  return RunBackend(Conf, Task, std::move(AddStream), M, Index, Imports,
                    Definitions, Modules, CodeGenOnly, std::move(IRAddStream),
                    Arguments);
}
