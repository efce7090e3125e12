#pragma once

#include <tunefarm/tunefarm.h>

#include "sysdb/library/catalog.h"

namespace tunefarm::library {

// A config that is valid for a problem, and can start on the target.
struct Choice {
  const KnownSolver* solver = nullptr;
  Config config;
  tunefarm_origin origin = TUNEFARM_FROM_DEFAULT;
  Millis time{};
  Program program;  // From BoundInstance::launches.
  std::optional<StoredBuild> code;
};

// What a tunefarm_answer points into. Safe to call from any thread.
class Answer : public tunefarm_answer {
 public:
  // `catalog` must outlive it.
  Answer(const Catalog& catalog, std::string key, Choice choice);

  [[nodiscard]] const KnownSolver& known_solver() const { return known_; }
  [[nodiscard]] double work() const { return work_; }

  // Null if it has none.
  [[nodiscard]] const Bytes* code() const { return code_ ? &catalog_.code_of(*code_) : nullptr; }
  [[nodiscard]] std::span<const tunefarm_parameter> parameters() const;
  [[nodiscard]] const tunefarm_source& source() const;
  // Throws InputError.
  [[nodiscard]] const char* find_symbol(std::size_t kernel, std::string_view compiled) const;

 private:
  struct CompileInputs {
    std::string text;
    std::vector<std::string> words;
    std::vector<const char*> pointers;
    tunefarm_source source{};
    std::set<std::string> symbols;
  };

  void add_kernel(const Launch& launch, const EntryPoint& entry);
  // Call with the mutex held.
  CompileInputs& compile_inputs() const;

  const Catalog& catalog_;
  const KnownSolver& known_;
  std::string key_;
  std::string perf_config_;
  std::string backend_;
  std::string processor_;
  double work_;
  std::optional<StoredBuild> code_;
  std::vector<tunefarm_argument> arguments_;
  std::vector<std::uint32_t> parameter_offsets_;
  std::vector<tunefarm_slot> slots_;
  std::vector<tunefarm_kernel> kernels_;
  std::vector<const tunefarm_kernel*> kernel_pointers_;
  std::vector<tunefarm_constant> constants_;

  mutable std::mutex mutex_;
  mutable std::vector<tunefarm_parameter> parameters_;
  mutable std::unique_ptr<CompileInputs> compile_inputs_;
};

// Also for a copy that an application has made. Null if the library did not give it.
inline const Answer* internal_answer(const tunefarm_answer& answer) {
  return static_cast<const Answer*>(answer.internal);
}

// Throws InputError.
void pack_arguments(const tunefarm_kernel& kernel, std::span<const tunefarm_buffer> buffers, std::span<char> packed);

}  // namespace tunefarm::library
