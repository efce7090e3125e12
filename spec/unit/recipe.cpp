#include "spec/unit/recipe.h"

#include "common/base/text.h"

namespace tunefarm {
namespace {

// Each list holds the starts of options.
constexpr auto architecture = names("-arch", "--gpu-architecture", "--offload-arch", "-mcpu");
constexpr auto standard = names("-std=", "--std=");
constexpr auto fast_math = names("-ffast-math", "-use_fast_math", "--use_fast_math");
constexpr auto only_clang =
    names("-O", "-Wall", "-Wextra", "-Werror", "-Wno-", "-mllvm", "-munsafe-fp-atomics", "-mcumode",
          "-mwavefrontsize64", "-mno-", "-ffp-contract", "-fgpu-", "-fno-", "-funroll-loops");
constexpr auto only_nvidia =
    names("-Xptxas", "--ptxas-options", "-maxrregcount", "--maxrregcount", "-lineinfo", "--generate-line-info",
          "-restrict", "--restrict", "--extra-device-vectorization", "-default-device",
          "--device-as-default-execution-space", "-fmad", "--fmad", "-ftz", "--ftz", "-prec-", "--prec-");
// Options of nvcc that mean nothing to either library.
constexpr auto neither = names("--expt-", "-Xcompiler");
// Written alone, these have their value in the next option.
constexpr auto take_value = names("-arch", "--gpu-architecture", "-mllvm", "-Xptxas", "--ptxas-options", "-Xcompiler",
                                  "-maxrregcount", "--maxrregcount");

bool is_dropped(std::string_view option, Language language) {
  return starts_with_any(option, architecture) || starts_with_any(option, neither) ||
         (language == Language::cuda ? starts_with_any(option, only_clang) : starts_with_any(option, only_nvidia));
}

std::string translate_standard(std::string_view option) {
  const std::string_view year = option.substr(option.size() - 2);
  return fmt::format("-std=c++{}", year.starts_with('2') ? year : "17");
}

}  // namespace

std::vector<std::string> translate_options(std::span<const std::string> options, Language language) {
  std::vector<std::string> translated{"-std=c++17"};
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string& option = options[i];
    const bool has_value = i + 1 < options.size() && std::ranges::find(take_value, option) != take_value.end();
    const std::string value = has_value ? options[++i] : "";
    if (is_dropped(option, language)) continue;
    if (starts_with_any(option, standard)) {
      translated.front() = translate_standard(option);
    } else if (starts_with_any(option, fast_math)) {
      translated.emplace_back(language == Language::cuda ? "--use_fast_math" : "-ffast-math");
    } else if (has_value && language == Language::cuda) {
      translated.push_back(fmt::format("{}={}", option, value));
    } else {
      translated.push_back(option);
      if (has_value) translated.push_back(value);
    }
  }
  return translated;
}

const Dialect& dialect_of(Backend backend) {
  switch (traits_of(backend).language) {
    case Language::hip: return hip_dialect;
    case Language::cuda: return cuda_dialect;
    case Language::cpp: return cpp_dialect;
    case Language::none: break;
  }
  throw Error{"the {} back end compiles no kernels", name_of(backend)};
}

}  // namespace tunefarm
