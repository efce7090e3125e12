#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/files.h"
#include "spec/expression/expression.h"

// Private to this folder.
namespace tunefarm::t1 {

// A T1 file, or one value in it, which knows where it stands. Every error is an InputError of the form
// "file: KernelSpecification.Arguments[1].Size: what to change".
class Entry {
 public:
  static Entry read(const fs::path& path);

  // A key whose value is null counts as absent.
  [[nodiscard]] std::optional<Entry> find(std::string_view key) const;
  [[nodiscard]] Entry at(std::string_view key) const;
  // The elements of the list under `key`; none if it is absent. A lone value stands for a list of one.
  [[nodiscard]] std::vector<Entry> list(std::string_view key) const;

  [[nodiscard]] bool is_string() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] const std::string& string() const;
  // A string, a number or a truth value.
  [[nodiscard]] Value scalar() const;
  // From a string or a number.
  [[nodiscard]] Expression expression() const;
  // A number, which may be written as a string.
  [[nodiscard]] Value number(const Scope& scope = {}) const;
  // The position of this string among `words`, whatever its case.
  [[nodiscard]] std::size_t choice(std::span<const std::string_view> words) const;

  [[nodiscard]] std::string origin() const;
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  [[nodiscard]] Entry child(const nlohmann::json& json, std::string path) const;

  std::shared_ptr<const nlohmann::json> json_;  // Keeps the whole document alive.
  std::string file_;
  std::string path_;
};

}  // namespace tunefarm::t1
