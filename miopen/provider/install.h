#pragma once

#include <map>

#include "common/base/files.h"
#include "common/protocol/serve.h"

// What one worker knows of its MIOpen. Its executors share that, the runner and a kernel cache through a folder.
namespace tunefarm::miopen {

struct Gpu {
  DeviceInfo info;
  std::string visible_as;  // In HIP_VISIBLE_DEVICES.
  std::string user_db;     // How MIOpen's user dbs are named, up to their endings: "gfx90a68.HIP.3_3_0_2d1fd997".

  [[nodiscard]] std::string base_name() const { return user_db.substr(0, user_db.find('.')); }
};

struct Install {
  fs::path folder;
  executor::MiopenPrograms programs;
  std::vector<std::string> environment;  // NAME=value: all that the programs get, but for what each run adds.
  std::vector<Gpu> gpus;
  std::string why_no_gpus;
  Toolchain toolchain;
  std::map<std::string, int> solver_numbers;  // As the runner must give them. None if there is no runner.
  std::string why_no_runner;

  [[nodiscard]] fs::path cache() const { return folder / "cache"; }
  [[nodiscard]] fs::path runner() const { return folder / "runner"; }
  [[nodiscard]] fs::path no_kernels() const { return folder / "no_kernels.so"; }
  // Whether the runner, and not the driver, is used for the problem with this key.
  [[nodiscard]] bool has_runner_for(const std::string& problem) const;
  [[nodiscard]] executor::Description description() const;
};

// Reads what another executor left in the folder. The first runs one tiny convolution on each kind of GPU, and builds
// the runner. Throws Error, with advice, if MIOpen cannot be used.
Install open_install(const fs::path& folder, const executor::MiopenPrograms& programs);

}  // namespace tunefarm::miopen
