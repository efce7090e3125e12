#include "common/base/overloaded.h"
#include "miopen/provider/tasks.h"

// Drives the user's MIOpenDriver and Fin, in this executor's process group, which the worker kills after each request.
namespace tunefarm::miopen {
namespace {

using namespace executor;

Reply do_task(const DriveMiopen& request, const Pulse& pulse) {
  const Launcher launcher{request, pulse};
  const bool has_fin = !request.install.programs.fin.empty();
  return std::visit(Overloaded{[&](const MiopenInspect&) -> Reply { return inspect(request, pulse); },
                               [&](const MiopenSurvey& task) -> Reply {
                                 return (has_fin ? survey_with_fin : survey_with_driver)(launcher, task);
                               },
                               [&](const MiopenSearch& task) -> Reply {
                                 MiopenFound found = (has_fin ? search_with_fin : search_with_driver)(launcher, task);
                                 if (is_miopen_config(found.config.value_or(""))) return found;
                                 throw Failure{Fault::launch_failed,
                                               "the search gave a config that no perf-db can hold"};
                               },
                               [&](const MiopenRun& task) -> Reply { return run_with_driver(launcher, task); }},
                    request.task);
}

class MiopenExecutor final : public Executor {
 public:
  Reply drive_miopen(const DriveMiopen& request, const Pulse& pulse) override {
    try {
      return do_task(request, pulse);
    } catch (const Failure& failure) {
      return Rejected{{failure.fault, failure.what()}};
    }
  }
};

}  // namespace
}  // namespace tunefarm::miopen

int main() {
  using namespace tunefarm;
  executor::kill_group_when_orphaned();
  return executor::serve([] { return std::make_unique<miopen::MiopenExecutor>(); });
}
