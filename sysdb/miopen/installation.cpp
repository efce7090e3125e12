#include "sysdb/miopen/installation.h"

#include "sysdb/miopen/files.h"
#include "sysdb/miopen/names.h"

namespace tunefarm::miopen {

Installation::Installation(const fs::path& folder) : folder_{folder} {
  const auto is_system_db = [](const fs::path& file) {
    const std::optional<FileName> name = parse_file_name(file);
    return name && !name->user;
  };
  try {
    // A folder that is not the right one may be vast, so its top is looked at first.
    if (std::ranges::none_of(fs::directory_iterator{folder}, is_system_db)) {
      throw InputError{"'{}' holds none of MIOpen's system DBs; name a folder such as /opt/rocm/share/miopen/db",
                       folder.string()};
    }
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator{folder}) {
      if (entry.is_regular_file()) files_.push_back(entry.path().lexically_relative(folder));
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError{"cannot read the folder '{}': {}", folder.string(), error.code().message()};
  }
  std::ranges::sort(files_);
}

std::optional<std::string> Installation::base_name_for(const Target& target) const {
  const std::string usual = base_name(target);
  std::optional<std::string> found;
  for (const fs::path& file : files_) {
    const std::optional<FileName> name = parse_file_name(file);
    if (!name || name->user || file.has_parent_path() || !name->base.starts_with("gfx")) continue;
    const std::optional<Target> named = target_of(name->base);
    if (named && base_name(*named) == usual && found != usual) found = name->base;
  }
  return found;
}

std::optional<fs::path> Installation::find(const std::string& name) const {
  for (const std::string& spelled : {name, name + ".bz2"}) {
    if (std::ranges::binary_search(files_, fs::path{spelled})) return folder_ / spelled;
  }
  return std::nullopt;
}

Tables Installation::read_tables(const std::string& base) const {
  // Its times of 0 are AMD's, and stay unless they would hide a record of ours.
  const auto report = [](const Flaw& flaw) {
    if (flaw.kind != Flaw::Kind::impossible_time) log_flaw(flaw);
  };
  Tables tables;
  if (const auto file = find(system_file_name(base, Format::find_text))) tables.find = read_find_db(*file, report);
  for (const Format format : {Format::perf_sqlite, Format::perf_text}) {
    const std::optional<fs::path> file = find(system_file_name(base, format));
    if (!file) continue;
    for (auto& [key, items] : read_perf_db(*file, report)) {
      for (PerfItem& item : items) put_item(tables.perf[key], std::move(item));
    }
  }
  return tables;
}

void Installation::read_kernels(const std::string& base, const VisitKernel& visit) const {
  std::optional<fs::path> file = find(system_file_name(base, Format::kernels));
  // As MIOpen does.
  if (const auto target = target_of(base); !file && target) {
    const std::optional<std::string> whole_arch = base_name_for({.backend = Backend::miopen, .arch = target->arch});
    if (whole_arch) file = find(system_file_name(*whole_arch, Format::kernels));
  }
  if (file) read_kernel_db(*file, log_flaw, visit);
}

std::vector<fs::path> Installation::copy_into(const fs::path& folder, const std::set<fs::path>& replaced) const {
  std::vector<fs::path> copied;
  for (const fs::path& file : files_) {
    if (replaced.contains(file) || (file.extension() == ".bz2" && replaced.contains(file.stem()))) continue;
    fs::create_directories((folder / file).parent_path());
    replace_file(folder / file, [&](const fs::path& draft) { fs::copy_file(folder_ / file, draft); });
    copied.push_back(file);
  }
  return copied;
}

}  // namespace tunefarm::miopen
