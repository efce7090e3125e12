#include "sysdb/native_format.h"

#include <zlib.h>

#include <bit>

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
      .add(record.build)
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

}  // namespace tunefarm::native_format
