#include "record/fast/LinePrinter.h"
#include "record/Invariant.h"
#include "record/PrintedText.h"
#include "record/fast/PrintedFields.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {
namespace {

/// An unnamed value is lent this name, followed by its lasting number.
constexpr StringLiteral NumberPrefix = "passexplorer.number.";

/// Sets a global's protected parent pointer, without changing any list.
struct GlobalParent : GlobalValue {
  static void set(GlobalValue &G, Module &M) { G.*&GlobalParent::Parent = &M; }
};

} // namespace

void LentNames::lend(const Value &Borrower, const Twine &Name) {
  auto &V = const_cast<Value &>(Borrower);
  OriginalNames.emplace_back(&V, V.getValueName());
  V.setValueName(&*Storage.try_emplace(Name.str()).first);
}

LentNames::~LentNames() {
  for (auto [V, Name] : reverse(OriginalNames))
    V->setValueName(Name);
}

/// A sink for PrintedFields.h that prepares everything a line refers to for
/// printing: it lends names to unnamed globals and blocks, gives slots to
/// nodes, and notes types.
struct LinePrinter::LinePreparer : FieldHash {
  LinePrinter &Printer;
  LentNames Names;

  explicit LinePreparer(LinePrinter &Printer)
      : Printer(Printer), Names(Printer.NameStorage) {}

  void value(const Value *V) {
    if (!V)
      return;
    type(V->getType());
    // A blockaddress may name a block of a function that is not followed.
    if (auto *Block = dyn_cast<BasicBlock>(V);
        Block && Block->getParent() &&
        Printer.Ids.Followed.omitsBodyOf(*Block->getParent()))
      Printer.Ids.identify(*Block, Printer.Ids.identify(*Block->getParent()));
    if (isa<GlobalValue, BasicBlock>(V) && !V->hasName())
      Names.lend(*V, NumberPrefix + Printer.Ids.nameOf(*V));
  }
  void node(const MDNode *Node) { Printer.Slots.add(*Node); }
  void type(Type *T) { Printer.noteType(T); }
  void attributes(AttributeList List) {
    for (AttributeSet Set : List)
      for (Attribute Attr : Set)
        if (Attr.isTypeAttribute() && Attr.getValueAsType())
          type(Attr.getValueAsType());
  }
};

LinePrinter::LinePrinter(Module &M, Identities &Ids)
    : M(M), Ids(Ids), EmptyModule("", M.getContext()), Slots(M),
      InitialNodeCount(Slots.nodes().size()) {
  EmptyModule.setDataLayout(M.getDataLayout());
  Type *Byte = Type::getInt8Ty(M.getContext());
  for (bool IsVarArg : {false, true})
    PlaceholderBlocks[IsVarArg] = BasicBlock::Create(
        M.getContext(), "",
        Function::Create(FunctionType::get(Byte, IsVarArg),
                         Function::ExternalLinkage, "", EmptyModule));
}

void LinePrinter::noteType(Type *T) {
  if ((!T->getNumContainedTypes() && !T->isStructTy()) ||
      !SeenTypes.insert(T).second)
    return;
  if (auto *Struct = dyn_cast<StructType>(T); Struct && !Struct->isLiteral()) {
    NewTypes.push_back(Struct);
    if (!Struct->hasName())
      Ids.numberOf(*Struct);
  }
  for (Type *Inner : T->subtypes())
    noteType(Inner);
}

std::string LinePrinter::instruction(const Instruction &I) {
  LinePreparer Preparer(*this);
  fields::instruction(I, Preparer);
  auto &Link = *const_cast<Instruction &>(I).getIterator().getNodePtr();
  BasicBlock *Parent = Link.getParent();
  Link.setParent(PlaceholderBlocks[Parent->getParent()->isVarArg()]);
  std::string Text = printed([&](raw_ostream &Out) {
    for (const DbgRecord &Record : I.getDbgRecordRange()) {
      Record.print(Out << "    ", Slots.Tracker, /*IsForDebug=*/false);
      Out << '\n';
    }
    I.print(Out, Slots.Tracker);
  });
  Link.setParent(Parent);
  auto *Call = dyn_cast<CallBase>(&I);
  return withLastingNumbers(Text, Call ? Call->getAttributes().getFnAttrs()
                                       : AttributeSet());
}

/// Returns a function's `define` or `declare` line. LLVM can only print a whole
/// function, so this prints a copy whose body is one `unreachable`.
std::string LinePrinter::firstLine(const Function &F) {
  Function *Copy =
      Function::Create(F.getFunctionType(), F.getLinkage(), F.getAddressSpace(),
                       F.getName(), &EmptyModule);
  Copy->copyAttributesFrom(&F);
  Copy->setComdat(const_cast<Comdat *>(F.getComdat()));
  SmallVector<std::pair<unsigned, MDNode *>> Attachments;
  F.getAllMetadata(Attachments);
  for (auto [Kind, Node] : Attachments)
    Copy->addMetadata(Kind, *Node);
  if (!F.empty()) {
    for (auto [Original, Copied] : zip(F.args(), Copy->args()))
      Copied.setName(Original.hasName() ? Original.getName()
                                        : NumberPrefix + Ids.nameOf(Original));
    LLVMContext &Context = F.getContext();
    new UnreachableInst(Context, BasicBlock::Create(Context, "", Copy));
  }
  std::string Text = printed(
      [&](raw_ostream &Out) { Copy->Value::print(Out, Slots.Tracker); });
  Copy->eraseFromParent();
  StringRef Line, Rest = Text;
  while (!Line.starts_with("de")) {
    PX_ASSERT(!Rest.empty(), "a function has a first line");
    std::tie(Line, Rest) = Rest.split('\n');
  }
  return Line.str();
}

std::string LinePrinter::header(GlobalValue &G) {
  LinePreparer Preparer(*this);
  fields::global(G, Preparer);
  if (Ids.Followed.omitsBodyOf(G))
    return printAsDeclaration(cast<Function>(G), Ids);
  if (auto *F = dyn_cast<Function>(&G))
    return withLastingNumbers(firstLine(*F), F->getAttributes().getFnAttrs());
  GlobalParent::set(G, EmptyModule);
  std::string Text =
      printed([&](raw_ostream &Out) { G.print(Out, Slots.Tracker); });
  GlobalParent::set(G, M);
  auto *Variable = dyn_cast<GlobalVariable>(&G);
  return withLastingNumbers(StringRef(Text).rtrim(),
                            Variable ? Variable->getAttributes()
                                     : AttributeSet());
}

std::string LinePrinter::preamble() {
  return withLastingNumbers(printed([&](raw_ostream &Out) {
    auto Line = [&](StringRef Key, StringRef Value) {
      printEscapedString(Value, Out << Key << " \"");
      Out << "\"\n";
    };
    for (auto [Key, Value] :
         std::initializer_list<std::pair<StringRef, StringRef>>{
             {"source_filename =", M.getSourceFileName()},
             {"target datalayout =", M.getDataLayoutStr()},
             {"target triple =", M.getTargetTriple().str()}})
      if (!Value.empty())
        Line(Key, Value);
    for (StringRef Rest = M.getModuleInlineAsm(); !Rest.empty();
         Rest = Rest.split('\n').second)
      Line("module asm", Rest.split('\n').first);
    for (const NamedMDNode &Named : M.named_metadata()) {
      for (const MDNode *Operand : Named.operands())
        Slots.add(*Operand);
      Named.print(Out, Slots.Tracker);
    }
  }));
}

/// Prints the definition of a DILocation by hand. Most of the nodes that a run
/// creates are locations, and LLVM's printer is too slow for so many.
static std::string locationDefinition(const DILocation &L, Identities &Ids) {
  std::string Text;
  Text.reserve(112);
  appendNumber(Text += '!', Ids.numberOf(L));
  Text += L.isDistinct() ? " = distinct " : " = ";
  appendNumber(Text += "!DILocation(line: ", L.getLine());
  if (L.getColumn())
    appendNumber(Text += ", column: ", L.getColumn());
  appendNumber(Text += ", scope: !", Ids.numberOf(*L.getScope()));
  if (L.getInlinedAt())
    appendNumber(Text += ", inlinedAt: !", Ids.numberOf(*L.getInlinedAt()));
  if (L.isImplicitCode())
    Text += ", isImplicitCode: true";
  if (L.getAtomGroup())
    (Text += ", atomGroup: ") += utostr(L.getAtomGroup());
  if (L.getAtomRank())
    appendNumber(Text += ", atomRank: ", L.getAtomRank());
  Text += ')';
  return Text;
}

std::string LinePrinter::definition(const MDNode &Node) {
  if (auto *Location = dyn_cast<DILocation>(&Node))
    return locationDefinition(*Location, Ids);
  LinePreparer Preparer(*this);
  Preparer.node(&Node);
  for (const MDOperand &Operand : Node.operands())
    fields::metadata(Operand.get(), Preparer);
  return withLastingNumbers(printed(
      [&](raw_ostream &Out) { Node.print(Out, Slots.Tracker, &EmptyModule); }));
}

std::string LinePrinter::definition(const StructType &Type) {
  return withLastingNumbers(
      printed([&](raw_ostream &Out) { Type.print(Out); }));
}

/// Returns Text with lasting numbers in place of metadata slots, lent names and
/// type addresses, and with the attributes of Group in place of `#N`.
std::string LinePrinter::withLastingNumbers(StringRef Text,
                                            AttributeSet Group) {
  std::string Out;
  Out.reserve(Text.size());
  rewriteReferences(Text, Out, [&](char Sigil, StringRef &Rest) {
    uint32_t Slot;
    if (Sigil == '!') {
      if (consumeNumber(Rest, Slot))
        appendNumber(Out, Ids.numberOf(*Slots.nodes()[Slot]));
    } else if (Sigil == '#') {
      // A group that the tracker has not met has the number -1.
      if (Rest.consume_front("-1") || consumeNumber(Rest, Slot))
        Out.replace(Out.size() - 1, 1, Group.getAsString());
    } else if (!Rest.consume_front(NumberPrefix)) {
      Ids.consumeTypeAddress(Rest, Out);
    }
  });
  return Out;
}

} // namespace px
