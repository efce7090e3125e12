
#include <map>

#include "common/base/text.h"
#include "miopen/files/names.h"
#include "miopen/provider/tasks.h"
#include "miopen/provider/user_dbs.h"

namespace tunefarm::miopen {
namespace {

using Variables = std::map<std::string, std::string, std::less<>>;

// What finds ROCm's libraries and tools, and what decides how a GPU presents itself.
constexpr auto allow_list = names("PATH", "LD_LIBRARY_PATH", "ROCM_PATH", "HIP_PATH", "HIP_CLANG_PATH",
                                  "HIP_DEVICE_LIB_PATH", "HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK");

Variables variables_behind_prefix(const Launcher& launcher) {
  const ProgramOutput printed = launcher.run_in_prefix_environment({"env", "-0"});
  // Checked without the output, which may hold secrets.
  ProgramOutput{"`env` behind the prefix", printed.status, "", printed.errors}.check_status();
  Variables variables;
  for (const std::string_view setting : split(printed.output, '\0')) {
    const std::size_t sign = setting.find('=');
    if (sign != std::string_view::npos) variables.emplace(setting.substr(0, sign), setting.substr(sign + 1));
  }
  return variables;
}

// A variable's value behind the prefix, or else the worker's own, since a container may drop what the user has set.
std::string chosen_value(const Variables& inside, const std::string& name) {
  const auto found = inside.find(name);
  return found != inside.end() ? found->second : environment(name.c_str());
}

Words minimal_environment(const Variables& inside, const executor::MiopenPrograms& programs) {
  Variables kept;
  for (const std::string_view name : allow_list) {
    if (const auto found = inside.find(name); found != inside.end()) kept.insert(*found);
  }
  Words extras = programs.variables;
  extras.insert(extras.begin(), "ROCR_VISIBLE_DEVICES");
  for (const std::string& extra : extras) {
    if (const std::size_t sign = extra.find('='); sign != std::string::npos) {
      kept[extra.substr(0, sign)] = extra.substr(sign + 1);
    } else if (std::string value = chosen_value(inside, extra); !value.empty()) {
      kept[extra] = std::move(value);
    }
  }
  Words path{kept.contains("PATH") ? kept["PATH"] : "/usr/bin:/bin"};
  // The rocminfo beside the driver is of its ROCm, and another on the path may not be.
  if (const fs::path driver{programs.driver}; driver.has_parent_path()) path.insert(path.begin(), driver.parent_path());
  path.push_back((kept.contains("ROCM_PATH") ? kept["ROCM_PATH"] : "/opt/rocm") + "/bin");
  kept["PATH"] = join(path, ":");
  Words settings;
  for (const auto& [name, value] : kept) settings.push_back(fmt::format("{}={}", name, value));
  return settings;
}

struct RocmGpu {
  Target target;
  std::string uuid;
  int pci_address = 0;  // Bus, device and function, without the domain.
};

// In HIP's order.
std::vector<RocmGpu> read_rocminfo(std::string_view text) {
  constexpr std::string_view isa_start = "amdgcn-amd-amdhsa--";
  std::vector<Variables> agents;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("Agent ")) agents.emplace_back();
    const std::size_t colon = line.find(':');
    if (agents.empty() || colon == std::string_view::npos) continue;
    const std::string_view value = trim(line.substr(colon + 1));
    // Of an agent's instruction sets, the first is its own, with its features.
    if (value.starts_with(isa_start)) agents.back().emplace("ISA", value.substr(isa_start.size()));
    agents.back().emplace(trim(line.substr(0, colon)), value);
  }
  std::vector<RocmGpu> gpus;
  for (Variables& agent : agents) {
    if (agent["Device Type"] != "GPU") continue;
    const auto number = [&](const char* name) { return parse_number<int>(split(agent[name], '(').front()); };
    gpus.push_back({{.backend = Backend::miopen,
                     .arch = agent.contains("ISA") ? agent["ISA"] : agent["Name"],
                     .compute_units = number("Compute Unit").value_or(0),
                     .product = agent["Marketing Name"],
                     .limits = {.warp_size = number("Wavefront Size").value_or(64)}},
                    agent.try_emplace("Uuid", "GPU-XX").first->second,
                    number("BDFID").value_or(0)});
  }
  return gpus;
}

// As HIP reads its list: up to the first entry that names no GPU.
std::vector<std::size_t> visible_positions(const Variables& inside, const std::vector<RocmGpu>& gpus) {
  std::string list = chosen_value(inside, "HIP_VISIBLE_DEVICES");
  if (list.empty()) list = chosen_value(inside, "CUDA_VISIBLE_DEVICES");
  list = within_outer_list(list, chosen_value(inside, "ROCR_VISIBLE_DEVICES"));
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; list.empty() && i < gpus.size(); ++i) positions.push_back(i);
  for (const std::string_view entry : split(list, ',')) {
    const auto by_uuid = static_cast<std::size_t>(std::ranges::find(gpus, trim(entry), &RocmGpu::uuid) - gpus.begin());
    const std::size_t position = parse_number<std::size_t>(trim(entry)).value_or(by_uuid);
    if (position >= gpus.size()) break;
    if (std::ranges::count(positions, position) == 0) positions.push_back(position);
  }
  return positions;
}

// The whole PCI address where it can be told, so that the hip back end locks the same device.
std::string uid_of(const RocmGpu& gpu) {
  const std::string address =
      fmt::format("{:02x}:{:02x}.{}", gpu.pci_address >> 8, (gpu.pci_address >> 3) & 31, gpu.pci_address & 7);
  Words fitting;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator{"/sys/bus/pci/drivers/amdgpu", absent}) {
    if (entry.path().string().ends_with(address)) fitting.push_back(entry.path().filename());
  }
  return fitting.size() == 1 ? fitting.front() : fmt::format("{}-{}", gpu.uuid, address);
}

// The name of the db that MIOpen writes tells its build, and how it counts this GPU's compute units.
void learn_from_test_run(Install& install, const executor::Pulse& pulse) {
  const Launcher launcher{install, test_request(static_cast<int>(install.gpus.size()) - 1), pulse};
  Gpu& gpu = install.gpus.back();
  gpu.user_db = user_db_after_test(launcher);
  const std::optional<Target> named = target_of(gpu.base_name());
  if (named && named->compute_units > 0) gpu.info.target.compute_units = named->compute_units;
  check_fin(launcher);
}

// "gfx90a68.HIP.3_3_0_2d1fd997" is of "MIOpen 3.3.0.2d1fd997".
std::string version_in(std::string_view user_db) {
  const std::size_t runtime = user_db.find('.');
  std::string version{user_db.substr(user_db.find('.', runtime + 1) + 1)};
  std::ranges::replace(version, '_', '.');
  return "MIOpen " + version;
}

void add_gpus(Install& install, const Variables& inside, const std::vector<RocmGpu>& gpus,
              const executor::Pulse& pulse) {
  std::vector<Target> kinds;
  for (const std::size_t position : visible_positions(inside, gpus)) {
    const Target& kind = gpus[position].target;
    const auto twin = static_cast<std::size_t>(std::ranges::find(kinds, kind) - kinds.begin());
    const bool is_known = twin < kinds.size();
    kinds.push_back(kind);
    Gpu gpu = is_known ? install.gpus[twin] : Gpu{{kind}};
    gpu.info.uid = uid_of(gpus[position]);
    gpu.visible_as = std::to_string(position);
    install.gpus.push_back(std::move(gpu));
    if (!is_known) learn_from_test_run(install, pulse);
  }
  if (!install.gpus.empty()) return;
  install.why_no_gpus = gpus.empty()
                            ? "rocminfo lists no GPU; a container must be given them, as by `apptainer exec --rocm`"
                            : "HIP_VISIBLE_DEVICES names none of the GPUs that rocminfo lists";
}

// All that bears on a trial besides MIOpen's version: HSA's, what checks and times it, and MIOpen's own variables.
std::string runtime_of(const Install& install, const ProgramOutput& rocminfo) {
  Words parts;
  if (const auto line = rocminfo.find("Runtime Version:")) parts.push_back(fmt::format("HSA {}", words(*line).back()));
  parts.emplace_back(install.solver_numbers.empty() ? "MIOpenDriver" : "runner");
  std::ranges::copy_if(install.environment, std::back_inserter(parts),
                       [](const std::string& setting) { return setting.starts_with("MIOPEN_"); });
  return join(parts, "; ");
}

}  // namespace

void inspect(Install& install) {
  const executor::Pulse pulse = [] {};
  const Launcher launcher{install, test_request(0), pulse};
  const Variables inside = variables_behind_prefix(launcher);
  install.environment = minimal_environment(inside, install.programs);
  if (!launcher.run({"test", "-w", launcher.user_dbs()}).status.ok()) {
    throw Error{
        "the scratch folder {} cannot be written behind the prefix; bind it there, or set TMPDIR to a folder "
        "that has the same path on both sides",
        launcher.folder().string()};
  }
  const ProgramOutput version = launcher.run({install.programs.driver, "--version"});
  version.check_status();
  const ProgramOutput rocminfo = launcher.run({"rocminfo"});
  rocminfo.check_status();
  add_gpus(install, inside, read_rocminfo(rocminfo.output), pulse);
  if (!install.gpus.empty()) build_runner(install);
  install.toolchain = {install.gpus.empty() ? std::string{trim(version.output)} : version_in(install.gpus[0].user_db),
                       runtime_of(install, rocminfo)};
}

}  // namespace tunefarm::miopen
