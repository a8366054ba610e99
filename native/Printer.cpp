#include "Printer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugProgramInstruction.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/TypeFinder.h"

using namespace llvm;

namespace px {
namespace {

struct Parentage : GlobalValue {
  static void set(GlobalValue &G, Module &M) { G.*&Parentage::Parent = &M; }
};

template <typename Print> std::string captured(Print P) {
  std::string Text;
  raw_string_ostream Out(Text);
  P(Out);
  return Text;
}

} // namespace

Printer::Printer(Module &M, const Identities &Ids, uint32_t FirstNode)
    : M(M), Ids(Ids), FirstNode(FirstNode), Blank("", M.getContext()),
      Slots(&M) {
  Blank.setDataLayout(M.getDataLayout());
  Type *Byte = Type::getInt8Ty(M.getContext());
  for (bool IsVarArg : {false, true})
    Nowhere[IsVarArg] = BasicBlock::Create(
        M.getContext(), "",
        Function::Create(FunctionType::get(Byte, IsVarArg),
                         Function::ExternalLinkage, "", Blank));
  Slots.setProcessHook([this](AbstractSlotTrackerStorage *Tracker,
                              const Module *, bool) { Storage = Tracker; });
  // The tracker reads the module when it is first asked something.
  Slots.incorporateFunction(*Nowhere[0]->getParent());
  Slots.getLocalSlot(Nowhere[0]);

  TypeFinder Types;
  Types.run(M, /*onlyNamed=*/false);
  for (StructType *T : Types)
    if (!T->isLiteral() && !T->hasName())
      UnnamedTypes.try_emplace(reinterpret_cast<uintptr_t>(T),
                               UnnamedTypes.size());
}

Printer::Focus::Focus(Printer &P, GlobalValue *G) : P(P), G(G) {
  for (Value *V : P.Pinned)
    if (V && !V->hasName()) {
      V->setName(PinPrefix + P.Ids.nameOf(*V));
      Named.push_back(V);
    }
  if (G)
    Parentage::set(*G, P.Blank);
}

Printer::Focus::~Focus() {
  if (G)
    Parentage::set(*G, P.M);
  for (Value *V : Named)
    V->setName("");
}

void Printer::pin(Value &V) {
  if (PinnedIds.insert(Ids.find(&V)->Id).second)
    Pinned.emplace_back(&V);
}

uint32_t Printer::number(const MDNode &Node) {
  Storage->createMetadataSlot(&Node);
  return FirstNode + Storage->getMetadataSlot(&Node);
}

std::string Printer::instruction(const Instruction &I) {
  auto &Link = *const_cast<Instruction &>(I).getIterator().getNodePtr();
  BasicBlock *Home = Link.getParent();
  Link.setParent(Nowhere[Home->getParent()->isVarArg()]);
  std::string Text = captured([&](raw_ostream &Out) {
    for (const DbgRecord &Record : I.getDbgRecordRange()) {
      Record.print(Out << "    ", Slots, /*IsForDebug=*/false);
      Out << '\n';
    }
    I.print(Out, Slots);
  });
  Link.setParent(Home);
  auto *Call = dyn_cast<CallBase>(&I);
  return steady(Text,
                Call ? Call->getAttributes().getFnAttrs() : AttributeSet());
}

/// LLVM prints a function whole or not at all, so this prints a twin that has
/// next to no body.
std::string Printer::firstLine(const Function &F) {
  Function *Twin = Function::Create(
      F.getFunctionType(), F.getLinkage(), F.getAddressSpace(),
      F.hasName() ? F.getName() : PinPrefix + Ids.nameOf(F), &Blank);
  Twin->copyAttributesFrom(&F);
  Twin->setComdat(const_cast<Comdat *>(F.getComdat()));
  SmallVector<std::pair<unsigned, MDNode *>> Attachments;
  F.getAllMetadata(Attachments);
  for (auto [Kind, Node] : Attachments)
    Twin->addMetadata(Kind, *Node);
  if (!F.empty()) {
    for (auto [Own, Copy] : zip(F.args(), Twin->args()))
      Copy.setName(Own.hasName() ? Own.getName() : PinPrefix + Ids.nameOf(Own));
    LLVMContext &Context = F.getContext();
    new UnreachableInst(Context, BasicBlock::Create(Context, "", Twin));
  }
  std::string Text =
      captured([&](raw_ostream &Out) { Twin->Value::print(Out, Slots); });
  Twin->eraseFromParent();
  for (StringRef Line : split(Text, '\n'))
    if (!Line.empty() && !Line.starts_with(";"))
      return Line.str();
  llvm_unreachable("a function has a first line");
}

std::string Printer::header(GlobalValue &G) {
  if (auto *F = dyn_cast<Function>(&G))
    return steady(firstLine(*F), F->getAttributes().getFnAttrs());
  std::string Text = captured([&](raw_ostream &Out) { G.print(Out, Slots); });
  auto *Variable = dyn_cast<GlobalVariable>(&G);
  return steady(StringRef(Text).rtrim(),
                Variable ? Variable->getAttributes() : AttributeSet());
}

std::string Printer::preamble() {
  return withLastingNodeNumbers(captured([&](raw_ostream &Out) {
    auto Line = [&](StringRef Key, StringRef Value) {
      if (Value.empty())
        return;
      printEscapedString(Value, Out << Key << " \"");
      Out << "\"\n";
    };
    Line("source_filename =", M.getSourceFileName());
    Line("target datalayout =", M.getDataLayoutStr());
    Line("target triple =", M.getTargetTriple().str());
    for (StringRef Assembly : split(M.getModuleInlineAsm(), '\n'))
      Line("module asm", Assembly);
    for (const NamedMDNode &Named : M.named_metadata())
      Named.print(Out, Slots);
  }));
}

std::string Printer::definition(const MDNode &Node) {
  return steady(
      captured([&](raw_ostream &Out) { Node.print(Out, Slots, &Blank); }), {});
}

std::string Printer::withLastingNodeNumbers(StringRef Text) const {
  std::string Out;
  bool InString = false;
  while (!Text.empty()) {
    char Next = Text.front();
    Out += Next;
    Text = Text.drop_front();
    InString ^= Next == '"';
    if (uint32_t N; Next == '!' && !InString && !Text.consumeInteger(10, N))
      Out += utostr(FirstNode + N);
  }
  return Out;
}

/// Swaps LLVM's numbers for ours, and an attribute group's for its contents.
std::string Printer::steady(StringRef Text, AttributeSet Group) const {
  std::string Out;
  Out.reserve(Text.size());
  while (true) {
    size_t Plain = Text.find_if(
        [](char C) { return C == '"' || C == '%' || C == '@' || C == '#'; });
    Out += Text.take_front(Plain);
    if (Plain == StringRef::npos)
      return FirstNode ? withLastingNodeNumbers(Out) : Out;
    char Sigil = Text[Plain];
    Text = Text.drop_front(Plain + 1);
    StringRef Digits =
        Text.take_while([](char C) { return isDigit(C) || C == '-'; });
    if (Sigil == '#' && !Digits.empty()) {
      Out += Group.getAsString();
      Text = Text.drop_front(Digits.size());
      continue;
    }
    Out += Sigil;
    uint64_t N;
    if (Sigil == '"') {
      // A quote inside a string is escaped, so the next one ends it.
      StringRef Rest = Text.take_front(Text.find('"') + 1);
      Out += Rest;
      Text = Text.drop_front(Rest.size());
    } else if (Text.consume_front(PinPrefix)) {
      continue;
    } else if (StringRef Rest = Text; Rest.consume_front("\"type 0x") &&
                                      !Rest.consumeInteger(16, N) &&
                                      UnnamedTypes.contains(N)) {
      // Away from its module, an unnamed type is printed as its address.
      Out += utostr(UnnamedTypes.at(N));
      Text = Rest.drop_front();
    }
  }
}

} // namespace px
