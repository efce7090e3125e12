#include "miopen/provider/install.h"

#include "common/protocol/domain_json.h"
#include "miopen/provider/tasks.h"
#include "spec/kinds/miopen/kind.h"

namespace tunefarm::miopen {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, info, visible_as, user_db)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Install, environment, gpus, why_no_gpus, toolchain, solver_numbers, why_no_runner)

bool Install::has_runner_for(const std::string& problem) const {
  return !solver_numbers.empty() && can_check_for_miopen(Problem::from_key(problem));
}

executor::Description Install::description() const {
  executor::Description described{.toolchain = toolchain, .why_no_devices = why_no_gpus};
  for (const Gpu& gpu : gpus) described.devices.push_back(gpu.info);
  described.why_searched_whole = why_no_runner;
  return described;
}

Install open_install(const fs::path& folder, const executor::MiopenPrograms& programs) {
  Install install{folder, programs};
  const fs::path file = folder / "install.json";
  if (fs::exists(file)) {
    parse_json(read_file(file, 1 << 24)).get_to(install);
    return install;
  }
  fs::create_directories(install.cache());
  try {
    inspect(install);
  } catch (const Failure& failure) {
    throw Error{
        "MIOpen cannot be used: {}\n--miopen-driver names the driver, and --miopen-prefix the command that "
        "enters its container",
        failure.what()};
  }
  replace_file(file, dump(install));
  return install;
}

}  // namespace tunefarm::miopen
