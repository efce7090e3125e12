#include "spec/unit/arguments.h"

#include "common/base/text.h"

namespace tunefarm {
namespace {

constexpr std::string_view check_opening = "[tunefarm: ";

std::string code_of(const Parameter& parameter) {
  if (!parameter.scalar) return "tunefarm_pointer";
  if (parameter.is_zero) return "tunefarm_zero";
  if (parameter.scalar == DataType::bf16) return "tunefarm_brain_float";
  return fmt::format("{}{}", is_floating(*parameter.scalar) ? "-" : "", size_of(*parameter.scalar));
}

std::string mismatch_of(const Parameter& parameter) {
  if (!parameter.scalar) return "is passed as a pointer, but the kernel takes a value there";
  const std::string_view example = is_identifier(parameter.text) ? std::string_view{parameter.text} : "...";
  return fmt::format("is passed as a {}-bit {}, which is not the kernel's type; write {}({}), {}(...) or so",
                     8 * size_of(*parameter.scalar), is_floating(*parameter.scalar) ? "float" : "integer",
                     *parameter.scalar == DataType::i32 ? "i64" : "i32", example,
                     *parameter.scalar == DataType::fp32 ? "f64" : "f32");
}

}  // namespace

std::string argument_check(const EntryPoint& entry, const std::string& prefix) {
  std::string given;
  for (const Parameter& parameter : entry.parameters) {
    given += fmt::format("{{{}, {}, tunefarm_{}}}, ", code_of(parameter),
                         parameter.scalar ? size_of(*parameter.scalar) : sizeof(void*), name_of(parameter.place));
  }
  std::string text = fmt::format(
      "constexpr tunefarm_given {0}_given[] = {{{1}{{}}}};\n"
      "constexpr tunefarm_verdict {0}_verdict = tunefarm_signature<decltype(&{2})>::tunefarm_check({0}_given, {3});\n",
      prefix, given, entry.name, entry.needs_struct_lists);
  const auto refuse = [&](std::string_view fault, std::optional<std::size_t> position, std::string_view problem) {
    std::string message = fmt::format("{}: {}", entry.name, problem);
    std::ranges::replace_if(message, [](char c) { return c == '"' || c == '\\' || c < ' '; }, ' ');
    text += fmt::format("static_assert({0}_verdict.tunefarm_fault != tunefarm_{1}{2}, \"{3}{4}]\");\n", prefix, fault,
                        position ? fmt::format(" || {}_verdict.tunefarm_at != {}", prefix, *position) : "",
                        check_opening, message);
  };
  long long count = 0;
  for (std::size_t at = 0; at < entry.parameters.size(); ++at) {
    const Parameter& parameter = entry.parameters[at];
    if (parameter.place == Place::padding) continue;
    if (parameter.place == Place::start) ++count;
    const std::string subject = fmt::format("argument {} ('{}') ", count, parameter.text);
    refuse("other_type", at, subject + mismatch_of(parameter));
    refuse("other_layout", at,
           subject +
               "does not lie where the kernel has it; give a struct as a list of all its members, and any further "
               "alignment as pad(BYTES)");
  }
  const std::string passed = fmt::format("the manifest passes {}, but the kernel takes ", counted(count, "argument"));
  refuse("too_few", std::nullopt, passed + "more");
  refuse("too_many", std::nullopt, passed + "fewer");
  return text;
}

Rejection explain_compile_failure(std::string_view log) {
  constexpr std::size_t none = std::string_view::npos;
  for (const std::string_view line : split(log, '\n')) {
    const std::size_t opening = line.find(check_opening);
    const std::size_t closing = line.rfind(']');
    // Compilers also quote the source of an assertion that did not fail.
    if (opening == none || closing == none || closing < opening || line.find(" failed") > opening) continue;
    const std::size_t start = opening + check_opening.size();
    return {Fault::bad_arguments, std::string{line.substr(start, closing - start)}};
  }
  return {Fault::compile_failed, shorten(log, longest_log)};
}

}  // namespace tunefarm
