#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "common/base/files.h"

namespace tunefarm::gpu {

// A C function that returns a status, with 0 for success.
template <class... Args>
struct Function {
  const char* name = "";
  int (*address)(Args...) = nullptr;
};

// File or symbol names, in order of preference.
using Names = std::initializer_list<const char*>;

// A shared library. It stays loaded until the process ends, because GPU runtimes leave threads running.
class Library {
 public:
  // Throws Error if `file` cannot be loaded.
  explicit Library(const fs::path& file);

  // These give nothing if no file has one of the names.
  static std::optional<Library> in_folder(const fs::path& folder, Names names);
  static std::optional<Library> on_loader_path(Names names);

  // As it was found, with links unresolved.
  [[nodiscard]] const fs::path& path() const { return path_; }
  // What follows ".so." in the name of the real file: "6.3.42134".
  [[nodiscard]] std::string version() const;

  [[nodiscard]] bool has(const char* symbol) const;
  // Throws Error if the library lacks it.
  [[nodiscard]] void* address_of(const char* symbol) const;

  template <class... Args>
  void bind(Function<Args...>& function, const char* symbol) const {
    function = {symbol, reinterpret_cast<int (*)(Args...)>(address_of(symbol))};
  }

 private:
  void* handle_;
  fs::path path_;
};

// Where to look for a vendor's compiler library.
struct Toolkit {
  const char* library;  // For messages.
  Names files;
  Names variables;  // Each may name the install's prefix.
  const char* usual_prefix;
  const char* advice;  // How to get it.
};

// Looks only under the first variable that is set; with none, under the usual prefix and then on the loader's path.
// Throws Error with the advice.
Library find_library(const Toolkit& toolkit);

}  // namespace tunefarm::gpu
