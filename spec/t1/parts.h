#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spec/campaign/campaign.h"
#include "spec/campaign/toml_text.h"
#include "spec/t1/entry.h"

// The parts of reading a T1 file. Private to this folder.
namespace tunefarm::t1 {

// One key of a table, with its value in TOML, and the part of the T1 file that is to blame for its faults.
struct Setting {
  std::string key;
  std::string value;
  Entry source;
};

// A manifest that remembers which part of the T1 file each line came from.
class ManifestText {
 public:
  // Its name in the bundle.
  static constexpr const char* name = "translated-from-t1.toml";

  void add(const Setting& setting);
  void add_line(std::string_view line, const Entry& source);

  [[nodiscard]] const std::string& text() const { return text_; }

  // Throws `error` again as a fault of the T1 file: of the part behind the line that it names, else behind the first.
  [[noreturn]] void rethrow_at_source(const InputError& error) const;

 private:
  std::string text_;
  std::vector<Entry> sources_;
};

struct Param {
  Entry entry;
  Axis axis;
  std::optional<Value> default_value;  // One of the axis's.
};

struct Condition {
  Entry entry;
  Expression expression;
};

struct SpaceSpec {
  std::vector<Param> params;
  std::vector<Condition> conditions;

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] Space space() const;
  // The number of valid configs. Nothing if counting would take more than a moment.
  [[nodiscard]] std::optional<std::uint64_t> count() const;
  // For an empty space. Throws, naming the conditions that make it so.
  [[noreturn]] void blame_conditions() const;
};

SpaceSpec read_space(const Entry& configuration_space);

enum class Dialect { ktt, kernel_tuner };

bool is_opencl(const Entry& kernel);

struct LaunchSpec {
  std::vector<Setting> settings;  // Of the kernel's table.
  Scope problem_size;             // ProblemSize[0] and so on, where they depend on no parameter.
};

// Adds a condition to `space` for each size that is not positive for all its configs.
LaunchSpec read_launch(const Entry& kernel, Dialect dialect, SpaceSpec& space);

struct Argument {
  Entry entry;
  std::string name;  // As in the file; may be empty.
  DataType type = DataType::fp32;
  bool is_scalar = false;
  bool is_passed = true;
  bool is_constant = false;       // A tensor that is copied to constant memory.
  bool is_by_value = false;       // Such a tensor may stand for a scalar.
  std::int64_t components = 1;    // Of a scalar that is one of OpenCL's vectors.
  std::string local_bytes;        // An expression, if it is local memory.
  Value value;                    // A scalar's value, or a tensor's size in elements of `type`.
  std::vector<Setting> settings;  // Of a tensor's table, but for its size.
};

// Of the names of the .npy files.
inline constexpr std::string_view data_prefix = "translated-from-t1-";

struct ArgumentsSpec {
  std::vector<Argument> arguments;
  std::map<std::string, Bytes> files;  // The .npy files that the settings name.
  std::vector<Setting> verification;   // Of the primitive's table.
};

// `folder` is the T1 file's.
ArgumentsSpec read_arguments(const Entry& kernel, Dialect dialect, const SpaceSpec& space, const Scope& problem_size,
                             const fs::path& folder);

// A file that `entry` names: beside the T1 file, one folder up, or in the working folder.
fs::path find_file(const Entry& entry, const fs::path& folder);

// From Search and Budget.
CampaignSettings read_settings(const Entry& file, const SpaceSpec& space);

}  // namespace tunefarm::t1
