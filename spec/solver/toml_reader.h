#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/base/files.h"
#include "common/domain/value.h"

namespace tunefarm {

// A TOML document, or one table, list or value in it, which knows where it stands. Every error is an InputError of the
// form "file:line: key: what to change".
//
//   const Toml campaign = Toml::read(path);
//   campaign.allow_keys({"name", "problems"});
//   if (const Toml* name = campaign.find("name")) use(name->string());
//   for (const Toml& problem : campaign.at("problems").list()) problem.explained([&] { add(problem.string()); });
class Toml {
 public:
  static constexpr std::size_t largest_file = 1 << 20;

  static Toml read(const fs::path& path);
  // `file` is the name for messages.
  static Toml parse(std::string_view text, const std::string& file);

  [[nodiscard]] bool is_table() const { return kind_ == Kind::table; }
  [[nodiscard]] bool is_list() const { return kind_ == Kind::list; }
  [[nodiscard]] bool is_string() const { return kind_ == Kind::string; }
  [[nodiscard]] bool is_boolean() const { return kind_ == Kind::boolean; }

  // Each getter throws for a value of another type.
  [[nodiscard]] const std::string& string() const;
  [[nodiscard]] std::int64_t integer(std::int64_t least = INT64_MIN) const;
  [[nodiscard]] bool boolean() const;
  // A string, a finite number or a truth value.
  [[nodiscard]] Value scalar() const;
  [[nodiscard]] const std::vector<Toml>& list() const;
  [[nodiscard]] std::vector<std::string> strings() const;

  // For tables. Entries come in the order of the file, and each has its `key`.
  [[nodiscard]] const std::vector<Toml>& entries() const;
  [[nodiscard]] const std::string& key() const { return key_; }
  // Null if the key is absent.
  [[nodiscard]] const Toml* find(std::string_view key) const;
  // The elements of the list, or the entries of the table, under `key`; none if the key is absent.
  [[nodiscard]] std::span<const Toml> list_under(std::string_view key) const;
  [[nodiscard]] std::span<const Toml> entries_under(std::string_view key) const;
  // Throws if the key is absent.
  [[nodiscard]] const Toml& at(std::string_view key) const;
  // Throws, with a suggestion, for any other key.
  void allow_keys(const std::vector<std::string_view>& known) const;

  // "rowsum.toml:12: kernels.block".
  [[nodiscard]] std::string origin() const;
  [[noreturn]] void fail(std::string_view problem) const;

  // Returns `compute()`. An InputError that it throws is thrown again with this place in front, unless it has it.
  template <class Compute>
  auto with_origin(const Compute& compute) const {
    try {
      return compute();
    } catch (const InputError& error) {
      if (std::string_view{error.what()}.starts_with(origin())) throw;
      fail(error.what());
    }
  }

 private:
  enum class Kind { table, list, string, integer, real, boolean, date };
  struct Converter;

  void expect(Kind kind) const;

  Kind kind_ = Kind::table;
  std::string file_;
  long line_ = 1;
  std::string path_;  // The keys from the root, joined by dots.
  std::string key_;
  std::variant<std::int64_t, double, std::string> value_;
  std::vector<Toml> children_;
};

}  // namespace tunefarm
