#include "record/PrintedModule.h"
#include "record/Hash.h"
#include "record/Invariant.h"
#include "record/Positions.h"
#include "record/PrintedText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/AssemblyAnnotationWriter.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Support/FormattedStream.h"

using namespace llvm;

namespace px {

/// %0 could be a type or a value. So while the module is printed, an unnamed
/// type is called this, and then LLVM's number for it.
static constexpr StringLiteral TypePrefix = "passexplorer.type.";

struct PrintedModule::Annotator : AssemblyAnnotationWriter {
  decltype(PrintedModule::Offsets) &Offsets;

  explicit Annotator(decltype(Offsets) Offsets) : Offsets(Offsets) {}
  // Before a function; after a label; after an instruction or another global.
  void emitFunctionAnnot(const Function *F,
                         formatted_raw_ostream &Out) override {
    Offsets.emplace_back(F, Out.tell());
  }
  void emitBasicBlockStartAnnot(const BasicBlock *Block,
                                formatted_raw_ostream &Out) override {
    Offsets.emplace_back(Block, Out.tell());
  }
  void printInfoComment(const Value &V, formatted_raw_ostream &Out) override {
    Offsets.emplace_back(&V, Out.tell());
  }
};

PrintedModule::PrintedModule(Module &M) : Types(printedTypes(M)), M(M) {
  for (StructType *Type : Types)
    if (!Type->hasName()) {
      Type->setName((TypePrefix + Twine(UnnamedTypes.size())).str());
      UnnamedTypes.push_back(Type);
    }
  Annotator Annotate(Offsets);
  Text = printed([&](raw_ostream &Out) { M.print(Out, &Annotate); });
  for (StructType *Type : UnnamedTypes)
    Type->setName("");
}

uint64_t PrintedModule::hash() const {
  // The module's name is only a comment.
  StringRef All = Text;
  return hashOf(All.starts_with("; ModuleID") ? All.split('\n').second : All);
}

void PrintedModule::splitLines() {
  for (StringRef Line : llvm::split(Text, '\n')) {
    if (Line.size() > 1 && Line[0] == '!' && isDigit(Line[1]))
      NodeLines.push_back(Line);
    else if (Line.starts_with("%"))
      TypeLines[Line.take_front(Line.rfind(" = type "))] = Line;
    else if (Line.starts_with("!") || Line.starts_with("source_filename = ") ||
             Line.starts_with("target ") || Line.starts_with("module asm "))
      (Preamble += Line) += '\n';
  }
}

void PrintedModule::split() {
  splitLines();
  Nodes = printedNodes(M);
  PX_ASSERT(Nodes.size() == NodeLines.size(), "each node is printed once");
  StringRef All = Text;
  auto LineEndingAt = [&](size_t End) {
    return All.slice(All.rfind('\n', End) + 1, End);
  };
  size_t Previous = 0;
  for (auto [V, Offset] : Offsets) {
    StringRef &Piece = Pieces[V];
    if (isa<Instruction>(V)) {
      // A flag may have LLVM add a comment after it has announced the end.
      size_t End = All.find('\n', Offset);
      Piece = All.slice(Previous, End);
      Offset = End + 1;
    } else if (auto *Block = dyn_cast<BasicBlock>(V)) {
      if (Block->hasName() || !Block->isEntryBlock())
        Piece = LineEndingAt(Offset - 1);
    } else if (isa<Function>(V)) {
      for (StringRef Rest = All.drop_front(Offset); !Piece.starts_with("de");)
        std::tie(Piece, Rest) = Rest.split('\n');
    } else {
      Piece = LineEndingAt(Offset);
    }
    Previous = Offset;
  }
  for (GlobalValue &G : globalsInOrder(M)) {
    if (auto *F = dyn_cast<Function>(&G))
      Functions[G.hasName() ? quotedName(G.getName())
                            : utostr(UnnamedGlobals.size())] = F;
    if (!G.hasName())
      UnnamedGlobals.push_back(&G);
  }
}

const Value *PrintedModule::local(const Function &F, uint32_t Slot) {
  auto [Entry, IsNew] = UnnamedLocals.try_emplace(&F);
  if (IsNew)
    forEachLocal(const_cast<Function &>(F), [Entry = Entry](Value &V) {
      if (!V.hasName() && !V.getType()->isVoidTy())
        Entry->second.push_back(&V);
    });
  PX_ASSERT(Slot < Entry->second.size(), "a number in the text is a value's");
  return Entry->second[Slot];
}

static const Function *functionOf(const Value *V) {
  if (auto *I = dyn_cast_or_null<Instruction>(V))
    return I->getFunction();
  if (auto *Block = dyn_cast_or_null<BasicBlock>(V))
    return Block->getParent();
  return dyn_cast_or_null<Function>(V);
}

static AttributeSet attributeGroupOf(const Value *V) {
  if (auto *Call = dyn_cast<CallBase>(V))
    return Call->getAttributes().getFnAttrs();
  if (auto *F = dyn_cast<Function>(V))
    return F->getAttributes().getFnAttrs();
  return cast<GlobalVariable>(V)->getAttributes();
}

std::string PrintedModule::renumber(StringRef Piece, const Value *Owner,
                                    Identities &Ids, bool KeepsLocalNumbers) {
  std::string Out;
  const Function *Enclosing = functionOf(Owner), *Addressed = nullptr;
  rewriteReferences(Piece, Out, [&](char Sigil, StringRef &Rest) {
    if (Sigil == '@' && StringRef(Out).ends_with("blockaddress(@")) {
      size_t End =
          Rest.starts_with("\"") ? Rest.find('"', 1) + 1 : Rest.find(',');
      Addressed = Functions.lookup(Rest.take_front(End));
    }
    const Function *F = Sigil == '%' && Addressed
                            ? std::exchange(Addressed, nullptr)
                            : Enclosing;
    bool IsType = Sigil == '%' && Rest.consume_front(TypePrefix);
    uint32_t N;
    if (!consumeNumber(Rest, N))
      return;
    if (IsType)
      appendNumber(Out, Ids.numberOf(*UnnamedTypes[N]));
    else if (Sigil == '!')
      appendNumber(Out, Ids.numberOf(*Nodes[N]));
    else if (Sigil == '@')
      Ids.spell(*UnnamedGlobals[N], Out);
    else if (Sigil == '#')
      Out.replace(Out.size() - 1, 1, attributeGroupOf(Owner).getAsString());
    else if (KeepsLocalNumbers)
      appendNumber(Out, N);
    else
      Ids.spell(*local(*F, N), Out);
  });
  return Out;
}

std::string PrintedModule::textOf(const Value &V, Identities &Ids,
                                  bool KeepsLocalNumbers) {
  StringRef Piece = Pieces.lookup(&V);
  if (!isa<BasicBlock>(V) || Piece.empty())
    return renumber(Piece, &V, Ids, KeepsLocalNumbers);
  // A label is written without its sigil, and is padded out to its comment.
  size_t Colon = Piece.find(':', Piece[0] == '"' ? Piece.find('"', 1) : 0);
  StringRef Comment = Piece.drop_front(Colon + 1).ltrim();
  std::string Label = ("%" + Piece.take_front(Colon + 1)).str();
  if (Comment.starts_with("; preds"))
    (Label += "  ") += Comment;
  return renumber(Label, &V, Ids, KeepsLocalNumbers).substr(1);
}

std::string PrintedModule::preamble(Identities &Ids) {
  return renumber(Preamble, nullptr, Ids);
}

std::string PrintedModule::definitionOf(size_t Slot, Identities &Ids) {
  return renumber(NodeLines[Slot], nullptr, Ids);
}

std::string PrintedModule::definitionOf(const StructType &Type,
                                        Identities &Ids) {
  std::string Name =
      Type.hasName() ? quotedName(Type.getName())
                     : (TypePrefix +
                        Twine(find(UnnamedTypes, &Type) - UnnamedTypes.begin()))
                           .str();
  return renumber(TypeLines.lookup("%" + Name), nullptr, Ids);
}

} // namespace px
