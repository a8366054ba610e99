#include "record/FollowedFunctions.h"
#include "record/Identities.h"
#include "record/Positions.h"
#include "record/PrintedText.h"

using namespace llvm;

namespace px {

/// The copy that is printed has this name, since the function may have none.
static constexpr StringLiteral PlaceholderName = "f";

/// Adds to Scratch a copy of F that has only what a declaration may have.
static Function &copyAsDeclaration(const Function &F, Module &Scratch) {
  Function &Copy =
      *Function::Create(F.getFunctionType(), Function::ExternalLinkage,
                        F.getAddressSpace(), PlaceholderName, &Scratch);
  Copy.setVisibility(F.getVisibility());
  Copy.setDSOLocal(F.isDSOLocal());
  Copy.setUnnamedAddr(F.getUnnamedAddr());
  Copy.setCallingConv(F.getCallingConv());
  Copy.setAttributes(F.getAttributes());
  Copy.setAlignment(F.getAlign());
  if (F.hasGC())
    Copy.setGC(F.getGC());
  return Copy;
}

std::string printAsDeclaration(const Function &F, Identities &Ids) {
  Module Scratch("", F.getContext());
  Scratch.setDataLayout(F.getDataLayout());
  Function &Copy = copyAsDeclaration(F, Scratch);
  std::string Printed = printed([&](raw_ostream &Out) { Copy.print(Out); });
  // A comment that lists the attributes may come before the line.
  StringRef Line = StringRef(Printed).rtrim();
  Line = Line.substr(Line.rfind('\n') + 1);

  std::string Text;
  rewriteReferences(Line, Text, [&](char Sigil, StringRef &Rest) {
    uint32_t Slot;
    if (Sigil == '@' && Rest.consume_front(PlaceholderName)) {
      Ids.spell(F, Text);
    } else if (Sigil == '#' && consumeNumber(Rest, Slot)) {
      Text.pop_back();
      Text += F.getAttributes().getFnAttrs().getAsString();
    } else if (Sigil == '%' && consumeNumber(Rest, Slot)) {
      // A declaration does not name its arguments, so this is an unnamed type.
      std::vector<StructType *> Unnamed = printedTypes(Scratch);
      erase_if(Unnamed, [](StructType *Type) { return Type->hasName(); });
      appendNumber(Text, Ids.numberOf(*Unnamed[Slot]));
    } else if (Sigil == '%') {
      Ids.consumeTypeAddress(Rest, Text);
    }
  });
  return Text;
}

} // namespace px
