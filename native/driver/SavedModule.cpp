#include "driver/SavedModule.h"
#include "driver/Failures.h"
#include "driver/PrivateMembers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/ValueSymbolTable.h"
#include "llvm/IRReader/IRReader.h"

using namespace llvm;

namespace px {

/// The named metadata that holds the module's identifier and its
/// comma-separated counters.
static constexpr StringLiteral ExtrasName = "passexplorer.saved";

/// Returns the name counters of the module's and its functions' symbol tables.
static std::vector<uint32_t *> countersOf(Module &M) {
  std::vector<uint32_t *> Counters = {&lastSuffixOf(M.getValueSymbolTable())};
  for (Function &F : M)
    // A compiler that discards names gives its functions no table.
    if (!F.isDeclaration() && F.getValueSymbolTable())
      Counters.push_back(&lastSuffixOf(*F.getValueSymbolTable()));
  return Counters;
}

std::string saveModule(Module &M) {
  std::string Counters, Bitcode;
  for (uint32_t *Counter : countersOf(M))
    Counters += utostr(*Counter) + ',';
  LLVMContext &Context = M.getContext();
  M.getOrInsertNamedMetadata(ExtrasName)
      ->addOperand(
          MDNode::get(Context, {MDString::get(Context, M.getModuleIdentifier()),
                                MDString::get(Context, Counters)}));
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(M, Out, /*ShouldPreserveUseListOrder=*/true);
  return Bitcode;
}

/// Moves everything from From into M. Module's move assignment alone would
/// leave the named metadata and the comdats dangling.
static void replaceContents(Module &M, Module &From) {
  std::vector<std::pair<std::string, std::vector<MDNode *>>> Named;
  for (NamedMDNode &List : From.named_metadata())
    Named.push_back({List.getName().str(), {List.op_begin(), List.op_end()}});
  for (Module *Emptied : {&M, &From})
    while (!Emptied->named_metadata_empty())
      Emptied->named_metadata_begin()->eraseFromParent();
  std::vector<std::tuple<GlobalObject *, std::string, Comdat::SelectionKind>>
      Grouped;
  for (GlobalObject &G : From.global_objects())
    if (Comdat *Group = G.getComdat()) {
      Grouped.emplace_back(&G, Group->getName(), Group->getSelectionKind());
      G.setComdat(nullptr);
    }
  M = std::move(From);
  for (auto &[G, Name, Kind] : Grouped) {
    G->setComdat(M.getOrInsertComdat(Name));
    G->getComdat()->setSelectionKind(Kind);
  }
  for (auto &[Name, Nodes] : Named) {
    NamedMDNode *List = M.getOrInsertNamedMetadata(Name);
    for (MDNode *Node : Nodes)
      List->addOperand(Node);
  }
}

void restoreModule(Module &M, MemoryBufferRef Saved) {
  SMDiagnostic Problem;
  std::unique_ptr<Module> Parsed = parseIR(Saved, Problem, M.getContext());
  if (!Parsed)
    throw BadInput(Problem);
  replaceContents(M, *Parsed);
  restoreCounters(M);
}

void restoreCounters(Module &M) {
  NamedMDNode *Extras = M.getNamedMetadata(ExtrasName);
  if (!Extras)
    return;
  auto Text = [Node = Extras->getOperand(0)](unsigned Index) {
    return cast<MDString>(Node->getOperand(Index))->getString();
  };
  M.setModuleIdentifier(Text(0));
  StringRef Counters = Text(1);
  for (uint32_t *Counter : countersOf(M)) {
    Counters.consumeInteger(10, *Counter);
    Counters.consume_front(",");
  }
  Extras->eraseFromParent();
}

} // namespace px
