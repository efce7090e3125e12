#include <thread>

#include "worker/executor/serve.h"
#include "worker/replay/recording.h"

namespace tunefarm::replay {
namespace {

using namespace executor;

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
    Compiled compiled;
    Hasher content;
    content.add(request.source.text.data);
    Millis duration{};
    const Variant* failed = nullptr;
    for (const Variant& variant : request.variants) {
      // What has no row, as a reference has none, compiles at once.
      if (const Row* row = recording_.find(variant.macros)) {
        duration += row->compile_time;
        if (row->status == Status::compile_failed) failed = &variant;
      }
      for (const Macro& macro : variant.macros) content.add(macro.name).add(macro.value);
      std::vector<CompiledKernel>& kernels = compiled.kernels.emplace_back();
      for (const EntryPoint& entry : variant.entries) {
        kernels.push_back({entry.name});
        content.add(entry.name);
      }
    }
    std::this_thread::sleep_for(duration);
    if (failed != nullptr) return reject(Fault::compile_failed, "records a failed compile for", failed->macros);
    compiled.object = {"replay " + content.finish().hex};
    return compiled;
  }

  Reply prepare(const Prepare& /*request*/, const Pulse& /*pulse*/) override { return Prepared{}; }

  Reply evaluate(const Evaluate& request, const Pulse& /*pulse*/) override {
    const std::vector<Macro>& macros = request.program.macros;
    const Row* row = recording_.find(macros);
    if (row == nullptr) return reject(Fault::cannot_launch, "has no row for", macros);
    if (row->status != Status::ok) return reject(Fault::launch_failed, "records a failed run for", macros);
    std::this_thread::sleep_for(row->time);
    return Measured{{.samples = {row->time}, .verification = Verification::none}};
  }

 private:
  [[nodiscard]] Rejected reject(Fault fault, std::string_view what, std::span<const Macro> macros) const {
    return {
        {fault, fmt::format("the recording {} {} {}", recording_.name(), what, recording_.describe_config(macros))}};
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
