#include "tests/support/test.h"

#include <fmt/format.h>

namespace tunefarm::test {

fs::path source_path(const fs::path& relative) { return TUNEFARM_SOURCE_FOLDER / relative; }

fs::path shared_data(const fs::path& relative) { return source_path("../shared/data") / relative; }

bool skipped_unless(bool available, std::string_view why) {
  if (!available) fmt::print("SKIPPED: {}\n", why);
  return !available;
}

bool skipped_without(const fs::path& shared) {
  return skipped_unless(fs::exists(shared), "there is no shared data at " + shared.string());
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace tunefarm::test
