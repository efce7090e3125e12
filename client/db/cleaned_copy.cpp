#include "client/db/cleaned_copy.h"

#include "common/base/log.h"
#include "miopen/files/rewrite.h"
#include "sysdb/native.h"
#include "sysdb/versions.h"

namespace tunefarm::client {
namespace {

template <class Item>
void remove_shared_items(miopen::Table<Item>& table, const miopen::Table<Item>& other) {
  miopen::remove_items(table, [&](const std::string& key, const Item& item) {
    const Item* const rival = miopen::find_item(other, key, item.solver);
    return rival != nullptr && *rival == item;
  });
}

}  // namespace

void CleanedCopies::write(const fs::path& file, const miopen::Tables& all, miopen::Tables cleaned) {
  const auto [path, draft] = output_.claim(file.filename());
  Combined& result = results_.emplace_back(Combined{path, {path, file}});
  if (std::optional<miopen::Tables> held = miopen::read_output(path, flaws_.reporter())) {
    remove_shared_items(held->find, all.find);
    remove_shared_items(held->perf, all.perf);
    for (const miopen::Unread& unread : all.find_unread) held->find_unread.erase(unread);
    for (const miopen::Unread& unread : all.perf_unread) held->perf_unread.erase(unread);
    TableMerger merger{table_kind_of(path)};
    merger.add(std::move(*held));
    merger.add(std::move(cleaned));
    cleaned = merger.finish(MergeRule::newest, [&](const Conflict& conflict) { result.count(conflict); });
  }
  miopen::rewrite_file(cleaned, draft);
}

void CleanedCopies::write(const fs::path& file, const std::vector<Record>& all, const SystemDb& cleaned) {
  const DbOutput::File copy = output_.claim(file.filename());
  Combined& result = results_.emplace_back(Combined{copy.path, {copy.path, file}});
  if (has_contents(copy.path)) {
    SystemDb held = reading_existing_output([&] { return read_native(copy.path); });
    std::map<std::pair<std::string_view, std::string_view>, const Record*> checked;
    for (const Record& record : all) checked[{record.problem, record.solver}] = &record;
    remove_records(held, [&](const Record& record, const Solver& /*solver*/) {
      const auto rival = checked.find({record.problem, record.solver});
      return rival != checked.end() && *rival->second == record;
    });
    std::vector<StreamedDb> inputs{stream_of(held), stream_of(cleaned)};
    check_one_target(inputs, result);
    const auto count = [&](const Conflict& conflict) { result.count(conflict); };
    return write_native(merge_native(std::move(inputs), MergeRule::newest, count), copy.draft);
  }
  write_native(cleaned, copy.draft);
}

std::int64_t CleanedCopies::write_kernels(const fs::path& file, const miopen::ReportFlaw& report) {
  const DbOutput::File copy = output_.claim(file.filename());
  results_.push_back({copy.path});
  std::int64_t count = 0;
  miopen::write_kernel_db(copy.draft, [&](const miopen::VisitKernel& add) {
    std::vector<miopen::Kernel> faulty;
    const auto add_sound = [&](const miopen::Kernel& kernel) {
      add(kernel);
      ++count;
    };
    miopen::read_kernel_db(file, report, add_sound, [&](const miopen::Kernel& kernel) { faulty.push_back(kernel); });
    if (!miopen::needs_merge(copy.path)) return;
    std::vector<miopen::Kernel> damaged;
    reading_existing_output([&] { miopen::read_kernels_for_rewrite(copy.path, flaws_.reporter(), add, damaged); });
    for (const miopen::Kernel& kernel : damaged) {
      if (std::ranges::count(faulty, kernel) == 0) add(kernel);
    }
  });
  return count;
}

void CleanedCopies::commit() {
  output_.commit();
  for (const Combined& result : results_) {
    warn_of_conflicts(result);
    log::info("the cleaned copy is {}", result.file.string());
  }
}

}  // namespace tunefarm::client
