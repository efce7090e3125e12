#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <exception>
#include <string>
#include <string_view>

#include "common/base/files.h"

namespace tunefarm::test {

// A path in the repository.
fs::path source_path(const fs::path& relative);

// A path in the folder of real files that may stand beside the repository.
fs::path shared_data(const fs::path& relative);

// Prints the line by which CTest reports the test as skipped, and returns true, unless `available`:
//   if (skipped_unless(has_chromium(), "chromium is not on PATH")) return;
// CI fails on a skip that scripts/check-skips does not expect.
[[nodiscard]] bool skipped_unless(bool available, std::string_view why);

// The same for a file or folder that shared_data gave.
[[nodiscard]] bool skipped_without(const fs::path& shared);

bool contains(std::string_view text, std::string_view part);

// The message of the `Exception` that `action` throws; "(nothing was thrown)" if it returns.
template <class Exception = std::exception, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace tunefarm::test

// Shows the whole text when it fails.
#define CHECK_CONTAINS(text, part)                        \
  do {                                                    \
    const auto checked_text = std::string{}.append(text); \
    INFO(checked_text);                                   \
    CHECK(tunefarm::test::contains(checked_text, part));  \
  } while (false)
