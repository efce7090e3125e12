#include "common/base/log.h"
#include "common/base/text.h"
#include "spec/t1/parts.h"

namespace tunefarm::t1 {
namespace {

constexpr auto axis_keys = names("X", "Y", "Z");

class LaunchReader {
 public:
  LaunchReader(const Entry& kernel, SpaceSpec& space) : kernel_{kernel}, space_{space}, valid_{space.count()} {
    if (valid_ == 0) space.blame_conditions();
  }

  LaunchSpec read(Dialect dialect) && {
    if (dialect == Dialect::kernel_tuner) {
      read_problem_size();
      read_divisors();
    } else {
      read_local_and_global_size();
    }
    if (const auto bytes = kernel_.find("SharedMemory"); bytes && !is_opencl(kernel_)) {
      launch_.settings.push_back({"shared_bytes", toml_string(at_least(0, *bytes)), *bytes});
    }
    return std::move(launch_);
  }

 private:
  // Leaves out the configs that fail `test`: they cannot be launched.
  void require(const Entry& size, const std::string& test, std::string_view requirement) {
    space_.conditions.push_back({size, Expression{test, size.origin()}});
    const std::optional<std::uint64_t> left = space_.count();
    if (left == 0) size.expression().fail(fmt::format("the result must be {}, and is not for any config", requirement));
    if (!left || !valid_) return;
    if (left == valid_) {
      space_.conditions.pop_back();
    } else {
      log::warn("{}: leaving out {} for which this is not {}", size.origin(),
                counted(static_cast<long long>(*valid_ - *left), "config"), requirement);
    }
    valid_ = left;
  }

  std::string text_of(const Entry& size) const {
    const Expression expression = size.expression();
    expression.check_names(space_.names());
    return expression.text();
  }

  // Both tuners cut off a fraction.
  std::string at_least(int least, const Entry& size) {
    const std::string text = fmt::format("int({})", text_of(size));
    require(size, fmt::format("{} >= {}", text, least), fmt::format("at least {}", least));
    return text;
  }

  void read_problem_size() {
    const Entry whole = kernel_.at("ProblemSize");
    const std::vector<Entry> extents = kernel_.list("ProblemSize");
    if (extents.empty() || extents.size() > axis_keys.size()) whole.fail("list one, two or three sizes");
    std::vector<std::string> sizes;
    for (const Entry& extent : extents) {
      const std::string name = fmt::format("ProblemSize[{}]", sizes.size());
      const Expression size{at_least(1, extent)};
      if (size.names().empty()) launch_.problem_size.emplace(name, size.evaluate(Scope{}));
      if (size.names().empty() && !whole.is_list()) launch_.problem_size.emplace("ProblemSize", size.evaluate(Scope{}));
      sizes.push_back(toml_string(size.text()));
    }
    launch_.settings.push_back({"problem_size", toml_list(sizes), whole});
  }

  // Whether there is surely no fraction to cut off, so that it can stay as it is written.
  [[nodiscard]] bool is_whole(const Entry& size) const {
    const std::string text = text_of(size);
    const auto param = std::ranges::find(space_.params, text, [](const Param& each) { return each.axis.name; });
    return param == space_.params.end() ? Value::parse(text).is_integer()
                                        : std::ranges::all_of(param->axis.values, &Value::is_integer);
  }

  void read_divisors() {
    for (const std::string_view axis : axis_keys) {
      const std::string key = fmt::format("GridDiv{}", axis);
      // To Kernel Tuner, an empty list is as none.
      if (kernel_.list(key).empty()) continue;
      std::vector<std::string> divisors;
      for (const Entry& divisor : kernel_.list(key)) {
        const std::string text = is_whole(divisor) ? text_of(divisor) : fmt::format("int({})", text_of(divisor));
        require(divisor, fmt::format("({}) > 0", text), "positive");
        divisors.push_back(toml_string(text));
      }
      launch_.settings.push_back({"grid_div_" + to_lower(axis), toml_list(divisors), kernel_.at(key)});
    }
  }

  std::vector<std::string> extent(const Entry& sizes) {
    std::vector<std::string> texts;
    for (const std::string_view axis : axis_keys) {
      const std::optional<Entry> size = axis == "X" ? sizes.at(axis) : sizes.find(axis);
      texts.push_back(size ? at_least(1, *size) : "1");
    }
    return texts;
  }

  void read_local_and_global_size() {
    const std::optional<Entry> unit = kernel_.find("GlobalSizeType");
    const bool counts_threads = unit ? unit->choice(names("OpenCL", "CUDA", "HIP", "Vulkan")) == 0 : is_opencl(kernel_);
    std::vector<std::string> block = extent(kernel_.at("LocalSize"));
    std::vector<std::string> grid = extent(kernel_.at("GlobalSize"));
    for (std::size_t axis = 0; axis < axis_keys.size(); ++axis) {
      grid[axis] = toml_string(counts_threads ? fmt::format("ceil_div({}, {})", grid[axis], block[axis]) : grid[axis]);
      block[axis] = toml_string(block[axis]);
    }
    launch_.settings.push_back({"block", toml_list(block), kernel_.at("LocalSize")});
    launch_.settings.push_back({"grid", toml_list(grid), kernel_.at("GlobalSize")});
  }

  const Entry& kernel_;
  SpaceSpec& space_;
  std::optional<std::uint64_t> valid_;
  LaunchSpec launch_;
};

}  // namespace

LaunchSpec read_launch(const Entry& kernel, Dialect dialect, SpaceSpec& space) {
  return LaunchReader{kernel, space}.read(dialect);
}

}  // namespace tunefarm::t1
