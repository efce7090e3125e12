#include "miopen/files/installation.h"

#include "common/base/file_batch.h"
#include "miopen/files/rewrite.h"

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
      fs::path file = entry.path().lexically_relative(folder);
      // The folder may be an earlier export's.
      if (entry.is_regular_file() && !file.native().starts_with(private_file_prefix)) files_.push_back(std::move(file));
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

Tables Installation::read_tables(const std::string& base, const ReportFlaw& report) const {
  Tables tables;
  for (const Format format : {Format::find_text, Format::perf_sqlite, Format::perf_text}) {
    if (const auto file = find(system_file_name(base, format))) lay_over(tables, read_for_rewrite(*file, report));
  }
  return tables;
}

void Installation::read_kernels(const std::string& base, const ReportFlaw& report, const VisitKernel& visit,
                                std::vector<Kernel>& damaged) const {
  std::optional<fs::path> file = find(system_file_name(base, Format::kernels));
  // As MIOpen does.
  if (const auto target = target_of(base); !file && target) {
    const std::optional<std::string> whole_arch = base_name_for({.backend = target->backend, .arch = target->arch});
    if (whole_arch) file = find(system_file_name(*whole_arch, Format::kernels));
  }
  if (file) read_kernels_for_rewrite(*file, report, visit, damaged);
}

}  // namespace tunefarm::miopen
