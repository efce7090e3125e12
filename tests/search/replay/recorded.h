#pragma once

#include <cmath>

#include "common/base/text.h"
#include "search/recording/recording.h"
#include "tests/support/test.h"

namespace tunefarm::test {

inline Recording recorded(std::string_view text, const std::string& name = "space") {
  const ScratchFolder folder;
  write_file(folder.path() / name, text);
  return Recording{folder.path() / name};
}

// "16,1=2.5 16,2=compile_failed".
inline std::string summary(const Recording& recording) {
  std::vector<std::string> rows;
  for (const Recording::Row& row : recording.rows()) {
    rows.push_back(row.config + "=" +
                   (row.status == Recording::Status::ok               ? fmt::format("{:.9g}", row.time.count())
                    : row.status == Recording::Status::compile_failed ? "compile_failed"
                                                                      : "runtime_failed"));
  }
  return join(rows, " ");
}

// 300 of the 20 x 20 points, of which some fail. The optimum is X=14 Y=6, at `scale` ms.
inline std::string bowl(double scale = 1, bool y_first = false) {
  std::string text = y_first ? "Y,X,time_ms\n" : "X,Y,time_ms\n";
  for (int x = 1; x <= 20; ++x) {
    for (int y = 1; y <= 20; ++y) {
      if ((x + y) % 4 == 1) continue;
      const double time = scale * (1 + (std::pow(x - 14, 2) + std::pow(y - 6, 2)) / 32);
      text += fmt::format("{},{},{}\n", y_first ? y : x, y_first ? x : y, y > 18 ? "" : fmt::format("{}", time));
    }
  }
  return text;
}

}  // namespace tunefarm::test
