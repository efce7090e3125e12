#include "client/import.h"

#include "client/db/check.h"
#include "client/input.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "coordinator/store/imports.h"
#include "miopen/files/entries.h"
#include "miopen/files/files.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm::client {
namespace {

struct ImportFile {
  fs::path path;
  miopen::FileName name;
};

void add_folder_to_import(const fs::path& folder, std::vector<ImportFile>& files) {
  std::vector<fs::path> paths{fs::directory_iterator{folder}, {}};
  std::ranges::sort(paths);
  const std::size_t before = files.size();
  for (const fs::path& path : paths) {
    const std::optional<miopen::FileName> name = miopen::parse_file_name(path);
    if (name && !name->batch_norm) {
      files.push_back({path, *name});
    } else if (path.extension() != ".time" && path.extension() != ".lock") {
      log::info("passed over {}: it is no convolution's find-db, perf-db or kernel db", path.string());
    }
  }
  if (files.size() == before) throw InputError{"{}: the folder holds none of MIOpen's databases", folder.string()};
}

std::vector<ImportFile> list_import_files(const std::vector<std::string>& paths) {
  std::vector<ImportFile> files;
  for (const fs::path path : paths) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (!fs::exists(status)) throw InputError{"{}: cannot read it: {}", path.string(), error.message()};
    if (fs::is_directory(status)) {
      add_folder_to_import(path, files);
    } else if (files.emplace_back(ImportFile{path, miopen::file_name_of(path)}).name.batch_norm) {
      throw InputError{"{}: the store takes only convolutions from MIOpen; the `db` commands read this file",
                       path.string()};
    }
  }
  std::ranges::stable_sort(files, {}, [](const ImportFile& file) { return file.name.user; });
  return files;
}

template <class Item>
void lay_imported_over(miopen::Table<Item>& under, miopen::Table<Item> over, const fs::path& file) {
  const std::vector<std::string> changes = miopen::changes_between(under, over);
  if (!changes.empty()) {
    log::warn("{}: it replaces {} of earlier files, such as that of {}", file.string(),
              counted(std::ssize(changes), "item"), changes.front());
  }
  miopen::lay_over(under, std::move(over));
}

miopen::FindDb read_measured_times(const fs::path& file, const miopen::ReportFlaw& report) {
  miopen::FindDb db = miopen::read_find_db(file, report);
  if (const std::int64_t dropped = remove_impossible_times(db); dropped > 0) {
    log::warn("{}: left out the {} with no measurement", file.string(), counted(dropped, "item"));
  }
  return db;
}

// Logs each record that is left out or replaced.
miopen::Tables read_import_tables(const ImportSource& source, const miopen::ReportFlaw& report) {
  miopen::Tables tables;
  for (const fs::path& file : source.table_files) {
    if (miopen::file_name_of(file).format == miopen::Format::find_text) {
      lay_imported_over(tables.find, read_measured_times(file, report), file);
    } else {
      lay_imported_over(tables.perf, miopen::read_perf_db(file, report), file);
    }
  }
  return tables;
}

// The key of each problem that the tables know, one a line.
std::string problem_lines(const miopen::Tables& tables) {
  std::string lines;
  std::string last;
  std::int64_t unknown = 0;
  // A problem's entries come together.
  miopen::for_each_entry(tables, [&](const miopen::Entry& entry) {
    if (std::exchange(last, entry.problem) == entry.problem) return;
    if (perf_key_for(entry.problem)) {
      lines += entry.problem + '\n';
    } else {
      ++unknown;
    }
  });
  if (unknown > 0) log::warn("left out {} that cannot be read as a problem", counted(unknown, "key"));
  return lines;
}

}  // namespace

std::vector<ImportSource> find_import_sources(const std::vector<std::string>& paths,
                                              const std::optional<Target>& target) {
  std::vector<ImportSource> sources;
  for (const auto& [path, name] : list_import_files(paths)) {
    const std::optional<Target> named = target ? target : miopen::target_of(name.base);
    if (!named || (named->compute_units == 0 && name.format != miopen::Format::kernels)) {
      throw InputError{"{}: its name does not tell the GPU and its compute units; give --target, such as gfx90a:104",
                       path.string()};
    }
    auto source = std::ranges::find(sources, *named, &ImportSource::target);
    if (source == sources.end()) source = sources.insert(source, {*named, miopen::base_name(*named)});
    // Newer versions of MIOpen spell some counts in hexadecimal.
    const std::string bare = miopen::architecture_name(*named);
    if (name.base == fmt::format("{}{:x}", bare, named->compute_units)) source->base_name = name.base;
    (name.format == miopen::Format::kernels ? source->kernel_files : source->table_files).push_back(path);
  }
  return sources;
}

std::vector<Imported> import_records(sql::Transaction& tx, const std::string& name,
                                     const std::vector<ImportSource>& sources) {
  const CampaignId campaign = store::add_import_campaign(tx, name);
  std::vector<Imported> done;
  miopen::FlawLog flaws;
  bool any = false;
  for (const ImportSource& source : sources) {
    std::vector<std::string> files;
    for (const auto* list : {&source.table_files, &source.kernel_files}) {
      for (const fs::path& file : *list) files.push_back(file.filename());
    }
    const ImportId import = store::add_import(tx, campaign, source.target, source.base_name, files);
    const std::int64_t records = store::add_imported_records(tx, import, read_import_tables(source, flaws.reporter()));
    std::int64_t kernels = 0;
    for (const fs::path& file : source.kernel_files) {
      miopen::read_kernel_db(file, flaws.reporter(), [&](const miopen::Kernel& kernel) {
        store::add_imported_kernel(tx, import, kernel);
        ++kernels;
      });
    }
    any = any || records + kernels > 0;
    done.push_back({campaign, source.target, records, kernels});
  }
  if (!any) throw InputError{"there is no record to import"};
  return done;
}

std::vector<Retuning> enqueue_retuning(sql::Transaction& tx, const std::string& name,
                                       const std::vector<ImportSource>& sources, std::optional<Millis> budget) {
  std::vector<Retuning> done;
  miopen::FlawLog flaws;
  for (const ImportSource& source : sources) {
    if (source.table_files.empty()) continue;
    const ScratchFolder scratch;
    const fs::path list = scratch.path() / source.base_name;
    write_file(list, problem_lines(read_import_tables(source, flaws.reporter())));
    const std::string pattern = fmt::format("miopen:{}:{}", source.target.processor(), source.target.compute_units);
    Campaign campaign = InputOptions{.input = list, .budget = budget, .targets = {pattern}}.load();
    campaign.name = name;
    done.push_back({store::add_campaign(tx, campaign), pattern, std::ssize(campaign.problems)});
  }
  if (done.empty()) throw InputError{"a kernel db names no problems; give a find-db or a perf-db"};
  return done;
}

}  // namespace tunefarm::client
