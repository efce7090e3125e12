#include "client/db/parts.h"

#include <cstring>
#include <tuple>

#include "common/base/log.h"
#include "common/base/text.h"
#include "miopen/files/entries.h"
#include "miopen/files/files.h"
#include "miopen/files/names.h"
#include "sysdb/streamed.h"

namespace tunefarm::client {
namespace {

using miopen::Format;

std::vector<fs::path> database_files_in(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder.empty() ? "." : folder, error}) {
    const fs::path name = entry.path().filename();
    if (is_database_name(name) && !name.native().starts_with('.')) files.push_back(folder / name);
  }
  std::ranges::sort(files);
  return files;
}

// Lower is better. Of equals, the first by name is taken, and so HIP before OpenCL.
auto preference_of(const fs::path& file) {
  const miopen::FileName name = miopen::file_name_of(file);
  return std::tuple{name.user, name.format, name.compressed};
}

void fill_role(std::optional<fs::path>& role, std::optional<fs::path> file) {
  if (!file) return;
  // A user's folder may hold the files of several builds of MIOpen.
  const auto is_of_newer_build = [&] {
    return miopen::file_name_of(*file).user && preference_of(*file) == preference_of(*role) &&
           strverscmp(file->c_str(), role->c_str()) > 0;
  };
  if (!role || preference_of(*file) < preference_of(*role) || is_of_newer_build()) std::swap(role, file);
  if (file) log::warn("{} is passed over for {}; to use it, name the file", file->string(), role->filename().string());
}

}  // namespace

bool is_native_name(const fs::path& path) { return path.extension() == ".tfdb"; }

bool is_database_name(const fs::path& path) { return is_native_name(path) || miopen::parse_file_name(path); }

std::vector<fs::path> database_files(const fs::path& path) {
  std::error_code error;
  const bool is_folder = fs::is_directory(path, error);
  std::vector<fs::path> files = is_folder ? database_files_in(path, error) : std::vector{path};
  if (error) throw InputError{"{}: cannot read it: {}", path.string(), error.message()};
  if (files.empty()) throw InputError{"{}: the folder holds no .tfdb file and none of MIOpen's", path.string()};
  return files;
}

Part part_of(const fs::path& file) {
  if (is_native_name(file)) return {.base = file.stem(), .native = file};
  try {
    const miopen::FileName name = miopen::file_name_of(file);
    Part part{name.base, name.batch_norm};
    (name.format == Format::find_text ? part.find : is_perf_db(name.format) ? part.perf : part.kernels) = file;
    return part;
  } catch (const InputError& error) {
    throw InputError{"{}; a native one ends in .tfdb", error.what()};
  }
}

std::vector<Part> parts_of(const fs::path& path) {
  std::vector<Part> parts;
  for (const fs::path& file : database_files(path)) {
    const Part found = part_of(file);
    const auto part = std::ranges::find_if(parts, [&](const Part& each) { return each.goes_with(found); });
    if (part == parts.end()) {
      parts.push_back(found);
      continue;
    }
    if (found.native) part->native = found.native;
    for (const auto role : {&Part::find, &Part::perf, &Part::kernels}) fill_role(*part.*role, found.*role);
  }
  return parts;
}

std::optional<fs::path> partner_of(const fs::path& file) {
  const auto own = miopen::parse_file_name(file);
  if (!own || own->batch_norm || own->format == Format::kernels) return std::nullopt;
  std::error_code ignored;
  std::vector<fs::path> others = database_files_in(file.parent_path(), ignored);
  std::erase_if(others, [&](const fs::path& other) {
    const auto name = miopen::parse_file_name(other);
    return !name || name->base != own->base || name->user != own->user || name->batch_norm ||
           name->format == Format::kernels || is_perf_db(name->format) == is_perf_db(own->format);
  });
  if (others.empty()) return std::nullopt;
  // A user's folder may hold the files of several builds of MIOpen, whose names differ in the version.
  return *std::ranges::min_element(others, {}, [&](const fs::path& other) {
    const auto shared = std::ranges::mismatch(other.native(), file.native()).in1 - other.native().begin();
    return std::pair{-shared, preference_of(other)};
  });
}

miopen::Tables read_tables(const Part& part, const miopen::ReportFlaw& report) {
  if (part.native && !part.find && !part.perf) return miopen::tables_of(stream_native(*part.native));
  miopen::Tables tables;
  if (part.find) tables.find = miopen::read_find_db(*part.find, report);
  if (part.perf) tables.perf = miopen::read_perf_db(*part.perf, report);
  // An empty file is valid, but is more often left by a failed copy.
  if (part.find && tables.find.empty()) log::warn("{} has no records", part.find->string());
  if (part.perf && tables.perf.empty()) log::warn("{} has no records", part.perf->string());
  return tables;
}

void read_partner(const fs::path& partner, miopen::Tables& tables) {
  std::int64_t flaws = 0;
  miopen::Tables read = read_tables(part_of(partner), [&](const miopen::Flaw& /*flaw*/) { ++flaws; });
  tables.find.merge(read.find);
  tables.perf.merge(read.perf);
  log::info("consulted {}{}", partner.string(),
            flaws == 0 ? "" : fmt::format(", in which `tunefarm db check` finds {}", counted(flaws, "fault")));
}

}  // namespace tunefarm::client
