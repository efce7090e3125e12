#include <thread>

#include "common/base/text.h"
#include "common/protocol/serve.h"
#include "search/recording/recording.h"

namespace tunefarm::replay {
namespace {

using namespace executor;
using Row = Recording::Row;
using Status = Recording::Status;

// Answers from a recording, and takes as long over it as the recorded compiler and device did.
class ReplayExecutor final : public Executor {
 public:
  explicit ReplayExecutor(const fs::path& path) : recording_{path} {}

  Description describe() override {
    const Target target{.backend = Backend::replay, .arch = recording_.name(), .compute_units = 1};
    // The content is part of the toolchain, so that trials of an edited recording are not reused.
    return {.toolchain = {"replay " + recording_.content_hash().hex.substr(0, 12), "replay"},
            .devices = {{target, "replay"}}};
  }

  Reply compile(const Compile& request) override {
    const Variant& variant = request.variant;
    // What has no row compiles at once.
    if (const Row* row = row_of(variant.macros)) {
      std::this_thread::sleep_for(row->compile_time);
      if (row->status == Status::compile_failed)
        return reject(Fault::compile_failed, "records a failed compile for", variant.macros);
    }
    Compiled compiled;
    Hasher content;
    content.add(request.source.text.data);
    for (const Macro& macro : variant.macros) content.add(macro.name).add(macro.value);
    for (const EntryPoint& entry : variant.entries) {
      compiled.kernels.push_back({entry.name});
      content.add(entry.name);
    }
    compiled.object = {"replay " + content.finish().hex};
    return compiled;
  }

  Reply evaluate(const Evaluate& request, const Pulse& /*pulse*/) override {
    const std::vector<Macro>& macros = request.program.macros;
    const Row* row = row_of(macros);
    if (row == nullptr) return reject(Fault::cannot_launch, "has no row for", macros);
    if (row->status != Status::ok) return reject(Fault::launch_failed, "records a failed run for", macros);
    std::this_thread::sleep_for(row->time);
    return Measured{{.samples = {row->time}, .verification = Verification::none}};
  }

 private:
  static const std::string* value_of(std::span<const Macro> macros, const Axis& parameter) {
    const auto found = std::ranges::find(macros, parameter.name, &Macro::name);
    return found == macros.end() ? nullptr : &found->value;
  }

  // The row whose parameters have the values of the macros of the same names; null if there is none.
  [[nodiscard]] const Row* row_of(std::span<const Macro> macros) const {
    std::vector<std::string> values;
    for (const Axis& parameter : recording_.axes()) {
      const std::string* value = value_of(macros, parameter);
      if (value == nullptr) return nullptr;
      values.push_back(*value);
    }
    return recording_.find(join(values, ","));
  }

  // "block_size_x=16 tile_size_x=(not defined)".
  [[nodiscard]] std::string describe_config(std::span<const Macro> macros) const {
    std::vector<std::string> parts;
    for (const Axis& parameter : recording_.axes()) {
      const std::string* value = value_of(macros, parameter);
      parts.push_back(fmt::format("{}={}", parameter.name, value ? *value : "(not defined)"));
    }
    return join(parts, " ");
  }

  [[nodiscard]] Rejected reject(Fault fault, std::string_view what, std::span<const Macro> macros) const {
    return {{fault, fmt::format("the recording {} {} {}", recording_.name(), what, describe_config(macros))}};
  }

  Recording recording_;
};

}  // namespace
}  // namespace tunefarm::replay

int main(int argc, char** argv) {
  using namespace tunefarm;
  return executor::serve([&] {
    if (argc != 2) throw InputError{"tunefarm-exec-replay takes one argument, the path of a recording"};
    return std::make_unique<replay::ReplayExecutor>(argv[1]);
  });
}
