#include "plugin/JobFile.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace px {

StringRef readFile(const Twine &Path) {
  return cantFail(errorOrToExpected(MemoryBuffer::getFile(Path)))
      .release()
      ->getBuffer();
}

static JobFile *readJobFile() {
  json::Value File =
      cantFail(json::parse(readFile(std::getenv("PASSEXPLORER_JOB"))));
  auto FieldsOf = [](const json::Object *Object) {
    return [Object](const char *Name, auto &Field) {
      Field = decode<std::decay_t<decltype(Field)>>(*Object->get(Name));
    };
  };
  const json::Object &Description = *File.getAsObject();
  auto *Job = new JobFile;
  Job->Name = *Description.getString("job");
  Job->Arguments = *Description.getArray("arguments");
  Job->R.forEachField(FieldsOf(Description.getObject("request")));
  if (const json::Object *Link = Description.getObject("link")) {
    LinkFiles &Files = Job->Link.emplace();
    auto Read = FieldsOf(Link);
    Read("is_compile", Files.IsCompile);
    Read("first_step", Files.FirstStep);
    Read("state", Files.State);
    Read("object", Files.Object);
    Read("replacement", Files.Replacement);
    Read("real_paths", Files.RealPaths);
    Read("codegen_unit", Files.CodegenUnit);
    Read("own_crates", Files.OwnCrates);
    Read("plugin", Files.Plugin);
  }
  return Job;
}

const JobFile &JobFile::get() {
  static const JobFile *Job = readJobFile();
  return *Job;
}

} // namespace px
