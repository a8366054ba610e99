#include "binding/Modules.h"
#include "driver/Failures.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Object/ObjectFile.h"

using namespace llvm;

namespace px {

std::string
link(const std::vector<std::pair<std::string, std::string>> &Modules) {
  LLVMContext Context;
  Context.enableDebugTypeODRUniquing();
  Context.setDiagnosticHandlerCallBack([](const DiagnosticInfo *Info, void *) {
    DiagnosticPrinterRawOStream Printer(errs());
    Info->print(Printer);
    errs() << '\n';
  });
  Module Linked("linked", Context);
  Linker ModuleLinker(Linked);
  for (auto &[Name, Contents] : Modules) {
    SMDiagnostic Problem;
    auto Part = parseIR(MemoryBufferRef(Contents, Name), Problem, Context);
    if (!Part)
      throw BadInput(Problem);
    if (ModuleLinker.linkInModule(std::move(Part)))
      throw BadInput(Name + " cannot be linked with the files before it");
  }
  std::string Bitcode;
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(Linked, Out);
  return Bitcode;
}

template <typename Type> static Type valueOrBadInput(Expected<Type> Result) {
  if (!Result)
    throw BadInput(toString(Result.takeError()));
  return std::move(*Result);
}

std::string bitcodeIn(const std::string &Object) {
  auto File = valueOrBadInput(
      object::ObjectFile::createObjectFile(MemoryBufferRef(Object, "")));
  for (const object::SectionRef &Section : File->sections())
    if (is_contained({".llvm.lto", ".llvmbc", "__bitcode"},
                     valueOrBadInput(Section.getName())))
      return valueOrBadInput(Section.getContents()).str();
  return "";
}

} // namespace px
