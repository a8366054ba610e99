#include "driver/Failures.h"
#include "record/Log.h"
#include "record/PrintedText.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace px {

BadInput::BadInput(const SMDiagnostic &Problem)
    : runtime_error(printed([&](raw_ostream &Out) {
        Problem.print(nullptr, Out, /*ShowColors=*/false);
      })),
      Line(Problem.getLineContents()) {
  StringRef Message = Problem.getMessage();
  if (Message.contains("Producer:") || Message.contains("epoch"))
    Why = Cause::NewerBitcode;
}

void refuseIfUnparsed(Error Problem) {
  if (!Problem)
    return;
  std::string Text = toString(std::move(Problem));
  StringRef Message = Text;
  Cause Why = Cause::BadPipeline;
  if (Message.starts_with("unknown alias"))
    Why = Cause::UnknownAliasAnalysis;
  else if (Message.starts_with("unknown"))
    Why = Cause::UnknownPass;
  StringRef QuotedWord = Message.split('\'').second.split('\'').first.trim();
  throw BadPipeline(Text, Why, QuotedWord.str());
}

void exitIfRefused(function_ref<void()> Work) {
  try {
    Work();
  } catch (const std::runtime_error &Problem) {
    fail(Cause::Other, Problem.what());
  }
}

void exitWhenOutOfMemory() {
  remove_bad_alloc_error_handler();
  install_bad_alloc_error_handler(
      [](void *, const char *, bool) { std::_Exit(OutOfMemory); });
  std::set_new_handler([] { std::_Exit(OutOfMemory); });
}

/// Classifies one of LLVM's fatal errors by its message.
static Cause causeOf(StringRef Message) {
  if (Message.starts_with("Broken "))
    return Cause::BrokenIR;
  if (Message.contains("does not preserve MemorySSA"))
    return Cause::MemorySSALost;
  if (Message.starts_with("unsupported"))
    return Cause::UnsupportedTarget;
  return Cause::Other;
}

/// The cause and detail given to fail(), which take precedence over causeOf().
static std::optional<std::pair<Cause, StringRef>> ExplicitFailure;

void logFatalErrors(Log &Out) {
  install_fatal_error_handler(
      [](void *Data, const char *Message, bool) {
        Log &Out = *static_cast<Log *>(Data);
        auto [Why, Detail] =
            ExplicitFailure.value_or(std::pair(causeOf(Message), ""));
        Out.add(FailureRow{Why, Out.intern(Detail)});
        // A Python pass's error is in the detail, so it is not added to what
        // the pass printed.
        if (Why != Cause::Python)
          errs() << "LLVM ERROR: " << Message << '\n';
      },
      &Out);
}

void fail(Cause Why, const Twine &Message, StringRef Detail) {
  ExplicitFailure.emplace(Why, Detail);
  reportFatalUsageError(Message);
}

} // namespace px
