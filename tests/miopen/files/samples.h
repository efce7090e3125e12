#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "miopen/files/files.h"
#include "tests/support/test.h"

namespace tunefarm::test {

inline const std::string forward_key = "8-14-14-1x1-16-7-7-4-0x0-2x2-1x1-0-NCHW-FP32-F";
inline const std::string forward_perf_key = "2x8x14x14x1x1x1x1x16x4x0x0x0x2x2x0x1x1x0x0x1xNCHWxFP32xF";
// These two share a perf key.
inline const std::string from_14_key = "16-7-7-1x1-8-14-14-4-0x0-2x2-1x1-0-NCHW-FP32-B";
inline const std::string from_13_key = "16-7-7-1x1-8-13-13-4-0x0-2x2-1x1-0-NCHW-FP32-B";
inline const std::string backward_perf_key = "2x16x7x7x1x1x1x1x8x4x0x0x0x2x2x0x1x1x0x0x1xNCHWxFP32xB";

// Its output size follows "same" padding, which its stated padding does not give.
inline const std::string same_padding_key = "3-300-300-7x7-64-150-150-8-2x2-2x2-1x1-0-NCHW-FP32-F";
inline const std::string biased_perf_key = "2x8x14x14x1x1x1x1x16x4x0x0x0x2x2x0x1x1x0x1x1xNCHWxFP32xF";

inline std::string forward_item(std::string_view solver, std::string_view time) {
  return fmt::format("{}:{},0,miopenConvolutionFwdAlgoDirect", solver, time);
}

inline std::string bytes_in(const fs::path& path) { return read_file(path, 1 << 26); }

inline fs::path saved(const fs::path& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  write_file(path, text);
  return path;
}

// Gathers flaws as "LINE KIND".
struct Flaws {
  std::vector<std::string> seen;
  miopen::ReportFlaw report = [this](const miopen::Flaw& flaw) {
    seen.push_back(fmt::format("{} {}", flaw.line, name_of(flaw.kind)));
  };
};

using Strings = std::vector<std::string>;

inline void expect_no_flaw(const miopen::Flaw& flaw) { FAIL_CHECK(flaw.describe()); }

}  // namespace tunefarm::test
