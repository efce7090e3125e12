#include "worker/backends/opencl/driver/compiler.h"

#include "common/base/text.h"
#include "spec/unit/recipe.h"

namespace tunefarm::opencl {

executor::Reply Compiler::compile(const executor::Compile& request) {
  const Recipe recipe = dialect_of(Backend::opencl).recipe(request.source, request.variant, request.target, {});
  const std::string options = join(recipe.options, " ");
  std::string checks = size_checks_for(request.variant);
  std::variant<Owned, std::string> built = build(recipe.text + checks, options);
  if (std::holds_alternative<std::string>(built) && !checks.empty()) {
    checks.clear();
    built = build(recipe.text, options);
  }
  if (const auto* log = std::get_if<std::string>(&built))
    return executor::Rejected{{Fault::compile_failed, shorten(*log, longest_log)}};

  executor::Reply reply = describe(request.variant, std::get<Owned>(built).get());
  const std::string needed = size_checks_for(request.variant);
  if (std::holds_alternative<executor::Rejected>(reply) || needed == checks) return reply;
  built = build(recipe.text + needed, options);
  const auto* log = std::get_if<std::string>(&built);
  for (const EntryPoint& entry : request.variant.entries) {
    if (const auto fault = explain_size_checks(entry, own_types_[entry.name], log != nullptr ? *log : ""))
      return executor::Rejected{{Fault::bad_arguments, *fault}};
  }
  return reply;
}

std::variant<Owned, std::string> Compiler::build(const std::string& text, const std::string& options) const {
  const char* start = text.c_str();
  Owned program = api().program_from_source(context_.get(), 1, &start, nullptr);
  try {
    api().build(program.get(), 1, &device_, options.c_str(), nullptr, nullptr);
    return program;
  } catch (const Failure& failure) {
    if (failure.status == Status::no_host_memory || failure.status == Status::device_not_available) throw;
    const std::string log = api().build_info.text(program.get(), device_, Info::build_log);
    return trim(log).empty() ? failure.what() : log;
  }
}

std::string Compiler::size_checks_for(const Variant& variant) {
  std::string checks;
  for (const EntryPoint& entry : variant.entries) checks += size_checks(entry, own_types_[entry.name]);
  return checks;
}

// Whether a work-group is too large for the kernel is left to the launch, which is what an application will meet.
executor::Reply Compiler::describe(const Variant& variant, Handle program) {
  executor::Compiled compiled;
  for (const EntryPoint& entry : variant.entries) {
    try {
      const Owned kernel = api().kernel(program, entry.name.c_str());
      if (const auto fault = find_mismatch(kernel.get(), entry))
        return executor::Rejected{{Fault::bad_arguments, *fault}};
      own_types_[entry.name] = own_types_of(kernel.get());
      const auto local_bytes = api().work_group_info.get<std::int64_t>(kernel.get(), device_, Info::kernel_local_bytes);
      compiled.kernels.push_back({entry.name, {.shared_bytes = local_bytes}});
    } catch (const Failure& failure) {
      if (failure.status != Status::invalid_kernel_name) throw;
      return executor::Rejected{{Fault::compile_failed, fmt::format("{} is not a __kernel function", entry.name)}};
    }
  }
  std::string& binary = compiled.object.data;
  binary.resize(api().program_info.get<size_t>(program, Info::binary_sizes));
  std::ignore = api().program_info.get(program, Info::binaries, binary.data());
  return compiled;
}

}  // namespace tunefarm::opencl
