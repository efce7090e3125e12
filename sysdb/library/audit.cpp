#include "sysdb/library/audit.h"

#include "sysdb/library/chooser.h"

namespace tunefarm::library {
namespace {

// A file that cannot be read is a fault of its own, and must not hide those of the others.
bool is_readable_for(const fs::path& path, const Target& target) {
  try {
    return NativeFile{path}.target() == target;
  } catch (const FileError&) {
    return false;
  }
}

std::optional<std::string> why_unusable_in(const Catalog& catalog, const NativeFile& file, const Record& record) {
  if (auto why = catalog.why_passed_over(record.solver_bundle)) return why;
  try {
    const Problem problem = catalog.read_problem(record.problem);
    if (problem.key != record.problem) return fmt::format("lookups spell its problem {}", problem.key);
    return Chooser{catalog, problem, {}}.why_unusable(file, record);
  } catch (const FileError&) {
    throw;
  } catch (const InputError& error) {
    return error.what();
  }
}

}  // namespace

RecordAudit audit_records(const fs::path& file, std::span<const fs::path> opened,
                          std::span<const std::string> manifests) {
  const Target target = NativeFile{file}.target();
  if (!traits_of(target.backend).runs_kernels()) return [](const Record& /*record*/) { return std::nullopt; };
  std::vector<std::string> paths;
  for (const fs::path& path : opened) {
    if (is_readable_for(path, target)) paths.push_back(path);
  }
  const auto catalog =
      std::make_shared<const Catalog>(paths, Device{target.arch, target.product, target.compute_units}, manifests);
  const NativeFile* own = std::ranges::find(catalog->files(), file, &NativeFile::path)->get();
  return [catalog, own](const Record& record) { return why_unusable_in(*catalog, *own, record); };
}

}  // namespace tunefarm::library
