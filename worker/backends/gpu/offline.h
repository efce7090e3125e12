#pragma once

#include <optional>
#include <span>

#include "common/base/files.h"
#include "common/domain/trial.h"

namespace tunefarm::gpu {

// The program of this name in the toolkit that has `library`. Links are followed, since nvcc finds its own files
// by its path.
std::optional<fs::path> find_in_toolkit(const fs::path& library, std::string_view program);

// Runs of nvcc or hipcc in a folder of their own.
class OfflineCompile {
 public:
  OfflineCompile(fs::path program, std::span<const std::string> options);

  // Compiles `text`, as a file with this ending, into `output`. `mode` are options that say what to make.
  std::optional<Rejection> run(std::string_view text, std::string_view ending, std::vector<std::string> mode);

  [[nodiscard]] const std::string& output() const { return output_; }
  [[nodiscard]] const std::string& log() const { return log_; }

 private:
  fs::path program_;
  ScratchFolder folder_;
  std::vector<std::string> options_;
  std::string include_folders_;
  std::string output_;
  std::string log_;
};

}  // namespace tunefarm::gpu
