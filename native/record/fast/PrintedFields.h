// Each function in `fields` passes everything that decides how some part of the
// IR is printed to a "sink", without printing it. FieldHash is the basic sink,
// and the others derive from it.
//
// Names are left out: they are slow to look up, and are watched separately.
// When moving to a new LLVM, review this file against AsmWriter.cpp.
#pragma once

#include "record/Hash.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Comdat.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DebugProgramInstruction.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

namespace px {

/// A sink that hashes the fields. Its word() receives flags, counts, and the
/// addresses of objects that are never freed.
struct FieldHash : Hash {
  void value(const llvm::Value *V) { address(V); }
  void node(const llvm::MDNode *Node) { address(Node); }
  void type(llvm::Type *Type) { address(Type); }
  void attributes(llvm::AttributeList All) { address(All.getRawPointer()); }
};

/// A FieldHash that also collects the nodes that are printed by number.
struct NodeCollector : FieldHash {
  std::vector<const llvm::MDNode *> &Nodes;

  explicit NodeCollector(std::vector<const llvm::MDNode *> &Nodes)
      : Nodes(Nodes) {}
  void node(const llvm::MDNode *Node) {
    address(Node);
    if (!llvm::isa<llvm::DIExpression>(Node))
      Nodes.push_back(Node);
  }
};

namespace fields {
using namespace llvm;

inline uint64_t addressOf(const void *Address) {
  return reinterpret_cast<uintptr_t>(Address);
}

/// Reads the protected bits in which a value keeps its kind, alignment,
/// predicate, ordering, calling convention and so on.
struct RawBits : Value {
  static uint64_t of(const Value &V) {
    uint64_t Data = (V.*&RawBits::getSubclassDataFromValue)();
    return Data << 16 | V.getRawSubclassOptionalData() << 8 | V.getValueID();
  }
};

template <typename Sink> void operand(const Value *V, Sink &S);

/// Visits a metadata operand: the values that it wraps, or else the node or
/// string itself.
template <typename Sink> void metadata(const Metadata *MD, Sink &S) {
  if (auto *Wrapped = dyn_cast_or_null<ValueAsMetadata>(MD))
    operand(Wrapped->getValue(), S);
  else if (auto *List = dyn_cast_or_null<DIArgList>(MD)) {
    S.word(List->getArgs().size());
    for (const ValueAsMetadata *Argument : List->getArgs())
      operand(Argument->getValue(), S);
  } else if (auto *Node = dyn_cast_or_null<MDNode>(MD))
    S.node(Node);
  else
    S.word(addressOf(MD));
}

/// Returns whether V is a constant that is printed with other values inside it.
/// Such a constant may be rewritten in place, or freed and its address reused.
inline bool isCompoundConstant(const Value *V) {
  return isa_and_nonnull<Constant>(V) && !isa<GlobalValue, ConstantData>(V);
}

/// Visits an operand and, if it is a compound constant, everything inside it.
template <typename Sink> void operand(const Value *V, Sink &S) {
  if (auto *Wrapped = dyn_cast_or_null<MetadataAsValue>(V))
    return metadata(Wrapped->getMetadata(), S);
  S.value(V);
  if (!isCompoundConstant(V))
    return;
  S.word(RawBits::of(*V));
  S.type(V->getType());
  if (auto *Address = dyn_cast<GEPOperator>(V))
    S.type(Address->getSourceElementType());
  if (auto *Address = dyn_cast<BlockAddress>(V))
    S.value(Address->getFunction());
  for (const Value *Inner : cast<Constant>(V)->operand_values())
    operand(Inner, S);
}

/// Visits the kind and node of each metadata attachment of an instruction or
/// global.
template <typename Sink, typename Owner>
void attachments(const Owner &O, Sink &S) {
  SmallVector<std::pair<unsigned, MDNode *>, 8> All;
  O.getAllMetadata(All);
  for (auto [Kind, Node] : All) {
    S.word(Kind);
    S.node(Node);
  }
}

/// Visits the fields of a #dbg_ record.
template <typename Sink> void debugRecord(const DbgRecord &Record, Sink &S) {
  metadata(Record.getDebugLoc().getAsMDNode(), S);
  if (auto *Label = dyn_cast<DbgLabelRecord>(&Record))
    return metadata(Label->getRawLabel(), S);
  auto &Variable = cast<DbgVariableRecord>(Record);
  S.word(static_cast<uint64_t>(Variable.getType()));
  metadata(Variable.getRawLocation(), S);
  metadata(Variable.getRawVariable(), S);
  metadata(Variable.getRawExpression(), S);
  if (Variable.isDbgAssign()) {
    metadata(Variable.getRawAssignID(), S);
    metadata(Variable.getRawAddress(), S);
    metadata(Variable.getRawAddressExpression(), S);
  }
}

/// Visits the fields that an instruction keeps outside its operands and
/// RawBits.
template <typename Sink> void extras(const Instruction &I, Sink &S) {
  auto Words = [&](auto Range) {
    for (auto Word : Range)
      S.word(Word);
  };
  switch (I.getOpcode()) {
  case Instruction::Alloca:
    return S.type(cast<AllocaInst>(I).getAllocatedType());
  case Instruction::GetElementPtr:
    return S.type(cast<GetElementPtrInst>(I).getSourceElementType());
  case Instruction::PHI:
    for (const BasicBlock *From : cast<PHINode>(I).blocks())
      S.value(From);
    return;
  case Instruction::Switch:
    for (auto Case : cast<SwitchInst>(I).cases())
      S.word(addressOf(Case.getCaseValue()));
    return;
  case Instruction::Call:
  case Instruction::CallBr:
  case Instruction::Invoke: {
    auto &Call = cast<CallBase>(I);
    S.type(Call.getFunctionType());
    S.attributes(Call.getAttributes());
    for (const CallBase::BundleOpInfo &Bundle : Call.bundle_op_infos())
      S.word(addressOf(Bundle.Tag) + Bundle.End);
    // A gc.relocate is printed with a comment that names these pointers.
    if (auto *Relocate = dyn_cast<GCRelocateInst>(&I)) {
      operand(Relocate->getBasePtr(), S);
      operand(Relocate->getDerivedPtr(), S);
    }
    return;
  }
  case Instruction::ShuffleVector:
    return Words(cast<ShuffleVectorInst>(I).getShuffleMask());
  case Instruction::ExtractValue:
    return Words(cast<ExtractValueInst>(I).getIndices());
  case Instruction::InsertValue:
    return Words(cast<InsertValueInst>(I).getIndices());
  case Instruction::Load:
  case Instruction::Store:
  case Instruction::Fence:
  case Instruction::AtomicRMW:
  case Instruction::AtomicCmpXchg:
    return S.word(getAtomicSyncScopeID(&I).value_or(0));
  }
}

/// Visits all the fields of an instruction and of its debug records.
template <typename Sink> void instruction(const Instruction &I, Sink &S) {
  S.value(&I);
  S.word(RawBits::of(I));
  S.type(I.getType());
  for (const Value *Operand : I.operand_values())
    operand(Operand, S);
  extras(I, S);
  if (I.hasMetadataOtherThanDebugLoc())
    attachments(I, S);
  else if (const MDNode *Location = I.getDebugLoc().getAsMDNode())
    S.node(Location);
  if (I.DebugMarker)
    for (const DbgRecord &Record : I.getDbgRecordRange())
      debugRecord(Record, S);
}

/// Visits the fields of a block's label line, which lists its predecessors in
/// use-list order.
template <typename Sink> void label(const BasicBlock &Block, Sink &S) {
  S.value(&Block);
  S.word(Block.isEntryBlock());
  for (const BasicBlock *From : predecessors(&Block))
    S.value(From);
}

/// Visits the fields of a global's header that can be read without a look-up.
/// These are the fields that a pass may change in a global that its function
/// merely refers to.
template <typename Sink> void flags(const GlobalValue &G, Sink &S) {
  S.word(G.getLinkage() | G.getVisibility() << 4 | G.getDLLStorageClass() << 8 |
         G.getThreadLocalMode() << 12 | G.isDSOLocal() << 16 |
         static_cast<unsigned>(G.getUnnamedAddr()) << 20);
  if (auto *F = dyn_cast<Function>(&G)) {
    S.word(encode(F->getAlign()) | F->getCallingConv() << 8);
    S.attributes(F->getAttributes());
  } else if (auto *Variable = dyn_cast<GlobalVariable>(&G)) {
    S.word(encode(Variable->getAlign()) | Variable->isConstant() << 8 |
           Variable->isExternallyInitialized() << 9 |
           Variable->getCodeModelRaw() << 10);
    S.word(addressOf(Variable->getAttributes().begin()));
  }
}

/// Visits the fields of a global's header that flags() does not, including its
/// initialiser, aliasee or personality.
template <typename Sink> void contents(const GlobalValue &G, Sink &S) {
  S.value(&G);
  S.type(G.getType());
  S.type(G.getValueType());
  S.word(G.isDeclaration() | G.hasSanitizerMetadata() << 1);
  S.word(addressOf(G.getPartition().data()));
  if (auto *Object = dyn_cast<GlobalObject>(&G)) {
    S.word(addressOf(Object->getSection().data()));
    if (const Comdat *Group = Object->getComdat())
      S.word(addressOf(Group) + Group->getSelectionKind());
    attachments(*Object, S);
  }
  if (G.hasSanitizerMetadata()) {
    auto &Flags = G.getSanitizerMetadata();
    S.word(Flags.NoAddress | Flags.NoHWAddress << 1 | Flags.Memtag << 2 |
           Flags.IsDynInit << 3);
  }
  for (const Value *Operand : G.operand_values())
    operand(Operand, S);
  if (auto *F = dyn_cast<Function>(&G)) {
    S.word(F->hasPersonalityFn() | F->hasPrefixData() << 1 |
           F->hasPrologueData() << 2);
    if (F->hasGC())
      S.word(hashOf(F->getGC()));
    if (!F->empty())
      for (const Argument &A : F->args())
        S.word(addressOf(&A) + A.hasName());
  }
}

/// Visits all the fields of a global's header.
template <typename Sink> void global(const GlobalValue &G, Sink &S) {
  flags(G, S);
  contents(G, S);
}

} // namespace fields
} // namespace px
