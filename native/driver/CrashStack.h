// Writes the stack of a crash to standard error, as files and offsets. Nothing
// is named in the dying process: passexplorer/engine/stack.py does that.
//
//   \0stack\n                 the mark that ends the ordinary output
//   OFFSET PATH\n             a frame, innermost first; the offset is in hex
//   end COUNT\n               how many there were, in hex, if all could be read
#pragma once

namespace px {

/// Call it on the thread that will run the passes. The process still dies of
/// the signal.
void writeStackOnCrash();

} // namespace px
