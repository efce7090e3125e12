#include <tunefarm/host.h>

#include "sysdb/library/boundary.h"
#include "worker/backends/host/device/host_device.h"

struct tunefarm_host_program {
  const tunefarm_answer* answer;
  std::unique_ptr<tunefarm::executor::Device> device;
  std::unique_ptr<tunefarm::executor::Module> module;
  std::vector<tunefarm::executor::KernelCall> calls;
};

namespace tunefarm::host {
namespace {

thread_local library::LastError last_error;

tunefarm_status passed_on(tunefarm_status status) { return last_error.set(status, tunefarm_last_error()); }

void check_target(const tunefarm_answer& answer) {
  static const Target cpu = describe_host_device().target;
  if (answer.backend != name_of(cpu.backend)) throw InputError{"the answer is for {}, not for a CPU", answer.arch};
  // The levels of x86-64 sort by their names, and each has the instructions of those before it.
  const std::string ours = cpu.processor();
  if (answer.arch > ours || answer.arch[0] != ours[0]) {
    throw InputError{"the answer is for {}, and this CPU is {}", answer.arch, ours};
  }
}

Extent extent_of(std::span<const std::uint32_t, 3> sizes) { return {sizes[0], sizes[1], sizes[2]}; }

tunefarm_status load(const tunefarm_answer& answer, const void* code, std::size_t size,
                     tunefarm_host_program*& loaded) {
  check_target(answer);
  const bool is_own = code == nullptr;
  if (const auto status = is_own ? tunefarm_get_code(&answer, &code, &size) : TUNEFARM_OK) return passed_on(status);
  auto program = std::make_unique<tunefarm_host_program>(tunefarm_host_program{&answer, open_host_device()});
  for (std::size_t at = 0; at < answer.kernel_count; ++at) {
    const tunefarm_kernel& kernel = *answer.kernels[at];
    const char* symbol = kernel.symbol;
    if (const auto status = is_own ? TUNEFARM_OK : tunefarm_find_symbol(&answer, at, code, size, &symbol)) {
      return passed_on(status);
    }
    program->calls.push_back(
        {symbol, extent_of(kernel.grid), extent_of(kernel.block), static_cast<std::int64_t>(kernel.shared_bytes)});
  }
  program->module = program->device->load({{static_cast<const char*>(code), size}});
  loaded = program.release();
  return TUNEFARM_OK;
}

tunefarm_status run(tunefarm_host_program& program, const tunefarm_buffer* buffers, std::size_t count) {
  for (std::size_t at = 0; executor::KernelCall & call : program.calls) {
    const tunefarm_kernel& kernel = *program.answer->kernels[at++];
    std::string packed(kernel.argument_bytes, '\0');
    if (const auto status = tunefarm_pack_arguments(&kernel, buffers, count, packed.data(), packed.size())) {
      return passed_on(status);
    }
    call.arguments.clear();
    for (const tunefarm_argument& argument : std::span{kernel.arguments, kernel.argument_count}) {
      call.arguments.emplace_back(Bytes{packed.substr(argument.offset, argument.size)});
    }
  }
  program.module->run(program.calls, TimingMode::warm);
  return TUNEFARM_OK;
}

}  // namespace
}  // namespace tunefarm::host

using tunefarm::host::last_error;
using tunefarm::library::non_null;

const char* tunefarm_host_last_error() { return last_error.text(); }

tunefarm_status tunefarm_host_load(const tunefarm_answer* answer, const void* code, size_t size,
                                   tunefarm_host_program** program) {
  return last_error.guard([&] {
    non_null(program, "program") = nullptr;
    return tunefarm::host::load(non_null(answer, "answer"), code, size, *program);
  });
}

void tunefarm_host_unload(tunefarm_host_program* program) { delete program; }

tunefarm_status tunefarm_host_set_constant(tunefarm_host_program* program, const char* symbol, const void* data,
                                           size_t size) {
  return last_error.guard([&] {
    non_null(program, "program")
        .module->write_constant(&non_null(symbol, "symbol"),
                                non_null(static_cast<const std::byte*>(data), size, "data"));
    return TUNEFARM_OK;
  });
}

tunefarm_status tunefarm_host_run(tunefarm_host_program* program, const tunefarm_buffer* buffers, size_t buffer_count) {
  return last_error.guard([&] { return tunefarm::host::run(non_null(program, "program"), buffers, buffer_count); });
}
