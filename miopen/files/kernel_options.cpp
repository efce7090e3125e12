#include "miopen/files/kernel_options.h"

#include <algorithm>

#include "common/base/enums.h"

namespace tunefarm::miopen {
namespace {

// In MIOpen's order. The first two are in every run; of the rest, each version and type has some.
constexpr auto type_macros =
    names("USE_FP16", "USE_FP16x4", "USE_FP16x8", "USE_FP32", "USE_INT8", "USE_INT8x4", "USE_BFP16", "USE_INT32",
          "USE_RNE_BFLOAT16", "FP8_IEEE_EXPONENT_BIAS", "FP8_CLIPPING", "USE_FP64", "USE_FP8", "USE_BFP8");

// The run of data-type macros that `text` starts with, or nothing.
std::string_view type_macros_at(std::string_view text) {
  std::size_t end = 0;
  for (std::size_t i = 0; i < type_macros.size(); ++i) {
    if (text.substr(end).starts_with(std::string{" -DMIOPEN_"}.append(type_macros[i]) + '=')) {
      end = std::min(text.find(' ', end + 1), text.size());
    } else if (i < 2) {
      return {};
    }
  }
  return text.substr(0, end);
}

}  // namespace

std::vector<std::string> spellings_of_options(std::string_view options) {
  std::vector<std::string> spellings{std::string{options}};
  for (std::size_t at = options.find(' '); at != std::string_view::npos; at = options.find(' ', at + 1)) {
    const std::string_view run = type_macros_at(options.substr(at));
    if (run.empty()) continue;
    std::string_view rest = options.substr(at);
    while (type_macros_at(rest) == run) rest.remove_prefix(run.size());
    std::string start{options.substr(0, at)};
    for (int copies = 1; copies <= 2; ++copies) {
      std::string spelling = start.append(run) + std::string{rest};
      if (spelling != options) spellings.push_back(std::move(spelling));
    }
    break;
  }
  return spellings;
}

}  // namespace tunefarm::miopen
