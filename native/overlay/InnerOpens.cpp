// Replaces the C library's functions that make a file by a call inside the
// library itself, which the replacement of open() does not see.
#include "overlay/Overlay.h"
#include "overlay/Replace.h"

#include <fcntl.h>

using namespace px::overlay;

// This file avoids the C library's string functions, since a sanitizer in the
// program would check their arguments.
static char *endOf(char *Text) {
  while (*static_cast<volatile char *>(Text))
    ++Text;
  return Text;
}

/// Calls a function such as mkstemp() on the redirected form of a template, and
/// copies the name that it chose back into the template.
template <typename Function>
static auto callOnTemplate(char *Template, int SuffixSize, Function Make) {
  Redirected Actual(AT_FDCWD, Template, Use::Replace);
  if (!Actual.isInOverlay())
    return Make(Template);
  char *Copy = const_cast<char *>(static_cast<const char *>(Actual));
  auto Result = Make(Copy);
  constexpr int NumberOfXs = 6;
  char *From = endOf(Copy), *To = endOf(Template);
  for (int Back = 1; Back <= SuffixSize + NumberOfXs; ++Back)
    if (Back <= To - Template && To[-Back] == 'X')
      To[-Back] = From[-Back];
  return Result;
}

static Use useOf(const char *Mode) {
  return *Mode == 'r' && Mode[1] != '+' && (!Mode[1] || Mode[2] != '+')
             ? Use::Read
             : Use::Update;
}

// clang-format off
REPLACE_BOTH_SIZES(void *, freopen, (const char *P, const char *Mode, void *File),
  return Next(Redirected(AT_FDCWD, P, useOf(Mode)), Mode, File);)

REPLACE_BOTH_SIZES(int, mkstemp, (char *Template),
  return callOnTemplate(Template, 0, Next);)
REPLACE_BOTH_SIZES(int, mkostemp, (char *Template, int Flags),
  return callOnTemplate(Template, 0,
                        [&](char *P) { return Next(P, Flags); });)
REPLACE_BOTH_SIZES(int, mkstemps, (char *Template, int Suffix),
  return callOnTemplate(Template, Suffix,
                        [&](char *P) { return Next(P, Suffix); });)
REPLACE_BOTH_SIZES(int, mkostemps, (char *Template, int Suffix, int Flags),
  return callOnTemplate(Template, Suffix,
                        [&](char *P) { return Next(P, Suffix, Flags); });)
REPLACE(char *, mkdtemp, (char *Template),
  return callOnTemplate(Template, 0, Next) ? Template : nullptr;)
// clang-format on
