#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/base/embedded.h"
#include "spec/solver/solver.h"

// Gathering a solver's files. Private to this folder.
namespace tunefarm {

const EmbeddedFiles& embedded_solvers();

// The files of built-in primitives go by names such as "builtin:conv/primitive.toml".
inline constexpr std::string_view builtin_prefix = "builtin:";

// In bytes. A bundle must fit in one message, as base64.
inline constexpr std::size_t largest_bundle = 24 << 20;
inline constexpr std::size_t largest_source = 8 << 20;  // With its includes in place.

// Fetches files by their names relative to the manifest, and keeps each in a bundle.
class BundleBuilder {
 public:
  using Fetch = std::function<std::optional<std::string>(const std::string& name)>;

  BundleBuilder(std::string manifest_name, Fetch fetch);
  static BundleBuilder for_folder(const fs::path& folder, std::string manifest_name);

  // Null if there is no such file. Throws InputError once the bundle is too large.
  const std::string* find(const std::string& name);
  // For a file that the reader makes itself. An empty one is not kept.
  void put(const std::string& name, std::string content);
  [[nodiscard]] const Bundle& bundle() const { return bundle_; }

 private:
  Bundle bundle_;
  Fetch fetch_;
  std::size_t size_ = 0;
};

// The name of the file that `relative` means when it is written in the file `from`.
std::string name_beside(const std::string& from, const std::string& relative);

// The text of the file `name`, which exists, with its local includes in place and #line directives that keep a
// compiler's messages true. Throws InputError.
std::string inline_includes(const std::string& name, BundleBuilder& files);

// What follows each #include of `text`, whatever #if it stands under.
std::vector<std::string_view> include_operands(std::string_view text);

}  // namespace tunefarm
