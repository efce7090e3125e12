#include "miopen/provider/user_dbs.h"

#include "miopen/files/files.h"
#include "miopen/files/kernels.h"
#include "miopen/files/names.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm::miopen {
namespace {

std::vector<fs::path> files_in(const fs::path& folder, std::initializer_list<Format> formats) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator{folder}) {
    const std::optional<FileName> name = parse_file_name(entry.path());
    if (name && !name->batch_norm && std::ranges::count(formats, name->format) > 0) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

template <class Read>
auto read_user_db(const Read& read, const fs::path& file, const ProgramOutput& printed) {
  try {
    return read(file, [](const Flaw& flaw) {
      if (flaw.kind != Flaw::Kind::impossible_time) throw InputError{"{}", flaw.describe()};
    });
  } catch (const InputError& error) {
    printed.fail(Fault::launch_failed, fmt::format("left a damaged user db: {}", error.what()));
  }
}

}  // namespace

std::optional<fs::path> user_find_db(const Launcher& launcher) {
  const std::vector<fs::path> files = files_in(launcher.user_dbs(), {Format::find_text});
  return files.empty() ? std::nullopt : std::optional{files.front()};
}

std::vector<FindItem> found_items(const Launcher& launcher, const ProgramOutput& printed) {
  const std::optional<fs::path> file = user_find_db(launcher);
  const FindDb db = file ? read_user_db(read_find_db, *file, printed) : FindDb{};
  if (db.empty()) printed.fail(Fault::launch_failed, "left no record in its user find-db");
  const auto record = db.find(launcher.request().problem);
  if (record == db.end()) {
    printed.fail(Fault::launch_failed, fmt::format("calls this problem {}; tune that key instead", db.begin()->first));
  }
  return record->second;
}

std::optional<std::string> tuned_config(const Launcher& launcher, const ProgramOutput& printed,
                                        const std::string& solver) {
  const std::string key = perf_key(from_find_key(launcher.request().problem));
  for (const fs::path& file : files_in(launcher.user_dbs(), {Format::perf_text, Format::perf_sqlite})) {
    const PerfDb db = read_user_db(read_perf_db, file, printed);
    if (const PerfItem* item = find_item(db, key, solver)) return item->config;
    if (!db.empty() && !db.contains(key)) {
      printed.fail(Fault::launch_failed, fmt::format("stored its config under {}, not {}", db.begin()->first, key));
    }
  }
  return std::nullopt;
}

void seed_config(const Launcher& launcher, const std::string& solver, const std::string& config) {
  const PerfDb db{{perf_key(from_find_key(launcher.request().problem)), {{solver, config}}}};
  const std::string& name = launcher.device().user_db;
  write_perf_db(db, launcher.user_dbs() / (name + ".udb.txt"));
  write_perf_db(db, launcher.user_dbs() / (name.substr(0, name.find('.')) + "_1.1.0.udb"));
}

std::optional<executor::MiopenKernels> cached_kernels(const Launcher& launcher) {
  const std::vector<fs::path> caches = files_in(launcher.cache(), {Format::kernels});
  if (caches.empty()) return std::nullopt;
  const fs::path file = launcher.folder() / "kernels.kdb";
  executor::MiopenKernels kernels;
  write_kernel_db(file, [&](const VisitKernel& write) {
    for (const fs::path& cache : caches) {
      read_kernel_db(cache, FlawLog{}.reporter(), [&](const Kernel& kernel) {
        kernels.names.push_back(kernel.name);
        write(kernel);
      });
    }
  });
  // Without them, the application only has to compile them once more.
  if (kernels.names.empty() || fs::file_size(file) > largest_code_object) return std::nullopt;
  kernels.db = {read_file(file, largest_code_object)};
  return kernels;
}

}  // namespace tunefarm::miopen
