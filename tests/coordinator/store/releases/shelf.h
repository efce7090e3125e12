#pragma once

#include "miopen/files/files.h"
#include "tests/support/site.h"
#include "tests/support/test.h"

namespace tunefarm::test {

constexpr auto forward = "8-14-14-1x1-16-7-7-4-0x0-2x2-1x1-0-NCHW-FP32-F";
constexpr auto forward_perf = "2x8x14x14x1x1x1x1x16x4x0x0x0x2x2x0x1x1x0x0x1xNCHWxFP32xF";
constexpr auto other_forward = "8-14-14-1x1-16-7-7-2-0x0-2x2-1x1-0-NCHW-FP32-F";
constexpr auto find_name = "gfx90a68.HIP.fdb.txt";
constexpr auto perf_name = "gfx90a68.db.txt";

// A find-db line for a forward problem.
inline std::string found(std::string_view key, std::initializer_list<std::pair<const char*, double>> times) {
  std::string line{key};
  for (char mark = '='; const auto& [solver, time] : times) {
    line += fmt::format("{}{}:{},0,miopenConvolutionFwdAlgoDirect", std::exchange(mark, ';'), solver, time);
  }
  return line + '\n';
}

inline std::string tuned(std::string_view items) { return fmt::format("{}={}\n", forward_perf, items); }

// Makes a folder of files.
inline fs::path shelve(const Site& site, const char* name, const std::map<std::string, std::string>& files) {
  fs::path folder = site.folder() / name;
  fs::create_directories(folder);
  for (const auto& [file, text] : files) write_file(folder / file, text);
  return folder;
}

inline Result succeed(Site& site, const Arguments& arguments) {
  Result result = site.run(arguments);
  INFO(result.err);
  REQUIRE(result.status == 0);
  return result;
}

inline std::string refusal(Site& site, const Arguments& arguments) {
  const Result result = site.run(arguments);
  CHECK(result.status == 2);
  return result.err;
}

inline std::string text_of(const fs::path& path) { return read_file(path, 1 << 28); }

}  // namespace tunefarm::test
