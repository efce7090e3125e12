#include "spec/t1/t1.h"

#include <set>

#include "common/base/text.h"
#include "spec/problem/problem.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "spec/solver/sources.h"
#include "spec/source/signature.h"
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

bool is_opencl(const Entry& kernel) { return to_upper(kernel.at("Language").string()) == "OPENCL"; }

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
  if (const std::string name = to_upper(language.string()); name != "CUDA" && name != "HIP" && !is_opencl(kernel)) {
    language.fail(fmt::format(
        "tunefarm runs CUDA, HIP and OpenCL kernels, not {:?}; port the kernel. `tunefarm space` reads this "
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

// T1 has no key for it. In the stencils of Kernel Tuner's users, this parameter is the time steps of one launch.
std::optional<std::string> work_of(const Entry& kernel, const SpaceSpec& space) {
  if (const std::optional<Entry> given = kernel.find("Work")) return given->expression().text();
  const auto counts_steps = [](const Param& param) {
    return param.axis.name == "temporal_tiling_factor" && param.axis.values.size() > 1 &&
           std::ranges::all_of(param.axis.values,
                               [](const Value& each) { return each.is_integer() && each.integer() > 0; });
  };
  const auto found = std::ranges::find_if(space.params, counts_steps);
  return found == space.params.end() ? std::nullopt : std::optional{found->axis.name};
}

std::string campaign_text(const Campaign& campaign, const std::string& manifest) {
  const CampaignSettings& settings = campaign.settings;
  std::string text = fmt::format("solvers = [{}]\nproblems = [{}]\nstrategy = \"{}\"\n", toml_string(manifest),
                                 toml_string(campaign.problems[0].problem.key), name_of(settings.strategy));
  if (settings.max_configs) text += fmt::format("max_configs = {}\n", *settings.max_configs);
  if (settings.max_time) text += fmt::format("max_time = \"{}s\"\n", settings.max_time->count() / 1e3);
  return text + "# run_timeout = \"10s\"\n";
}

class Translation {
 public:
  explicit Translation(const fs::path& path)
      : path_{path},
        file_{Entry::read(path)},
        space_{read_space(file_.at("ConfigurationSpace"))},
        kernel_{file_.at("KernelSpecification")},
        dialect_{kernel_.find("ProblemSize") ? Dialect::kernel_tuner : Dialect::ktt},
        work_{work_of(kernel_, space_)} {}

  Campaign campaign() {
    check_can_run(kernel_, space_);
    const LaunchSpec launch = read_launch(kernel_, dialect_, space_);
    ArgumentsSpec arguments = read_arguments(kernel_, dialect_, space_, launch.problem_size, path_.parent_path());
    const CampaignSettings settings = read_settings(file_, space_);
    const fs::path source = find_file(kernel_.at("KernelFile"), path_.parent_path());
    BundleBuilder files = BundleBuilder::for_folder(source.parent_path(), ManifestText::name);
    const std::string text =
        in_context(kernel_.at("KernelFile").origin(), [&] { return inline_includes(source.filename(), files); });
    Bundle bundle = files.bundle();
    leave_out_unused_constants(text, arguments.arguments);

    write_top();
    write_params();
    write_primitive(arguments, launch.problem_size);
    write_kernel(source.filename(), launch);
    bundle.files.merge(arguments.files);
    bundle.files[ManifestText::name] = {manifest_.text()};

    const Problem problem = make_problem(primitive_name(), field_order_, fields_);
    return {.name = path_.stem(),
            .solvers = {load(bundle, problem)},
            .problems = {{problem}},
            .settings = settings,
            .summary = fmt::format("{}: a T1 file in {}'s dialect{}{}", path_.string(),
                                   dialect_ == Dialect::ktt ? "KTT" : "Kernel Tuner",
                                   kernel_.list("ReferenceArguments").empty()
                                       ? "; it has no ReferenceArguments, so its trials are unverified"
                                       : "",
                                   work_ ? fmt::format("; times are for each unit of {}", *work_) : "")};
  }

  Draft draft() {
    const Campaign translated = campaign();
    const fs::path folder = fs::absolute(path_).parent_path();
    const std::string stem = path_.stem();
    const fs::path source = find_file(kernel_.at("KernelFile"), path_.parent_path());
    std::string text =
        "# To check the outputs, give [primitive] a `reference` in place of any verify = false.\n"
        "# If configs do unequal work in a launch, say how much in `work`, above the first table.\n" +
        manifest_.text();
    const auto rename = [&](const std::string& from, const std::string& to) {
      if (const std::size_t at = text.find(toml_string(from)); at != std::string::npos)
        text.replace(at, toml_string(from).size(), toml_string(to));
    };
    rename(source.filename(), fs::absolute(source).lexically_normal().lexically_relative(folder.lexically_normal()));
    Draft draft{.campaign = path_.parent_path() / (stem + "-campaign.toml")};
    for (const auto& [name, content] : translated.solvers[0]->bundle.files) {
      if (!name.starts_with(data_prefix) || !name.ends_with(".npy")) continue;
      const std::string own = fmt::format("{}-{}", stem, name.substr(data_prefix.size()));
      rename(name, own);
      draft.files[path_.parent_path() / own] = content.data;
    }
    draft.files[path_.parent_path() / (stem + ".toml")] = text;
    draft.files[draft.campaign] = campaign_text(translated, stem + ".toml");
    return draft;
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

  // Kernel Tuner passes them too, and nothing there minds if the kernel does not take them.
  void leave_out_unused_constants(std::string_view source, std::vector<Argument>& arguments) const {
    const auto is_plain = [](const Argument& each) { return !each.is_constant; };
    const auto others = std::ranges::count_if(arguments, is_plain);
    if (others == std::ssize(arguments)) return;
    for (const Signature& each : signatures_in(source)) {
      if (split(each.name, ':').back() != kernel_name() || std::ssize(each.parameters) != others) continue;
      for (Argument& argument : arguments) argument.is_passed = is_plain(argument);
    }
  }

  void write_top() {
    manifest_.add({"format", "1", file_});
    manifest_.add({"id", toml_string(kernel_name()), kernel_.at("KernelName")});
    manifest_.add({"algorithm", toml_string("t1"), file_});
    if (dialect_ == Dialect::kernel_tuner) manifest_.add({"conventions", toml_string("kernel_tuner"), kernel_});
    if (is_opencl(kernel_)) manifest_.add({"language", toml_string("opencl"), kernel_.at("Language")});
    if (work_) manifest_.add({"work", toml_string(*work_), kernel_.find("Work").value_or(kernel_)});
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
      const std::string_view type = name_of(argument.type);
      const std::string cast = is_floating(argument.type) ? fmt::format("f{}", type.substr(2)) : std::string{type};
      if (!argument.local_bytes.empty()) {
        passed_.emplace_back(toml_string(fmt::format("local({})", argument.local_bytes)), argument.entry);
        continue;
      }
      if (argument.is_scalar) {
        const std::string one = toml_string(fmt::format("{}({})", cast, add_field(name, argument.value)));
        passed_.emplace_back(argument.components == 1 ? one : toml_list(std::vector(argument.components, one)),
                             argument.entry);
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
      if (argument.is_passed)
        passed_.emplace_back(toml_string(argument.is_by_value ? fmt::format("{}(*{})", cast, name) : name),
                             argument.entry);
    }
    manifest_.add({"fields", toml_list(strings_of(field_order_, toml_string)), kernel_});
  }

  void write_kernel(const fs::path& file, const LaunchSpec& launch) {
    manifest_.add_line("[[kernels]]", kernel_);
    manifest_.add({"file", toml_string(file.string()), kernel_.at("KernelFile")});
    manifest_.add({"name", toml_string(kernel_.at("KernelName").string()), kernel_.at("KernelName")});
    for (const Setting& setting : launch.settings) manifest_.add(setting);
    manifest_.add_line("args = [", kernel_);
    for (const auto& [text, entry] : passed_) manifest_.add_line(text + ",", entry);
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
  std::optional<std::string> work_;
  ManifestText manifest_;
  Scope fields_;
  std::vector<std::string> field_order_;
  std::vector<std::pair<std::string, Entry>> passed_;  // In TOML.
};

}  // namespace
}  // namespace t1

bool is_t1_file(const fs::path& path) { return to_lower(path.extension().string()) == ".json"; }

Campaign load_t1_campaign(const fs::path& path) { return t1::Translation{path}.campaign(); }

Draft draft_for_t1(const fs::path& path) { return t1::Translation{path}.draft(); }

Space load_t1_space(const fs::path& path) {
  return t1::read_space(t1::Entry::read(path).at("ConfigurationSpace")).space();
}

}  // namespace tunefarm
