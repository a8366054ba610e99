#include "binding/Queries.h"
#include "driver/Backend.h"
#include "driver/Optimizer.h"
#include "record/PositionalNames.h"
#include "record/PrintedText.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace px {

std::string check(const Request &R, bool Print) {
  configure(R);
  // Neither is freed: a back end's destructors assume that it has run, and a
  // module's are slow.
  if (R.IsMIR)
    return (new Backend(R, R.IR))->Generator->print();
  const Module &M = *(new Input(R))->Module;
  return Print ? print(M) : "";
}

std::string withLentNames(const Request &R) {
  Module &M = *(new Input(R))->Module;
  PositionalNames Names(M, nullptr);
  return print(M);
}

std::string spellOut(const Request &R) {
  configure(R);
  Input In(R);
  return Optimizer(R, In).spelledOut();
}

std::string demangledName(const std::string &Symbol) {
  auto OnlyNameAndParameters =
      MSDemangleFlags(MSDF_NoAccessSpecifier | MSDF_NoCallingConvention |
                      MSDF_NoReturnType | MSDF_NoMemberType);
  if (char *Name = Symbol[0] == '?'
                       ? microsoftDemangle(Symbol, nullptr, nullptr,
                                           OnlyNameAndParameters)
                       : nullptr) {
    std::string Plain = Name;
    std::free(Name);
    return Plain;
  }
  std::string Demangled = demangle(Symbol);
  ItaniumPartialDemangler Parts;
  if (Parts.partialDemangle(Symbol.c_str()) || !Parts.isFunction())
    return Demangled;
  char *Name = Parts.getFunctionName(nullptr, nullptr);
  size_t Start = Demangled.find(Name);
  std::free(Name);
  return Start == std::string::npos ? Demangled : Demangled.substr(Start);
}

std::string registry() {
  std::string Text;
  raw_string_ostream Out(Text);
  PassBuilder().printPassNames(Out);
  return Text;
}

/// Returns the class of the first pass that Name adds to a manager of this
/// kind.
template <typename Manager>
static std::optional<std::string> classOf(PassBuilder &Builder,
                                          StringRef Name) {
  Manager Passes;
  if (errorToBool(Builder.parsePassPipeline(Passes, Name)))
    return std::nullopt;
  std::string First, Ignored;
  raw_string_ostream Out(Ignored);
  Passes.printPipeline(Out, [&](StringRef Class) {
    if (First.empty())
      First = Class.str();
    return Class;
  });
  return First;
}

std::vector<std::tuple<std::string, std::string, std::string>>
passesAmong(const Request &R, const std::vector<std::string> &Names) {
  PassBuilder Builder;
  addPlugins(Builder, R.Plugins);
  std::vector<std::tuple<std::string, std::string, std::string>> Passes;
  for (const std::string &Name : Names) {
    // Most names are not passes. A module manager accepts a pass of any level,
    // so one attempt rules those out.
    if (!classOf<ModulePassManager>(Builder, Name))
      continue;
    // Innermost first, because an outer manager accepts inner passes too.
    if (auto Class = classOf<LoopPassManager>(Builder, Name))
      Passes.emplace_back(Name, "loop", *Class);
    else if (auto Class = classOf<FunctionPassManager>(Builder, Name))
      Passes.emplace_back(Name, "function", *Class);
    else if (auto Class = classOf<CGSCCPassManager>(Builder, Name))
      Passes.emplace_back(Name, "cgscc", *Class);
    else if (auto Class = classOf<ModulePassManager>(Builder, Name))
      Passes.emplace_back(Name, "module", *Class);
  }
  return Passes;
}

std::vector<std::string> featuresMissingHere(const std::string &CPU,
                                             const std::string &Features) {
  Triple Host(sys::getProcessTriple());
  std::string Problem;
  std::unique_ptr<MCSubtargetInfo> Wanted(
      TargetRegistry::lookupTarget(Host, Problem)
          ->createMCSubtargetInfo(Host, CPU, Features));
  StringMap<bool> IsPresent = sys::getHostCPUFeatures();
  std::vector<std::string> Missing;
  for (const auto &Feature : Wanted->getEnabledProcessorFeatures())
    if (IsPresent.contains(Feature.Key) && !IsPresent.lookup(Feature.Key))
      Missing.push_back(Feature.Key);
  return Missing;
}

} // namespace px
