# Run as a script: writes OUTPUT, which defines FUNCTION() over FILES, a list of paths under ROOT.
set(entries "")
foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" content)
  string(APPEND entries "      {\"${path}\", R\"embedded(${content})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"common/base/embedded.h\"

namespace tunefarm {
const EmbeddedFiles& ${FUNCTION}() {
  static const EmbeddedFiles files{
${entries}  };
  return files;
}
}
")
