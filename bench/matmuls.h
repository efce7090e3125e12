#pragma once

#include <zlib.h>

#include <functional>
#include <memory>

#include "common/base/error.h"
#include "common/base/text.h"

namespace tunefarm {

// m, n, k, trans_a, trans_b and dtype.
using MatmulFields = std::array<std::string_view, 6>;

// Reads a gzipped CSV file of recorded matmuls. `visit` gets each line, the header too: the problem's fields, and the
// rest, which is the parameters and time_ms with the line's ending.
inline void for_each_matmul_line(const char* path,
                                 const std::function<void(const MatmulFields&, std::string_view)>& visit) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{gzopen(path, "r"), gzclose};
  if (!file) throw InputError{"cannot open {}", path};
  for (std::array<char, 1024> buffer{}; gzgets(file.get(), buffer.data(), buffer.size()) != nullptr;) {
    std::string_view rest = buffer.data();
    MatmulFields fields;
    for (std::string_view& field : fields) field = take_field(rest, ',');
    visit(fields, rest);
  }
}

}  // namespace tunefarm
