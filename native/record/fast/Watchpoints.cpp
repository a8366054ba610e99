#include "record/fast/Watchpoints.h"
#include "driver/PrivateMembers.h"
#include "record/fast/PrintedFields.h"

#include "llvm/IR/ValueSymbolTable.h"

using namespace llvm;

namespace px {
namespace {

PX_PRIVATE_MEMBER(namesIn, ValueSymbolTable, vmap, ValueSymbolTable::ValueMap);
PX_PRIVATE_MEMBER(firstUseOf, Value, UseList, Use *);
PX_PRIVATE_MEMBER(valueIn, ValueAsMetadata, V, Value *);

uintptr_t wordAt(const char *Address) {
  uintptr_t Word;
  std::memcpy(&Word, Address, sizeof Word);
  return Word;
}

// The layouts that the watchpoints rest on.
constexpr size_t Word = sizeof(void *);
/// A Value is its kind and flags, its type, and its first use.
static_assert(sizeof(Value) == 8 + 2 * Word);
/// A Use is its value, the next and previous uses of that value, and its user.
static_assert(sizeof(Use) == 4 * Word);
/// An instruction's list node is the previous node, the next, and the block.
static_assert(sizeof(ilist_node_base<false, BasicBlock>) == 3 * Word);

const char *bytes(const void *Object) {
  return static_cast<const char *>(Object);
}
/// Returns the address of the `next` pointer in the list node at Position.
template <typename Iterator> const char *nextPointerOf(Iterator Position) {
  return bytes(Position.getNodePtr()) + Word;
}

/// Returns the size in bytes of the instruction's most derived class.
size_t sizeOf(const Instruction &I) {
  switch (I.getOpcode()) {
#define HANDLE_INST(Number, Opcode, Class)                                     \
  case Instruction::Opcode:                                                    \
    return sizeof(Class);
#include "llvm/IR/Instruction.def"
  }
  llvm_unreachable("every opcode has a class");
}

/// Reads the buckets of a StringMap, which are laid out as the entries, an end
/// mark, and then the entries' hashes.
struct NameTable : StringMapImpl {
  static StringMapEntryBase **entries(const StringMapImpl &Names) {
    return Names.*&NameTable::TheTable;
  }
  static const unsigned *hashes(const StringMapImpl &Names) {
    return reinterpret_cast<const unsigned *>(entries(Names) +
                                              Names.getNumBuckets() + 1);
  }
};

/// Hashes a value's attachments other than its debug location. It uses
/// eraseMetadataIf(), erasing nothing, because that neither copies nor sorts
/// them.
struct Attachments : Value {
  static void hash(const Value &V, Hash &H) {
    (const_cast<Value &>(V).*
     &Attachments::eraseMetadataIf)([&](unsigned Kind, MDNode *Node) {
      H.word(fields::addressOf(Node) ^ uint64_t(Kind) << 48);
      return false;
    });
  }
};

} // namespace

inline void BlockWatchpoints::watch(const void *Address, size_t Bytes) {
  for (size_t Offset = 0; Offset < Bytes; Offset += Word)
    Watchpoints.push_back(
        {bytes(Address) + Offset, wordAt(bytes(Address) + Offset)});
}

/// If V is a compound constant, watches its fields and operands.
void BlockWatchpoints::watchCompoundConstant(const Value *V) {
  if (!fields::isCompoundConstant(V))
    return;
  watch(static_cast<const void *>(V), sizeof(Value) - Word);
  if (isa<GEPOperator, BlockAddress>(V))
    HashedConstants.push_back(V);
  for (const Use &Inner : cast<Constant>(V)->operands())
    watch(Inner);
}

void BlockWatchpoints::watch(const Use &Operand) {
  watch(&Operand, Word);
  watchCompoundConstant(Operand.get());
}

void BlockWatchpoints::watch(Metadata *Location) {
  if (auto *Wrapped = dyn_cast_or_null<ValueAsMetadata>(Location)) {
    watch(&valueIn(*Wrapped), Word);
    watchCompoundConstant(Wrapped->getValue());
  } else if (auto *List = dyn_cast_or_null<DIArgList>(Location)) {
    watch(List->getArgs().data(), List->getArgs().size() * Word);
    for (ValueAsMetadata *Argument : List->getArgs())
      watch(Argument);
  }
}

/// Reads an instruction's words, except for the use-list and the cached order,
/// which change often and are not printed.
inline BlockWatchpoints::InstructionWords::InstructionWords(
    const Instruction &I)
    : Address(&I), KindAndFlags(wordAt(bytes(static_cast<const Value *>(&I)))),
      Type(fields::addressOf(I.getType())),
      Next(wordAt(nextPointerOf(I.getIterator()))),
      Location(fields::addressOf(I.getDebugLoc().getAsMDNode())),
      Marker(fields::addressOf(I.DebugMarker)) {}

inline bool BlockWatchpoints::InstructionWords::areIntact() const {
  InstructionWords Now(*Address);
  // One branch for all five words is quicker than five.
  return ((Now.KindAndFlags ^ KindAndFlags) | (Now.Type ^ Type) |
          (Now.Next ^ Next) | (Now.Location ^ Location) |
          (Now.Marker ^ Marker)) == 0;
}

inline bool BlockWatchpoints::RecordWords::areIntact() const {
  // A smaller kind of record may have been given the same address.
  if (wordAt(Link.Address) != Link.Word || !isa<DbgVariableRecord>(Address))
    return false;
  uintptr_t Differences = 0;
  for (size_t Offset = 0; Offset < sizeof Bytes; Offset += Word)
    Differences |= wordAt(bytes(Address) + Offset) ^ wordAt(Bytes + Offset);
  return Differences == 0;
}

/// Watches the debug records that stand before one instruction.
void BlockWatchpoints::watchRecordsOf(const DbgMarker &Marker) {
  const auto &List = Marker.StoredDbgRecords;
  const char *Link = nextPointerOf(List.end());
  // A list that is empty or has a label is rare, and is watched word by word.
  bool IsWatchedByWords =
      List.empty() || any_of(List, [](const DbgRecord &Record) {
        return isa<DbgLabelRecord>(Record);
      });
  if (IsWatchedByWords)
    watch(Link, Word);
  for (const DbgRecord &Record : List) {
    auto *Variable = dyn_cast<DbgVariableRecord>(&Record);
    if (IsWatchedByWords) {
      watch(&Record, Variable ? sizeof *Variable : sizeof(DbgLabelRecord));
    } else {
      RecordWords &Words = Records.emplace_back();
      Words.Link = {Link, wordAt(Link)};
      Words.Address = &Record;
      std::memcpy(Words.Bytes, bytes(&Record), sizeof Words.Bytes);
      Link = nextPointerOf(Record.getIterator());
    }
    if (Variable)
      watch(Variable->getRawLocation());
    if (Variable && Variable->isDbgAssign())
      watch(Variable->getRawAddress());
  }
}

void BlockWatchpoints::watch(const Instruction &I) {
  Instructions.emplace_back(I);
  watch(bytes(&I) + sizeof I, sizeOf(I) - sizeof I);

  // Hung-off operands are reached through the word before the instruction.
  if (bytes(I.op_end()) != bytes(&I))
    watch(bytes(&I) - Word, Word);
  bool MustBeHashed = isa<SwitchInst, GCRelocateInst>(I);
  for (const Use &Operand : I.operands()) {
    watch(Operand);
    MustBeHashed |= isa_and_nonnull<MetadataAsValue>(Operand.get());
  }
  if (auto *Phi = dyn_cast<PHINode>(&I))
    watch(Phi->block_begin(), Phi->getNumIncomingValues() * Word);
  if (I.DebugMarker)
    watchRecordsOf(*I.DebugMarker);
  if (MustBeHashed)
    HashedInstructions.push_back(&I);
  else if (I.hasMetadataOtherThanDebugLoc())
    WithAttachments.push_back(&I);
}

void BlockWatchpoints::arm(const BasicBlock &Block) {
  // The lists are built in a shared scratch object and then copied, so that
  // each block's lists have no spare capacity.
  static BlockWatchpoints Scratch;
  Scratch.fillLists(Block);
  *this = Scratch;
}

/// Empties the lists, and fills them for the block as it is now.
void BlockWatchpoints::fillLists(const BasicBlock &Block) {
  Instructions.clear();
  Records.clear();
  Watchpoints.clear();
  WithAttachments.clear();
  HashedInstructions.clear();
  HashedConstants.clear();
  watch(static_cast<const Value *>(&Block), 8);
  // The label lists the predecessors, which are the blocks of its users in
  // order.
  watch(&firstUseOf(const_cast<BasicBlock &>(Block)), Word);
  for (const Use &U : Block.uses()) {
    watch(bytes(&U) + Word, Word);
    watch(bytes(&U) + 3 * Word, Word);
    if (auto *Branch = dyn_cast<Instruction>(U.getUser()))
      watch(nextPointerOf(Branch->getIterator()) + Word, Word);
  }
  watch(nextPointerOf(Block.end()), Word);
  for (const Instruction &I : Block)
    watch(I);
  UnwatchedHash = hashUnwatched();
}

/// Hashes the fields that cannot be watched by address.
uint64_t BlockWatchpoints::hashUnwatched() const {
  FieldHash H;
  for (const Value *C : HashedConstants)
    if (auto *Address = dyn_cast<BlockAddress>(C))
      H.value(Address->getFunction());
    else
      H.type(cast<GEPOperator>(C)->getSourceElementType());
  for (const Instruction *I : WithAttachments)
    Attachments::hash(*I, H);
  for (const Instruction *I : HashedInstructions)
    fields::instruction(*I, H);
  return H.Sum;
}

bool BlockWatchpoints::areIntact() const {
  for (const InstructionWords &Words : Instructions)
    if (!Words.areIntact())
      return false;
  for (const RecordWords &Words : Records)
    if (!Words.areIntact())
      return false;
#pragma GCC unroll 4
  for (const Watchpoint &W : Watchpoints)
    if (wordAt(W.Address) != W.Word)
      return false;
  return UnwatchedHash == hashUnwatched();
}

bool NameWatchpoints::update(Function &F, SmallVectorImpl<Value *> &Renamed) {
  const StringMapImpl *Map = &namesIn(*F.getValueSymbolTable());
  StringMapEntryBase **Entries = NameTable::entries(*Map);
  unsigned Count = Map->getNumBuckets();
  const unsigned *Hashes = Count ? NameTable::hashes(*Map) : nullptr;
  auto IsUnchanged = [&](const Name &N) {
    return Entries[N.Bucket] == N.Entry && Hashes[N.Bucket] == N.Hash &&
           N.Entry->getValue() == N.Owner;
  };
  if (std::exchange(Buckets, Count) == Count && Map->size() == Names.size() &&
      all_of(Names, IsUnchanged))
    return false;

  // List the full buckets without a branch, which would be mispredicted: half
  // the buckets are empty, in no pattern.
  SmallVector<uint32_t, 256> FullBuckets;
  FullBuckets.resize_for_overwrite(Map->size() + 1);
  size_t FullCount = 0;
  for (unsigned Bucket = 0; Bucket < Count; ++Bucket) {
    FullBuckets[FullCount] = Bucket;
    FullCount += (Entries[Bucket] != nullptr) &
                 (Entries[Bucket] != StringMapImpl::getTombstoneVal());
  }
  std::vector<Name> NewNames(FullCount);
  auto Old = Names.begin();
  for (auto [N, Bucket] : zip(NewNames, FullBuckets)) {
    auto *Entry = static_cast<ValueName *>(Entries[Bucket]);
    N = {Bucket, Hashes[Bucket], Entry, Entry->getValue()};
    while (Old != Names.end() && Old->Bucket < Bucket)
      ++Old;
    if (Old == Names.end() || Old->Bucket != Bucket || !IsUnchanged(*Old))
      Renamed.push_back(N.Owner);
  }
  Names = std::move(NewNames);
  return true;
}

} // namespace px
