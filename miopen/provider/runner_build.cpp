#include "common/base/embedded.h"
#include "common/base/text.h"
#include "miopen/provider/log_reading.h"
#include "miopen/provider/runner_process.h"
#include "miopen/provider/tasks.h"

namespace tunefarm {

const EmbeddedFiles& embedded_runner();

namespace miopen {
namespace {

// The folder above the driver's is its ROCm's, so the headers and the library there are those of the same MIOpen.
constexpr auto build_script = R"sh(
  rocm=$(dirname "$(dirname "$(readlink -f "$(command -v "$1")")")")
  [ -e "$rocm/include/miopen/miopen.h" ] || rocm=/usr
  compiler=$(command -v c++ || command -v g++ || command -v clang++ || command -v amdclang++) ||
    { echo 'there is no C++ compiler' >&2; exit 1; }
  cd "$2" || exit
  "$compiler" -std=c++17 -D__HIP_PLATFORM_AMD__ -I "$rocm/include" runner.cpp -o runner \
    -L "$rocm/lib" -Wl,--enable-new-dtags,-rpath,"$rocm/lib" -lMIOpen -lamdhip64 &&
  "$compiler" -std=c++17 -shared -fPIC no_kernels.cpp -o no_kernels.so -ldl
)sh";

// A machine may have several, and the driver's is the one that the user chose.
void check_same_library(const Install& install, const executor::Pulse& pulse) {
  const Launcher launcher{install, test_request(0), pulse};
  const std::string theirs = user_db_after_test(launcher);
  if (theirs != install.gpus[0].user_db) {
    throw Failure{Fault::cannot_launch,
                  fmt::format("its MIOpen writes {}, and the driver's {}", theirs, install.gpus[0].user_db)};
  }
}

}  // namespace

void build_runner(Install& install) {
  const executor::Pulse pulse = [] {};
  const Launcher launcher{install, test_request(0), pulse};
  for (const auto& [name, content] : embedded_runner()) write_file(install.folder / fs::path{name}.filename(), content);
  try {
    ProgramOutput built = launcher.run({"sh", "-c", build_script, "sh", install.programs.driver, install.folder});
    built.program = "building it";
    built.check_status();
    const ProgramOutput named = launcher.run({install.runner(), "name", problem_for_runner(launcher.problem())});
    named.check_status();
    install.solver_numbers = solver_numbers(named.errors);
    if (install.solver_numbers.empty()) named.fail(Fault::launch_failed, "named no solver");
    check_same_library(install, pulse);
    RunnerProcess{install, 0, pulse}.free_bytes();
  } catch (const Failure& failure) {
    install.solver_numbers.clear();
    install.why_no_runner = shorten(failure.what(), 600);
  }
}

}  // namespace miopen
}  // namespace tunefarm
