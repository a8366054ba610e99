#include "ir/Properties.h"
#include "ir/RunningPass.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace px {
namespace {

/// One flag of instructions: its keyword, and how to test and set it.
struct Flag {
  const char *Word;
  bool (*AppliesTo)(Instruction &);
  bool (*Get)(Instruction &);
  void (*Set)(Instruction &, bool);
};

#define PX_FLAG(Word, Classes, Getter, Setter)                                 \
  Flag {                                                                       \
    Word, [](Instruction &I) { return isa<PX_LIST Classes>(I); },              \
        [](Instruction &I) -> bool { return Getter; },                         \
        [](Instruction &I, bool On) { Setter; }                                \
  }
#define PX_LIST(...) __VA_ARGS__
#define PX_FAST(Word, Name)                                                    \
  PX_FLAG(Word, (FPMathOperator), I.has##Name(), I.setHas##Name(On))

/// Sets or clears some no-wrap flags of a getelementptr.
void setWrap(Instruction &I, GEPNoWrapFlags Bits, bool On) {
  auto &Address = cast<GetElementPtrInst>(I);
  unsigned Raw = Address.getNoWrapFlags().getRaw();
  Address.setNoWrapFlags(
      GEPNoWrapFlags::fromRaw(On ? Raw | Bits.getRaw() : Raw & ~Bits.getRaw()));
}

GEPNoWrapFlags wrapFlagsOf(Instruction &I) {
  return cast<GetElementPtrInst>(I).getNoWrapFlags();
}

// inbounds implies nusw, and so comes after it.
const Flag Flags[] = {
    PX_FLAG("nuw", (OverflowingBinaryOperator, TruncInst),
            I.hasNoUnsignedWrap(), I.setHasNoUnsignedWrap(On)),
    PX_FLAG("nsw", (OverflowingBinaryOperator, TruncInst), I.hasNoSignedWrap(),
            I.setHasNoSignedWrap(On)),
    PX_FLAG("exact", (PossiblyExactOperator), I.isExact(), I.setIsExact(On)),
    PX_FLAG("disjoint", (PossiblyDisjointInst),
            cast<PossiblyDisjointInst>(I).isDisjoint(),
            cast<PossiblyDisjointInst>(I).setIsDisjoint(On)),
    PX_FLAG("nneg", (PossiblyNonNegInst), I.hasNonNeg(), I.setNonNeg(On)),
    PX_FLAG("samesign", (ICmpInst), cast<ICmpInst>(I).hasSameSign(),
            cast<ICmpInst>(I).setSameSign(On)),
    PX_FLAG("nuw", (GetElementPtrInst), wrapFlagsOf(I).hasNoUnsignedWrap(),
            setWrap(I, GEPNoWrapFlags::noUnsignedWrap(), On)),
    PX_FLAG("nusw", (GetElementPtrInst),
            wrapFlagsOf(I).hasNoUnsignedSignedWrap() &&
                !wrapFlagsOf(I).isInBounds(),
            (setWrap(I, GEPNoWrapFlags::inBounds(), false),
             setWrap(I, GEPNoWrapFlags::noUnsignedSignedWrap(), On))),
    PX_FLAG("inbounds", (GetElementPtrInst), wrapFlagsOf(I).isInBounds(),
            if (On) setWrap(I, GEPNoWrapFlags::inBounds(), true)),
    PX_FLAG("volatile", (LoadInst), I.isVolatile(),
            cast<LoadInst>(I).setVolatile(On)),
    PX_FLAG("volatile", (StoreInst), I.isVolatile(),
            cast<StoreInst>(I).setVolatile(On)),
    PX_FLAG("volatile", (AtomicRMWInst), I.isVolatile(),
            cast<AtomicRMWInst>(I).setVolatile(On)),
    PX_FLAG("volatile", (AtomicCmpXchgInst), I.isVolatile(),
            cast<AtomicCmpXchgInst>(I).setVolatile(On)),
    PX_FAST("reassoc", AllowReassoc),
    PX_FAST("nnan", NoNaNs),
    PX_FAST("ninf", NoInfs),
    PX_FAST("nsz", NoSignedZeros),
    PX_FAST("arcp", AllowReciprocal),
    PX_FAST("contract", AllowContract),
    PX_FAST("afn", ApproxFunc)};

/// Parses attributes with LLVM's own parser, by putting them on a dummy
/// declaration or, if OfArgument is set, on its argument.
AttributeList parseAttributes(const Strings &Given, bool OfArgument) {
  for (const std::string &Word : Given)
    require(!StringRef(Word).contains('\n'),
            "An attribute cannot contain a newline.");
  std::string All = join(Given, " ");
  std::string Text = OfArgument ? "declare void @f(ptr " + All + ")"
                                : "declare void @f() " + All;
  SMDiagnostic Diagnostic;
  auto Holder =
      parseAssemblyString(Text, Diagnostic, runningPass().M.getContext());
  if (!Holder)
    require(false, "LLVM cannot read the attributes " + All + ": " +
                       Diagnostic.getMessage() + ".");
  return Holder->begin()->getAttributes();
}

} // namespace

Strings flagsOf(Instruction &I) {
  Strings Keywords;
  for (const Flag &Entry : Flags)
    if (Entry.AppliesTo(I) && Entry.Get(I))
      Keywords.push_back(Entry.Word);
  return Keywords;
}

void setFlags(Instruction &I, Strings Wanted) {
  Strings Allowed;
  for (const Flag &Entry : Flags)
    if (Entry.AppliesTo(I))
      Allowed.push_back(Entry.Word);
  for (const std::string &Word : Wanted)
    require(is_contained(Allowed, Word),
            "This " + opcodeOf(I) + " cannot have the flag '" + Word +
                "'. It can have " +
                (Allowed.empty() ? "none" : join(Allowed, ", ")) + ".");
  runningPass().willEditInstructions(*I.getFunction());
  for (const Flag &Entry : Flags)
    if (Entry.AppliesTo(I))
      Entry.Set(I, is_contained(Wanted, Entry.Word));
}

void setAttributes(Value &V, Strings Given) {
  requireType(isa<Function, CallBase, Argument>(V),
              "Only a function, an argument or a call has attributes.");
  auto *A = dyn_cast<Argument>(&V);
  auto *Call = dyn_cast<CallBase>(&V);
  Function &F = ownerOf(V) ? *ownerOf(V) : cast<Function>(V);
  LLVMContext &Context = V.getContext();
  AttributeList All = Call ? Call->getAttributes() : F.getAttributes();
  unsigned Index = A ? A->getArgNo() + AttributeList::FirstArgIndex
                     : AttributeList::FunctionIndex;
  // Reuse the attributes that V already has: they may name a type that the
  // parser would not know.
  AttrBuilder Builder(Context);
  for (Attribute Attr : All.getAttributes(Index))
    if (auto Match = find(Given, Attr.getAsString()); Match != Given.end()) {
      Builder.addAttribute(Attr);
      Given.erase(Match);
    }
  AttributeList New = parseAttributes(Given, A);
  Builder.merge(
      AttrBuilder(Context, A ? New.getParamAttrs(0) : New.getFnAttrs()));
  runningPass().willEdit(F);
  All = All.removeAttributesAtIndex(Context, Index)
            .addAttributesAtIndex(Context, Index, Builder);
  if (Call)
    Call->setAttributes(All);
  else
    F.setAttributes(All);
}

} // namespace px
