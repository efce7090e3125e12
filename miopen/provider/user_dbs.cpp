#include "miopen/provider/user_dbs.h"

#include "miopen/files/files.h"
#include "miopen/files/names.h"
#include "miopen/provider/tasks.h"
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
  const auto record = db.find(launcher.problem());
  if (record == db.end()) {
    printed.fail(Fault::launch_failed, fmt::format("calls this problem {}", db.begin()->first));
  }
  return record->second;
}

std::optional<std::string> tuned_config(const Launcher& launcher, const ProgramOutput& printed,
                                        const std::string& solver) {
  const std::string key = perf_key(from_find_key(launcher.problem()));
  for (const fs::path& file : files_in(launcher.user_dbs(), {Format::perf_text, Format::perf_sqlite})) {
    const PerfDb db = read_user_db(read_perf_db, file, printed);
    if (const PerfItem* item = find_item(db, key, solver)) return item->config;
    if (!db.empty() && !db.contains(key)) {
      printed.fail(Fault::launch_failed, fmt::format("stored its config under {}, not {}", db.begin()->first, key));
    }
  }
  return std::nullopt;
}

void seed_config(const Launcher& launcher, const MiopenCall& call) {
  PerfDb db;
  if (!call.config.empty()) db[perf_key(from_find_key(call.problem))] = {{call.solver, call.config}};
  const fs::path text = launcher.user_dbs() / (launcher.gpu().user_db + ".udb.txt");
  write_perf_db(db, text);
  // A running MIOpen reads the file again if this time is later than its last reading.
  write_file(text.string() + ".time", std::to_string(INT64_MAX / 2));
  write_perf_db(db, launcher.user_dbs() / (launcher.gpu().base_name() + "_1.1.0.udb"));
}

std::string user_db_after_test(const Launcher& launcher) {
  std::ignore = survey_with_find(launcher, {{std::string{executor::miopen_test_solver}}});
  const std::optional<fs::path> file = user_find_db(launcher);
  if (!file) throw Failure{Fault::launch_failed, "it has no solver for a tiny convolution"};
  return file->stem().stem();
}

}  // namespace tunefarm::miopen
