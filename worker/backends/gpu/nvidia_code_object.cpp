#include <algorithm>
#include <optional>

#include "common/base/text.h"
#include "spec/unit/elf.h"
#include "worker/backends/gpu/code_object.h"

namespace tunefarm::gpu {
namespace {

// A record of a cubin's .nv.info sections. With the sized format, `value` bytes follow it.
struct Attribute {
  std::uint8_t format;
  std::uint8_t kind;
  std::uint16_t value;
};
constexpr std::uint8_t sized_format = 4;
constexpr std::uint8_t launch_bounds_kind = 5;

constexpr int most_threads = 1024;

template <class T>
T read_at(std::string_view attributes, std::size_t offset) {
  T value{};
  if (offset + sizeof value > attributes.size()) throw Error{"the code object's attributes are cut short"};
  attributes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

int launch_bound(std::string_view attributes) {
  for (std::size_t at = 0; at < attributes.size();) {
    const auto attribute = read_at<Attribute>(attributes, at);
    at += sizeof attribute;
    if (attribute.format != sized_format) continue;
    if (attribute.kind == launch_bounds_kind) {
      const auto [x, y, z] = read_at<std::array<std::uint32_t, 3>>(attributes, at);
      return static_cast<int>(std::min<std::uint32_t>(x * y * z, most_threads));
    }
    at += attribute.value;
  }
  return most_threads;
}

// A block has 65,536 registers in four equal banks, and a warp takes them from one bank in units of 256.
int threads_that_fit(int registers) {
  const int per_warp = (std::max(registers, 1) * 32 + 255) / 256 * 256;
  return 16384 / per_warp * 4 * 32;
}

// The number in "Used 32 registers", for the unit " registers".
std::optional<int> number_before(std::string_view report, std::string_view unit) {
  const std::size_t end = report.find(unit);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view before = report.substr(0, end);
  return parse_number<int>(before.substr(before.rfind(' ') + 1));
}

// From the kernel's heading to the end of the line that gives its registers.
std::string_view report_on(std::string_view log, const std::string& symbol) {
  const std::size_t start = log.find(fmt::format("Function properties for {}\n", symbol));
  if (start == std::string_view::npos) return {};
  log.remove_prefix(start);
  return log.substr(0, log.find('\n', log.find(" registers")));
}

}  // namespace

Resources nvidia_resources(std::string_view cubin, std::string_view ptxas_log, const std::string& symbol) {
  const std::string_view report = report_on(ptxas_log, symbol);
  const std::optional<int> registers = number_before(report, " registers");
  if (!registers) throw Error{"ptxas did not report the resources of {}", symbol};
  const int bound = launch_bound(ElfFile{cubin}.section(".nv.info." + symbol));
  return {.registers = *registers,
          .shared_bytes = number_before(report, " bytes smem").value_or(0),
          .scratch_bytes = number_before(report, " bytes stack frame").value_or(0),
          .max_threads = std::min(bound, threads_that_fit(*registers))};
}

}  // namespace tunefarm::gpu
