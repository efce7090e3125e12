#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/domain/backend.h"
#include "common/domain/value.h"

namespace tunefarm {

// A kind of device.
struct Target {
  Backend backend = fallback_backend;
  std::string arch;       // With its features, as in "gfx90a:sramecc+:xnack-".
  int compute_units = 0;  // 0 for a target that was only named, to compile for.
  std::string product;
  DeviceLimits limits;
  // The limits follow from the rest, though one version of tunefarm may know more of them than another.
  bool operator==(const Target& other) const {
    return backend == other.backend && arch == other.arch && compute_units == other.compute_units &&
           product == other.product;
  }

  [[nodiscard]] const BackendTraits& traits() const { return traits_of(backend); }
  // Never `either`.
  [[nodiscard]] Hardware hardware() const {
    if (traits().hardware != Hardware::either) return traits().hardware;
    return arch == "cpu" ? Hardware::cpu : Hardware::gpu;
  }
  // The architecture without its features. Code is compiled for this, and so runs with any of them.
  [[nodiscard]] std::string processor() const { return arch.substr(0, arch.find(':')); }
  // For people: "gfx90a:104 (AMD Instinct MI210)".
  [[nodiscard]] std::string describe() const;
};

struct Toolchain {
  std::string compiler;  // Code objects are shared only between workers that agree on this.
  std::string runtime;
  bool operator==(const Toolchain&) const = default;
};

struct DeviceInfo {
  Target target;
  std::string uid;  // The same for every process on a host, whatever devices each can see.
};

// A pattern is "*", a back end ("host") or a processor, then any features and compute units: "gfx90a:xnack-:104".
// After the back end of a library, a processor may follow: "miopen:gfx90a".
bool matches(std::string_view pattern, const Target& target);

// Throws InputError for a pattern that no target could match.
void check_target_pattern(std::string_view pattern);

// The back end that a pattern implies; nothing for "*".
std::optional<Backend> backend_of(std::string_view pattern);

// Whether the pattern starts with a GPU's processor, which is enough to compile for it.
bool names_gpu(std::string_view pattern);

// The GPU target called `name` ("gfx90a", "gfx90a:104", "sm_90"), with the limits of its family. Throws InputError.
Target named_target(std::string_view name);

// A list of visible devices, as a runtime is to read it within `outer`, the list of the layer below. Slurm writes the
// same numbers into both, and they would then be picked twice.
std::string within_outer_list(std::string_view list, std::string_view outer);

// device.warp_size, device.shared_bytes and the rest, for expressions.
Scope device_scope(const Target& target);

}  // namespace tunefarm
