#include "tests/fuzz/targets/targets.h"

#include <array>

namespace tunefarm::fuzz {

std::span<const FuzzTarget> all_targets() {
  static const std::array all{messages,    expressions,   manifests, campaigns, logs,
                              miopen_text, miopen_sqlite, bzip2,     native};
  return all;
}

void expect(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error{fmt::format("it is not so that {}", promise)};
}

fs::path scratch_path(std::string_view name) {
  static const ScratchFolder folder;
  return folder.path() / name;
}

fs::path scratch_file(std::string_view name, std::string_view content) {
  fs::path path = scratch_path(name);
  write_file(path, content);
  return path;
}

fs::path example_path(const fs::path& relative) { return TUNEFARM_SOURCE_FOLDER "/examples" / relative; }

std::string content_of(const fs::path& file) { return read_file(file, 1 << 20); }

}  // namespace tunefarm::fuzz
