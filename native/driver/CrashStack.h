// Writes the stack of a crash to standard error, as files and offsets. The
// dying process looks up no symbols: passexplorer/engine/stack.py does that.
//
//   \0stack\n                 the mark that ends the ordinary output
//   OFFSET PATH\n             a frame, innermost first; the offset is in hex
//   end COUNT\n               how many there were, in hex, if all could be read
#pragma once

namespace px {

/// Installs the signal handlers. Call it on the thread that will run the
/// passes. After a handler has run, the process still dies of the signal.
void writeStackOnCrash();

} // namespace px
