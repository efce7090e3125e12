#include "sysdb/native_format.h"

#include <zlib.h>

#include <bit>

#include "common/base/text.h"

namespace tunefarm::native_format {
namespace {

class Crc {
 public:
  Crc() { bytes_.reserve(512); }

  template <class... Parts>
  Crc& add(const Parts&... parts) {
    (put(parts), ...);
    return *this;
  }
  [[nodiscard]] std::int64_t value() const {
    return static_cast<std::int64_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes_.data()), bytes_.size()));
  }

 private:
  void put(std::string_view text) { bytes_.append(text).push_back('\0'); }
  void put(const Hash& hash) { put(hash.hex); }
  void put(std::int64_t number) { bytes_.append(std::bit_cast<std::array<char, 8>>(number).data(), 8); }
  void put(Millis time) { put(std::bit_cast<std::int64_t>(time.count())); }
  template <class Part>
  void put(const std::optional<Part>& part) {
    if (part) put(*part);
  }

  std::string bytes_;
};

template <class Number>
Number take_number(std::string_view& text) {
  const std::size_t end = text.find(' ');
  const auto number = end == std::string_view::npos ? std::nullopt : parse_number<Number>(text.substr(0, end));
  if (!number) throw Error{"a build's kernels are malformed"};
  text.remove_prefix(end + 1);
  return *number;
}

}  // namespace

std::int64_t checksum(const Target& target) {
  const DeviceLimits& limits = target.limits;
  return Crc{}
      .add(name_of(target.backend), target.arch, target.compute_units, target.product)
      .add(limits.warp_size, limits.shared_bytes, limits.max_threads)
      .value();
}

std::int64_t checksum(const Record& record) {
  return Crc{}
      .add(record.problem, record.solver, record.config, record.solver_bundle, record.time, record.default_config)
      .add(record.default_time, record.workspace_bytes, name_of(record.origin), name_of(record.verification))
      .add(name_of(record.timing_mode), record.toolchain.compiler, record.toolchain.runtime, record.measured_at)
      .add(record.build, record.device, record.was_beaten, record.repeatable, record.project)
      .value();
}

std::int64_t checksum(const Build& build) {
  Crc crc;
  crc.add(build.key, build.object);
  for (const auto& [symbol, needs] : build.kernels) {
    crc.add(symbol, needs.registers, needs.shared_bytes, needs.scratch_bytes, needs.max_threads);
  }
  return crc.value();
}

std::int64_t checksum(const ProbedConfig& probed) {
  return Crc{}
      .add(probed.solver.content, probed.solver.verification, probed.config, probed.fixed_fields, probed.failure)
      .value();
}

std::int64_t checksum(const SolverModel& model, std::string_view content) {
  return Crc{}
      .add(model.solver, model.solver_bundle, model.toolchain.compiler, model.toolchain.runtime, content)
      .value();
}

std::string kernels_text(const std::vector<CompiledKernel>& kernels) {
  std::string text;
  for (const auto& [symbol, needs] : kernels) {
    if (symbol.find('\n') != std::string::npos) throw Error{"a kernel's symbol has more than one line"};
    text += fmt::format("{} {} {} {} {}\n", needs.registers, needs.shared_bytes, needs.scratch_bytes, needs.max_threads,
                        symbol);
  }
  return text;
}

std::vector<CompiledKernel> parse_kernels(std::string_view text) {
  std::vector<CompiledKernel> kernels;
  while (!text.empty()) {
    const Resources needs{take_number<int>(text), take_number<std::int64_t>(text), take_number<std::int64_t>(text),
                          take_number<int>(text)};
    kernels.push_back({std::string{take_field(text, '\n')}, needs});
  }
  return kernels;
}

}  // namespace tunefarm::native_format
