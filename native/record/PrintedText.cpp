#include "record/PrintedText.h"
#include "record/Hash.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRPrintingPasses.h"

#include <charconv>

#include "llvm/IR/Module.h"

using namespace llvm;

namespace px {

void appendNumber(std::string &Text, uint32_t Number) {
  char Digits[10];
  Text.append(Digits, std::to_chars(Digits, Digits + 10, Number).ptr);
}

std::string quotedName(StringRef Name) {
  auto IsPlain = [](char C) {
    return isAlnum(C) || C == '.' || C == '_' || C == '-';
  };
  if (!isDigit(Name.front()) && all_of(Name, IsPlain))
    return Name.str();
  return printed(
      [&](raw_ostream &Out) { printLLVMNameWithoutPrefix(Out, Name); });
}

uint32_t fingerprintOf(StringRef Text) {
  SmallString<512> Kept;
  Kept.resize_for_overwrite(Text.size());
  char *Next = Kept.data();
  // Digits at the very start are the number of a label, which has no sigil.
  bool IsNumber = true;
  for (char C : Text.take_front(Text.find(" ; "))) {
    // Every character is copied, but Next does not move past a number's digits.
    IsNumber &= isDigit(C);
    *Next = C;
    Next += !IsNumber;
    IsNumber |= (C == '%') | (C == '@') | (C == '!');
  }
  return hashOf(StringRef(Kept.data(), Next - Kept.data()));
}

std::string print(const Module &M) {
  return printed([&](raw_ostream &Out) { M.print(Out, nullptr); });
}

} // namespace px
