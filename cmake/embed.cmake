# Run as a script: writes OUTPUT, which defines embedded_files() over FILES, a list of paths under ROOT.
set(entries "")
foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" content)
  string(APPEND entries "      {\"${path}\", R\"embedded(${content})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"common/embedded.h\"

const std::map<std::string_view, std::string_view>& tunefarm::embedded_files() {
  static const std::map<std::string_view, std::string_view> files{
${entries}  };
  return files;
}
")
