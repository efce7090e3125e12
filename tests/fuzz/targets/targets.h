#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.h"
#include "common/base/files.h"

// What the fuzzer runs, and what the tests run on its seeds.
namespace tunefarm::fuzz {

using Seeds = std::vector<std::string>;

struct FuzzTarget {
  std::string_view name;
  // Whether the input was accepted. Any exception is a bug.
  bool (*run)(std::string_view input);
  // Each is accepted.
  Seeds (*seeds)();
};

std::span<const FuzzTarget> all_targets();

// The rest is for the targets themselves.
extern const FuzzTarget messages, expressions, manifests, campaigns, logs, miopen_text, miopen_sqlite, bzip2, native;

// False if `read` throws InputError. What must hold of an accepted input belongs outside it.
template <class Read>
bool accepts(const Read& read) {
  try {
    read();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// Throws std::logic_error unless `holds`.
void expect(bool holds, std::string_view promise);

// In a folder that lasts as long as the process.
fs::path scratch_path(std::string_view name);
fs::path scratch_file(std::string_view name, std::string_view content);

fs::path example_path(const fs::path& relative);
std::string content_of(const fs::path& file);

}  // namespace tunefarm::fuzz
