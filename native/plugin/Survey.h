// Measures a real compile or link, and changes nothing in it.
//
// Each pipeline that the compiler runs, and each run of its back end, is a
// stage. A stage writes one file of JSON, with the CPU time of its passes and
// functions, and its remarks. Stages may run on any number of threads.
// passexplorer/projects/reading/survey.py reads the files.
#pragma once

namespace llvm {
class PassBuilder;
}

namespace px {

/// Returns whether the variable PASSEXPLORER_SURVEY asks for a survey. It names
/// the folder for the files. A relative one is in the temporary folder.
bool isSurveying();

/// Watches the pipeline that Builder makes, and from now on every back end.
void survey(llvm::PassBuilder &Builder);

} // namespace px
