#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/base/files.h"
#include "common/domain/target.h"

// The names of MIOpen's database files.
namespace tunefarm::miopen {

enum class Format { find_text, perf_text, perf_sqlite, perf_legacy, kernels };

struct FileName {
  Format format = Format::find_text;
  std::string base;  // As in "gfx90a68": what stands before the ending, without a user file's suffix or version.
  bool user = false;
  bool batch_norm = false;  // A perf-db whose keys are no convolution's. Its "batchnorm_" is no part of `base`.
  bool compressed = false;  // With bzip2.
};

// By its ending, system or user, with or without ".bz2". Nothing if MIOpen has no such file.
std::optional<FileName> parse_file_name(const fs::path& path);

// The same, but throws InputError, with the endings that there are.
FileName file_name_of(const fs::path& path);

constexpr bool is_perf_db(Format format) { return format != Format::find_text && format != Format::kernels; }

// The name under which MIOpen looks for a system file.
std::string system_file_name(std::string_view base, Format format, bool batch_norm = false);

// With 0 compute units, the bare architecture. For a target that is no AMD GPU, a name that MIOpen never looks for.
std::string base_name(const Target& target);

// That of the kernel db which serves an architecture with any number of compute units.
std::string architecture_name(const Target& target);

// The `miopen` target that a base name stands for, with no product; its base_name may be spelled otherwise. A bare
// architecture, as a kernel db may have, has 0 compute units. A prefix, as in "old_gfx90a68", is passed over. Nothing
// if the name has no known architecture.
std::optional<Target> target_of(std::string_view base);

// The same GPU as a target of MIOpen's solvers. Throws InputError unless it is one of AMD's.
Target for_miopen(Target gpu);

}  // namespace tunefarm::miopen
