#pragma once

#include <string>
#include <vector>

#include "spec/t1/entry.h"

// Writing the manifest that a T1 file stands for. Private to this folder.
namespace tunefarm::t1 {

// Each gives TOML on one line.
std::string toml_string(std::string_view text);
std::string toml_value(const Value& value);
std::string toml_list(const std::vector<std::string>& values);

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
  [[noreturn]] void blame(const InputError& error) const;

 private:
  std::string text_;
  std::vector<Entry> sources_;
};

}  // namespace tunefarm::t1
