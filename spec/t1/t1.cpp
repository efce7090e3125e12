#include "spec/t1/t1.h"

#include <set>

#include "common/base/text.h"
#include "spec/problem/problem.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "spec/solver/sources.h"
#include "spec/t1/parts.h"

namespace tunefarm {
namespace t1 {

fs::path find_file(const Entry& entry, const fs::path& folder) {
  for (const fs::path& start : {folder, folder / "..", fs::path{}}) {
    std::error_code absent;
    if (fs::is_regular_file(start / entry.string(), absent)) return start / entry.string();
  }
  entry.fail(fmt::format("there is no file {:?} beside this one, one folder up or in the working folder",
                         shorten(entry.string(), 200)));
}

namespace {

// Arguments go by position, so their names in a T1 file may be anything.
class UniqueNames {
 public:
  explicit UniqueNames(const SpaceSpec& space) {
    for (const Param& param : space.params) taken_.insert(param.axis.name);
  }

  std::string take(const std::string& wish, std::size_t position) {
    constexpr std::size_t longest = 64;
    std::string name = is_identifier(wish) && wish.size() <= longest ? wish : fmt::format("argument_{}", position + 1);
    while (!taken_.insert(name).second) name += '_';
    return name;
  }

 private:
  std::set<std::string> taken_{"and",          "or",           "not",         "if",          "else",
                               "in",           "for",          "True",        "False",       "i",
                               "workspace",    "kernel_tuner", "grid_size_x", "grid_size_y", "grid_size_z",
                               "block_size_x", "block_size_y", "block_size_z"};
};

void check_can_run(const Entry& kernel, const SpaceSpec& space) {
  const Entry language = kernel.at("Language");
  if (const std::string name = to_upper(language.string()); name != "CUDA" && name != "HIP") {
    language.fail(
        fmt::format("tunefarm runs CUDA and HIP kernels, not {:?}; port the kernel to HIP. `tunefarm space` reads this "
                    "file as it is",
                    shorten(language.string(), 80)));
  }
  constexpr auto device_settings =
      names("nvml_pwr_limit", "nvml_gr_clock", "nvml_mem_clock", "tegra_gr_clock", "cuda_sm_percentage");
  for (const Param& param : space.params) {
    if (std::ranges::count(device_settings, param.axis.name) == 0) continue;
    param.entry.fail(
        fmt::format("'{}' asks for a change to the device, which tunefarm never makes; remove it", param.axis.name));
  }
}

class Translation {
 public:
  explicit Translation(const fs::path& path)
      : path_{path},
        file_{Entry::read(path)},
        space_{read_space(file_.at("ConfigurationSpace"))},
        kernel_{file_.at("KernelSpecification")},
        dialect_{kernel_.find("ProblemSize") ? Dialect::kernel_tuner : Dialect::ktt} {}

  Campaign campaign() && {
    check_can_run(kernel_, space_);
    const LaunchSpec launch = read_launch(kernel_, dialect_, space_);
    ArgumentsSpec arguments = read_arguments(kernel_, dialect_, space_, launch.problem_size, path_.parent_path());
    const CampaignSettings settings = read_settings(file_, space_);
    const fs::path source = find_file(kernel_.at("KernelFile"), path_.parent_path());
    Bundle bundle = gather_sources(source);

    write_top();
    write_params();
    write_primitive(arguments, launch.problem_size);
    write_kernel(source, launch);
    bundle.files.merge(arguments.files);
    bundle.files[ManifestText::name] = {manifest_.text()};

    const Problem problem = make_problem(primitive_name(), field_order_, fields_);
    return {.name = path_.stem(),
            .solvers = {load(bundle, problem)},
            .problems = {{problem}},
            .settings = settings,
            .summary = fmt::format("{}: a T1 file in {}'s dialect{}", path_.string(),
                                   dialect_ == Dialect::ktt ? "KTT" : "Kernel Tuner",
                                   kernel_.list("ReferenceArguments").empty()
                                       ? "; it has no ReferenceArguments, so its trials are unverified"
                                       : "")};
  }

 private:
  // KernelName without its namespace and template arguments.
  [[nodiscard]] std::string kernel_name() const {
    const Entry entry = kernel_.at("KernelName");
    const std::string_view name = trim(split(split(entry.string(), '<').front(), ':').back());
    if (!is_identifier(name)) entry.fail("write the kernel's name, as C++ names it");
    constexpr std::size_t longest_id = 128;
    return std::string{name.substr(0, longest_id)};
  }

  // The prefix keeps a kernel that is called conv or gemm apart from the built-in primitive.
  [[nodiscard]] std::string primitive_name() const { return "t1_" + kernel_name(); }

  [[nodiscard]] Bundle gather_sources(const fs::path& source) const {
    const auto fetch = [&](const std::string& name) -> std::optional<std::string> {
      const fs::path path = source.parent_path() / name;
      std::error_code absent;
      return fs::is_regular_file(path, absent) ? std::optional{read_file(path, largest_bundle)} : std::nullopt;
    };
    BundleBuilder files{ManifestText::name, fetch};
    in_context(kernel_.at("KernelFile").origin(), [&] { return inline_includes(source.filename(), files); });
    return files.bundle();
  }

  void write_top() {
    manifest_.add({"format", "1", file_});
    manifest_.add({"id", toml_string(kernel_name()), kernel_.at("KernelName")});
    manifest_.add({"algorithm", toml_string("t1"), file_});
    if (dialect_ == Dialect::kernel_tuner) manifest_.add({"conventions", toml_string("kernel_tuner"), kernel_});
    std::vector<std::string> options;
    for (const Entry& option : kernel_.list("CompilerOptions")) {
      if (!trim(option.string()).empty()) options.push_back(toml_string(trim(option.string())));
    }
    if (!options.empty()) manifest_.add({"options", toml_list(options), kernel_.at("CompilerOptions")});
    manifest_.add_line("constraints = [", file_);
    for (const auto& [entry, expression] : space_.conditions)
      manifest_.add_line(toml_string(expression.text()) + ",", entry);
    manifest_.add_line("]", file_);
  }

  void write_params() {
    for (const auto& [entry, axis, default_value] : space_.params) {
      manifest_.add_line("[[params]]", entry);
      manifest_.add({"name", toml_string(axis.name), entry.at("Name")});
      manifest_.add({"values", toml_list(strings_of(axis.values, toml_value)), entry.at("Values")});
      if (default_value) manifest_.add({"default", toml_value(*default_value), entry.at("Default")});
    }
  }

  std::string add_field(std::string name, const Value& value) {
    fields_.emplace(name, value);
    return field_order_.emplace_back(std::move(name));
  }

  // The problem's fields are all the sizes and scalars, so that two shapes of one kernel never share a record.
  void write_primitive(const ArgumentsSpec& spec, const Scope& problem_size) {
    UniqueNames free{space_};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto size = problem_size.find(fmt::format("ProblemSize[{}]", axis));
      if (size != problem_size.end()) add_field(free.take(fmt::format("size_{}", "xyz"[axis]), axis), size->second);
    }
    manifest_.add_line("[primitive]", kernel_);
    manifest_.add({"name", toml_string(primitive_name()), kernel_.at("KernelName")});
    for (const Setting& setting : spec.verification) manifest_.add(setting);
    for (std::size_t position = 0; position < spec.arguments.size(); ++position) {
      const Argument& argument = spec.arguments[position];
      const std::string name = free.take(argument.name, position);
      if (argument.is_scalar) {
        const std::string_view type = name_of(argument.type);
        const std::string cast = is_floating(argument.type) ? fmt::format("f{}", type.substr(2)) : std::string{type};
        passed_.emplace_back(fmt::format("{}({})", cast, add_field(name, argument.value)), argument.entry);
        continue;
      }
      const auto write = [&](const Setting& setting) {
        manifest_.add({fmt::format("tensors.{}.{}", name, setting.key), setting.value, setting.source});
      };
      write({"size",
             toml_string(add_field(free.take((is_identifier(argument.name) ? argument.name : name) + "_size", position),
                                   argument.value)),
             argument.entry});
      std::ranges::for_each(argument.settings, write);
      if (argument.is_passed) passed_.emplace_back(name, argument.entry);
    }
    manifest_.add({"fields", toml_list(strings_of(field_order_, toml_string)), kernel_});
  }

  void write_kernel(const fs::path& source, const LaunchSpec& launch) {
    manifest_.add_line("[[kernels]]", kernel_);
    manifest_.add({"file", toml_string(source.filename().string()), kernel_.at("KernelFile")});
    manifest_.add({"name", toml_string(kernel_.at("KernelName").string()), kernel_.at("KernelName")});
    for (const Setting& setting : launch.settings) manifest_.add(setting);
    manifest_.add_line("args = [", kernel_);
    for (const auto& [text, entry] : passed_) manifest_.add_line(toml_string(text) + ",", entry);
    manifest_.add_line("]", kernel_);
  }

  // All that a worker will evaluate is tried once here, where a fault can still be put in the T1 file's terms.
  [[nodiscard]] std::shared_ptr<const Solver> load(const Bundle& bundle, const Problem& problem) const {
    try {
      std::shared_ptr<const Solver> solver = load_solver(bundle, path_);
      const Instance instance{solver, problem, Target{}};
      if (instance.obstacle()) throw InputError{"{}", *instance.obstacle()};
      static_cast<void>(instance.tensors_with_data());
      const std::optional<Config> config = instance.space().first_valid(/*max_steps=*/1'000'000);
      if (config) static_cast<void>(instance.program(*config));
      return solver;
    } catch (const InputError& error) {
      manifest_.rethrow_at_source(error);
    }
  }

  fs::path path_;
  Entry file_;
  SpaceSpec space_;
  Entry kernel_;
  Dialect dialect_;
  ManifestText manifest_;
  Scope fields_;
  std::vector<std::string> field_order_;
  std::vector<std::pair<std::string, Entry>> passed_;
};

}  // namespace
}  // namespace t1

bool is_t1_file(const fs::path& path) { return to_lower(path.extension().string()) == ".json"; }

Campaign load_t1_campaign(const fs::path& path) { return t1::Translation{path}.campaign(); }

Space load_t1_space(const fs::path& path) {
  return t1::read_space(t1::Entry::read(path).at("ConfigurationSpace")).space();
}

}  // namespace tunefarm
