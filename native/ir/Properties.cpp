#include "ir/Properties.h"
#include "ir/RunningPass.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace px {
namespace {

struct Flag {
  const char *Word;
  bool (*Suits)(Instruction &);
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

void setWrap(Instruction &I, GEPNoWrapFlags Own, bool On) {
  auto &Address = cast<GetElementPtrInst>(I);
  unsigned Raw = Address.getNoWrapFlags().getRaw();
  Address.setNoWrapFlags(
      GEPNoWrapFlags::fromRaw(On ? Raw | Own.getRaw() : Raw & ~Own.getRaw()));
}

GEPNoWrapFlags wrapOf(Instruction &I) {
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
    PX_FLAG("nuw", (GetElementPtrInst), wrapOf(I).hasNoUnsignedWrap(),
            setWrap(I, GEPNoWrapFlags::noUnsignedWrap(), On)),
    PX_FLAG("nusw", (GetElementPtrInst),
            wrapOf(I).hasNoUnsignedSignedWrap() && !wrapOf(I).isInBounds(),
            (setWrap(I, GEPNoWrapFlags::inBounds(), false),
             setWrap(I, GEPNoWrapFlags::noUnsignedSignedWrap(), On))),
    PX_FLAG("inbounds", (GetElementPtrInst), wrapOf(I).isInBounds(),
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

/// A declaration that has the attributes, read by LLVM's own parser.
AttributeList parsed(const Words &Given, bool OfArgument) {
  for (const std::string &Word : Given)
    require(!StringRef(Word).contains('\n'), "An attribute is one line.");
  std::string All = join(Given, " ");
  std::string Text = OfArgument ? "declare void @f(ptr " + All + ")"
                                : "declare void @f() " + All;
  SMDiagnostic Problem;
  auto Holder = parseAssemblyString(Text, Problem, running().M.getContext());
  if (!Holder)
    require(false, "LLVM cannot read the attributes " + All + ": " +
                       Problem.getMessage() + ".");
  return Holder->begin()->getAttributes();
}

} // namespace

Words flagsOf(Instruction &I) {
  Words Own;
  for (const Flag &Each : Flags)
    if (Each.Suits(I) && Each.Get(I))
      Own.push_back(Each.Word);
  return Own;
}

void setFlags(Instruction &I, Words Wanted) {
  Words Known;
  for (const Flag &Each : Flags)
    if (Each.Suits(I))
      Known.push_back(Each.Word);
  for (const std::string &Word : Wanted)
    require(is_contained(Known, Word),
            "This " + opcodeOf(I) + " cannot have the flag '" + Word +
                "'. It can have " +
                (Known.empty() ? "none" : join(Known, ", ")) + ".");
  running().willEditInstructions(*I.getFunction());
  for (const Flag &Each : Flags)
    if (Each.Suits(I))
      Each.Set(I, is_contained(Wanted, Each.Word));
}

void setAttributes(Value &V, Words Given) {
  requireType(isa<Function, CallBase, Argument>(V),
              "Only a function, an argument or a call has attributes.");
  auto *A = dyn_cast<Argument>(&V);
  auto *Call = dyn_cast<CallBase>(&V);
  Function &F = ownerOf(V) ? *ownerOf(V) : cast<Function>(V);
  LLVMContext &Context = V.getContext();
  AttributeList All = Call ? Call->getAttributes() : F.getAttributes();
  unsigned At = A ? A->getArgNo() + AttributeList::FirstArgIndex
                  : AttributeList::FunctionIndex;
  // Those that it has already may name a type, which the parser would not know.
  AttrBuilder Own(Context);
  for (Attribute Each : All.getAttributes(At))
    if (auto Found = find(Given, Each.getAsString()); Found != Given.end()) {
      Own.addAttribute(Each);
      Given.erase(Found);
    }
  AttributeList New = parsed(Given, A);
  Own.merge(AttrBuilder(Context, A ? New.getParamAttrs(0) : New.getFnAttrs()));
  running().willEdit(F);
  All = All.removeAttributesAtIndex(Context, At)
            .addAttributesAtIndex(Context, At, Own);
  Call ? Call->setAttributes(All) : F.setAttributes(All);
}

} // namespace px
