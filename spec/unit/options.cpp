#include "spec/unit/options.h"

#include "common/base/text.h"

namespace tunefarm {
namespace {

// Each list holds the starts of options.
constexpr auto architecture = names("-arch", "--gpu-architecture", "--offload-arch", "-mcpu", "-gencode",
                                    "--generate-code", "-code", "--gpu-code");
constexpr auto standard = names("-std", "--std");
constexpr auto fast_math = names("-ffast-math", "-use_fast_math", "--use_fast_math");
constexpr auto only_clang =
    names("-O", "-Wall", "-Wextra", "-Werror", "-Wno-", "-mllvm", "-munsafe-fp-atomics", "-mcumode",
          "-mwavefrontsize64", "-mno-", "-ffp-contract", "-fgpu-", "-fno-", "-funroll-loops");
constexpr auto only_nvidia = names("-Xptxas", "--ptxas-options", "-maxrregcount", "--maxrregcount", "-lineinfo",
                                   "--generate-line-info", "-restrict", "--restrict", "--extra-device-vectorization",
                                   "-fmad", "--fmad", "-ftz", "--ftz", "-prec-", "--prec-");
// What a build line has for its host code, and what tunefarm gives by itself.
constexpr auto needless = names("--expt-", "--extended-lambda", "-Xcompiler", "--compiler-options", "-default-device",
                                "--device-as-default-execution-space", "--no-cache", "-lcu", "-L");
// Written alone, these have their value in the next option.
constexpr auto take_value =
    names("-arch", "--gpu-architecture", "-gencode", "--generate-code", "-code", "-mllvm", "-Xptxas", "--ptxas-options",
          "-Xcompiler", "--compiler-options", "-maxrregcount", "--maxrregcount", "-std", "--std", "-D", "-U", "-I");
// The vendors' headers ask for these, so they cannot follow the prelude.
constexpr auto early_macros = names("_", "NDEBUG", "CUDA_NO_", "HIP_");

bool is_dropped(std::string_view option, Language language) {
  if (starts_with_any(option, architecture) || starts_with_any(option, needless)) return true;
  if (language == Language::opencl)
    return starts_with_any(option, only_nvidia) || starts_with_any(option, standard) || option.starts_with("-O");
  if (language == Language::cpp) return !starts_with_any(option, names("-D", "-U", "-I", "-std", "--std"));
  return language == Language::cuda ? starts_with_any(option, only_clang) : starts_with_any(option, only_nvidia);
}

std::string fast_math_of(Language language) {
  if (language == Language::opencl) return "-cl-fast-relaxed-math";
  return language == Language::cuda ? "--use_fast_math" : "-ffast-math";
}

std::string translate_standard(std::string_view option) {
  const std::string_view year = option.substr(option.size() - 2);
  return fmt::format("-std=c++{}", year.starts_with('2') ? year : "17");
}

void define(std::string_view option, Options& options) {
  std::string_view value = trim(option.substr(2));
  const bool has_value = value.find('=') != std::string_view::npos;
  const std::string_view name = take_field(value, '=');
  options.definitions += fmt::format("#undef {}\n", name.substr(0, name.find('(')));
  if (option.starts_with("-D")) options.definitions += fmt::format("#define {} {}\n", name, has_value ? value : "1");
  options.values.emplace_back(value);
}

// What an option of NVRTC's sets, however it is spelled: "fmad" for --fmad=false.
std::string_view setting_of(std::string_view option) {
  option = option.substr(0, option.find('='));
  option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
  return option == "generate-line-info" ? "lineinfo" : option;
}

// NVRTC refuses a setting that is given twice.
void add_once(std::string option, std::vector<std::string>& arguments) {
  const bool adds_up = starts_with_any(option, names("-I", "-D", "-U", "-Xptxas", "--ptxas-options", "--include-path",
                                                     "--pre-include", "-include", "-diag-", "--diag-"));
  std::erase_if(arguments, [&](const std::string& earlier) {
    return earlier == option || (!adds_up && setting_of(earlier) == setting_of(option));
  });
  arguments.push_back(std::move(option));
}

}  // namespace

Options translate_options(std::span<const std::string> options, Language language) {
  Options translated;
  std::vector<std::string>& arguments = translated.arguments;
  if (language != Language::opencl) arguments.emplace_back("-std=c++17");
  for (std::size_t at = 0; at < options.size(); ++at) {
    std::string option = options[at];
    const bool has_value = at + 1 < options.size() && std::ranges::count(take_value, option) > 0;
    if (has_value) option += (option.size() > 2 ? "=" : "") + options[++at];
    if (is_dropped(option, language)) continue;
    if (starts_with_any(option, fast_math)) option = fast_math_of(language);
    if (starts_with_any(option, names("-D", "-U")) && !starts_with_any(option.substr(2), early_macros)) {
      define(option, translated);
    } else if (starts_with_any(option, standard)) {
      arguments.front() = translate_standard(option);
    } else if (language == Language::cuda) {
      add_once(std::move(option), arguments);
    } else if (option.starts_with("-mllvm=")) {
      arguments.insert(arguments.end(), {"-mllvm", option.substr(option.find('=') + 1)});
    } else {
      arguments.push_back(std::move(option));
    }
  }
  return translated;
}

bool is_harmless_option(std::string_view argument) {
  const bool is_known = starts_with_any(argument, only_clang) || starts_with_any(argument, only_nvidia) ||
                        starts_with_any(argument, fast_math) || starts_with_any(argument, architecture) ||
                        starts_with_any(argument, names("-std=", "-D", "-U", "-amdgpu-", "--amdgpu-"));
  return is_known && is_word_with(argument, "-=+.,");
}

}  // namespace tunefarm
