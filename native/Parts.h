// Everything that decides how a value is printed, fed to a sink without
// printing it. A sink has three methods:
//
//   word(uint64_t)          a flag, a count, or the address of an immortal
//   value(const Value *)    a value that the text names
//   node(const MDNode *)    a metadata node that the text names
//
// Names are left out: they are slow to look up, and are watched separately.
// This is the file to review against AsmWriter.cpp on a move to a new LLVM.
#pragma once

#include "llvm/IR/CFG.h"
#include "llvm/IR/Comdat.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DebugProgramInstruction.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/xxhash.h"

namespace px {

struct Hash {
  uint64_t Sum = 1;

  void word(uint64_t Word) {
    Sum = (Sum ^ Word) * 0x9E3779B97F4A7C15;
    Sum ^= Sum >> 29;
  }
  void address(const void *Address) {
    word(reinterpret_cast<uintptr_t>(Address));
  }
  void value(const llvm::Value *V) { address(V); }
  void node(const llvm::MDNode *Node) { address(Node); }
};

inline uint64_t hashOf(llvm::StringRef Text) { return llvm::xxh3_64bits(Text); }

namespace parts {
using namespace llvm;

inline uint64_t at(const void *Address) {
  return reinterpret_cast<uintptr_t>(Address);
}

/// The bits in which each kind of value keeps its alignment, predicate,
/// ordering, calling convention and so on.
struct RawBits : Value {
  static uint64_t of(const Value &V) {
    uint64_t Data = (V.*&RawBits::getSubclassDataFromValue)();
    return Data << 16 | V.getRawSubclassOptionalData() << 8 | V.getValueID();
  }
};

template <typename Sink> void metadata(const Metadata *MD, Sink &S) {
  if (auto *Wrapped = dyn_cast_or_null<ValueAsMetadata>(MD))
    S.value(Wrapped->getValue());
  else if (auto *List = dyn_cast_or_null<DIArgList>(MD)) {
    S.word(List->getArgs().size());
    for (const ValueAsMetadata *Argument : List->getArgs())
      S.value(Argument->getValue());
  } else if (auto *Node = dyn_cast_or_null<MDNode>(MD))
    S.node(Node);
  else
    S.word(at(MD));
}

/// A value as an operand. Constants are followed inwards, since replacing a
/// global rewrites those that hold it in place.
template <typename Sink> void operand(const Value *V, Sink &S) {
  if (auto *Wrapped = dyn_cast_or_null<MetadataAsValue>(V))
    return metadata(Wrapped->getMetadata(), S);
  S.value(V);
  if (auto *C = dyn_cast_or_null<Constant>(V); C && !isa<GlobalValue>(C))
    for (const Value *Inner : C->operand_values())
      operand(Inner, S);
}

template <typename Sink, typename Owner>
void attachments(const Owner &O, Sink &S) {
  SmallVector<std::pair<unsigned, MDNode *>, 8> All;
  O.getAllMetadata(All);
  for (auto [Kind, Node] : All) {
    S.word(Kind);
    S.node(Node);
  }
}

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

/// What an instruction keeps outside its operands and its raw bits.
template <typename Sink> void extras(const Instruction &I, Sink &S) {
  auto Words = [&](auto Range) {
    for (auto Word : Range)
      S.word(Word);
  };
  switch (I.getOpcode()) {
  case Instruction::Alloca:
    return S.word(at(cast<AllocaInst>(I).getAllocatedType()));
  case Instruction::GetElementPtr:
    return S.word(at(cast<GetElementPtrInst>(I).getSourceElementType()));
  case Instruction::PHI:
    for (const BasicBlock *From : cast<PHINode>(I).blocks())
      S.value(From);
    return;
  case Instruction::Switch:
    for (auto Case : cast<SwitchInst>(I).cases())
      S.word(at(Case.getCaseValue()));
    return;
  case Instruction::Call:
  case Instruction::CallBr:
  case Instruction::Invoke: {
    auto &Call = cast<CallBase>(I);
    S.word(at(Call.getFunctionType()));
    S.word(at(Call.getAttributes().getRawPointer()));
    for (const CallBase::BundleOpInfo &Bundle : Call.bundle_op_infos())
      S.word(at(Bundle.Tag) + Bundle.End);
    // It has a comment that names these.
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

template <typename Sink> void instruction(const Instruction &I, Sink &S) {
  S.value(&I);
  S.word(RawBits::of(I));
  S.word(at(I.getType()));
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

/// A block's label line, which lists its predecessors in use-list order.
template <typename Sink> void label(const BasicBlock &Block, Sink &S) {
  S.value(&Block);
  S.word(Block.isEntryBlock());
  for (const BasicBlock *From : predecessors(&Block))
    S.value(From);
}

/// A global's own line, without its operands.
template <typename Sink> void header(const GlobalValue &G, Sink &S) {
  S.value(&G);
  S.word(at(G.getType()));
  S.word(at(G.getValueType()));
  S.word(G.getLinkage() | G.getVisibility() << 4 | G.getDLLStorageClass() << 8 |
         G.getThreadLocalMode() << 12 | G.isDSOLocal() << 16 |
         G.isDeclaration() << 17 | G.hasSanitizerMetadata() << 18 |
         static_cast<unsigned>(G.getUnnamedAddr()) << 20);
  S.word(at(G.getPartition().data()));
  if (auto *Object = dyn_cast<GlobalObject>(&G)) {
    S.word(at(Object->getSection().data()));
    if (const Comdat *Group = Object->getComdat())
      S.word(at(Group) + Group->getSelectionKind());
    attachments(*Object, S);
  }
  if (auto *Variable = dyn_cast<GlobalVariable>(&G)) {
    S.word(encode(Variable->getAlign()) | Variable->isConstant() << 8 |
           Variable->isExternallyInitialized() << 9 |
           Variable->getCodeModelRaw() << 10);
    S.word(at(Variable->getAttributes().begin()));
    if (G.hasSanitizerMetadata()) {
      auto &Flags = G.getSanitizerMetadata();
      S.word(Flags.NoAddress | Flags.NoHWAddress << 1 | Flags.Memtag << 2 |
             Flags.IsDynInit << 3);
    }
  } else if (auto *F = dyn_cast<Function>(&G)) {
    S.word(encode(F->getAlign()) | F->getCallingConv() << 8);
    S.word(at(F->getAttributes().getRawPointer()));
    if (F->hasGC())
      S.word(hashOf(F->getGC()));
  }
}

/// A global's own line, with its initialiser, aliasee or personality.
template <typename Sink> void global(const GlobalValue &G, Sink &S) {
  header(G, S);
  for (const Value *Operand : G.operand_values())
    operand(Operand, S);
  if (auto *F = dyn_cast<Function>(&G); F && !F->empty())
    for (const Argument &A : F->args())
      S.value(&A);
}

} // namespace parts
} // namespace px
