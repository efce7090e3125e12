#include "worker/python/package.h"

#include "common/base/embedded.h"
#include "common/protocol/unpack.h"

namespace tunefarm {

const EmbeddedFiles& embedded_python();

void unpack_python_package(const fs::path& folder) {
  for (const auto& [name, content] : embedded_python()) {
    executor::unpack_file(folder, fs::path{name}.lexically_relative("python"), content, "the package's");
  }
  fs::create_directory_symlink(program_folder().parent_path(), folder / "tunefarm/_native");
}

std::string python_program(const std::string& usual) {
  const std::string chosen = environment("TUNEFARM_PYTHON");
  return chosen.empty() ? usual : chosen;
}

}  // namespace tunefarm
