#include "worker/backends/gpu/library.h"

#include <dlfcn.h>
#include <link.h>

#include "common/base/error.h"

namespace tunefarm::gpu {
namespace {

constexpr int load_flags = RTLD_LAZY | RTLD_LOCAL;

std::optional<Library> under_prefix(const fs::path& prefix, Names names) {
  const std::optional<Library> library = Library::in_folder(prefix / "lib", names);
  return library ? library : Library::in_folder(prefix / "lib64", names);
}

}  // namespace

Library::Library(const fs::path& file) : handle_{dlopen(file.c_str(), load_flags)} {
  link_map* map = nullptr;
  if (handle_ == nullptr || dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) {
    throw Error{"cannot load {}: {}", file.string(), dlerror()};
  }
  path_ = file.has_parent_path() ? file : fs::path{map->l_name};
}

std::optional<Library> Library::in_folder(const fs::path& folder, Names names) {
  for (const char* name : names) {
    if (fs::exists(folder / name)) return Library{folder / name};
  }
  return std::nullopt;
}

std::optional<Library> Library::on_loader_path(Names names) {
  for (const char* name : names) {
    if (dlopen(name, load_flags) != nullptr) return Library{name};
  }
  return std::nullopt;
}

std::string Library::version() const {
  constexpr std::string_view mark = ".so.";
  const std::string name = fs::canonical(path_).filename();
  const std::size_t at = name.find(mark);
  return at == std::string::npos ? "" : name.substr(at + mark.size());
}

bool Library::has(const char* symbol) const { return dlsym(handle_, symbol) != nullptr; }

void* Library::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) throw Error{"{} lacks {}; install a later version", path_.string(), symbol};
  return address;
}

Library find_library(const Toolkit& toolkit) {
  for (const char* variable : toolkit.variables) {
    const std::string prefix = environment(variable);
    if (prefix.empty()) continue;
    if (const auto library = under_prefix(prefix, toolkit.files)) return *library;
    throw Error{"{} is {}, whose lib folder holds no {}; correct or unset it", variable, prefix, toolkit.library};
  }
  if (const auto library = under_prefix(toolkit.usual_prefix, toolkit.files)) return *library;
  if (const auto library = Library::on_loader_path(toolkit.files)) return *library;
  throw Error{"{} is not in {} or on the loader's path; {}, or set {} to its prefix", toolkit.library,
              toolkit.usual_prefix, toolkit.advice, *toolkit.variables.begin()};
}

}  // namespace tunefarm::gpu
