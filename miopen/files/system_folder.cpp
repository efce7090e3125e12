#include "miopen/files/system_folder.h"

#include <ranges>

#include "common/domain/plan.h"
#include "miopen/files/kernel_options.h"
#include "miopen/files/rewrite.h"
#include "miopen/files/storage.h"

namespace tunefarm::miopen {
namespace {

constexpr std::array table_formats{Format::find_text, Format::perf_text, Format::perf_sqlite};

fs::path ledger_name() { return fmt::format("{}ledger", private_file_prefix); }

// The base name, if this is one of the four files that an export writes for it.
std::optional<std::string> device_of(const fs::path& file) {
  const std::optional<FileName> name = parse_file_name(file);
  if (!name || name->format == Format::perf_legacy || system_file_name(name->base, name->format) != file.native())
    return std::nullopt;
  return name->base;
}

// The kernel db that MIOpen opens if there is none with this base name.
std::optional<fs::path> fallback_kernel_db(const std::string& name) {
  const std::optional<Target> target = target_of(name);
  if (!target || target->compute_units == 0) return std::nullopt;
  return system_file_name(architecture_name(*target), Format::kernels);
}

}  // namespace

SystemFolder::SystemFolder(const fs::path& folder, const Installation* base, ReportFlaw report)
    : folder_{folder},
      base_{base},
      report_{std::move(report)},
      batch_{folder},
      ledger_{reading_existing_output([&] { return read_ledger(folder / ledger_name()); })} {}

// Cached, and read in pieces, because a kernel db may hold gigabytes.
const Hash& SystemFolder::hash_of_file(const fs::path& path) {
  if (const auto known = hashes_.find(path); known != hashes_.end()) return known->second;
  const ReadChunk read = chunks_of_file(path);
  Hasher hasher;
  for (std::string_view chunk = read(); !chunk.empty(); chunk = read()) hasher.add(hash_of(chunk).hex);
  return hashes_[path] = hasher.finish();
}

// Whether it is as an earlier export copied it, or as today's base has it.
bool SystemFolder::is_from_base(const fs::path& file) {
  if (!fs::is_regular_file(folder_ / file)) return false;
  const auto copy = ledger_.copies.find(file);
  if (copy != ledger_.copies.end() && copy->second == hash_of_file(folder_ / file)) return true;
  return base_ != nullptr && std::ranges::binary_search(base_->files(), file) &&
         hash_of_file(base_->folder() / file) == hash_of_file(folder_ / file);
}

void SystemFolder::check_no_link_to_base(const fs::path& file) const {
  if (base_ == nullptr || !fs::is_symlink(folder_ / file)) return;
  if (*fs::weakly_canonical(folder_ / file).lexically_relative(fs::canonical(base_->folder())).begin() == "..") return;
  throw InputError{"{} is a link into --base, which is only read; remove the link", (folder_ / file).string()};
}

fs::path SystemFolder::draft_of(const fs::path& file) {
  written_.insert(file);
  return batch_.draft_of(file);
}

void SystemFolder::remove(const fs::path& file) {
  written_.erase(file);
  batch_.remove(file);
}

std::vector<fs::path> SystemFolder::add_device(const DeviceExport& exported) {
  added_devices_.insert(exported.name);
  for (const Format format : {Format::find_text, Format::perf_text, Format::perf_sqlite, Format::kernels}) {
    check_no_link_to_base(system_file_name(exported.name, format));
  }
  std::array<Tables, table_formats.size()> held;
  std::array<fs::path, table_formats.size()> files;
  for (std::size_t i = 0; i < files.size(); ++i) {
    files[i] = system_file_name(exported.name, table_formats[i]);
    if (base_ != nullptr && is_from_base(files[i])) continue;
    held[i] = read_output(folder_ / files[i], report_).value_or(Tables{});
  }
  ExportMerger merger{exported, ledger_.devices[exported.name],
                      base_ != nullptr ? std::optional{base_->read_tables(exported.name, report_)} : std::nullopt,
                      held[0].find};
  for (std::size_t i = 0; i < files.size(); ++i) {
    reading_existing_output([&] { merger.add_existing(std::move(held[i]), is_from_base(files[i])); });
  }
  const Tables tables = merger.assemble();
  std::vector<fs::path> written;
  if (merger.has_new_entries() || std::ranges::any_of(files, [&](const fs::path& file) { return is_changed(file); })) {
    written = write_tables(exported.name, tables);
  }
  const bool has_kernels = write_kernels(exported, merger);
  if (written.empty() && !has_kernels) {
    ledger_.devices.erase(exported.name);
    return {};
  }
  ledger_.devices[exported.name] = merger.ledger();
  if (!merger.has_new_entries()) written.clear();
  if (has_kernels && (merger.has_new_entries() || exported.imported_kernels)) {
    written.push_back(folder_ / system_file_name(exported.name, Format::kernels));
  }
  return written;
}

// A build of MIOpen reads only one of the two perf-dbs, and which cannot be told from here.
std::vector<fs::path> SystemFolder::write_tables(const std::string& name, const Tables& tables) {
  std::vector<fs::path> written;
  for (const Format format : table_formats) {
    const fs::path file = system_file_name(name, format);
    const bool is_find = format == Format::find_text;
    if (is_find ? tables.find.empty() && tables.find_unread.empty()
                : tables.perf.empty() && tables.perf_unread.empty()) {
      remove(file);
      continue;
    }
    if (is_find) {
      rewrite_file(tables, draft_of(file));
    } else {
      rewrite_file(tables_for_format(format, {.perf = tables.perf, .perf_unread = tables.perf_unread}), draft_of(file));
    }
    written.push_back(folder_ / file);
  }
  return written;
}

bool SystemFolder::write_kernels(const DeviceExport& exported, ExportMerger& merger) {
  const fs::path file = system_file_name(exported.name, Format::kernels);
  const auto has_code = [](const DeviceExport::Record& record) { return record.kernel_db != nullptr; };
  if (!is_changed(file) && !exported.imported_kernels && std::ranges::none_of(exported.measured, has_code))
    return false;
  const auto produce = [&](const VisitKernel& add) {
    const ScratchFolder scratch;
    for (const DeviceExport::Record& record : exported.measured | std::views::reverse | std::views::filter(has_code)) {
      write_file(scratch.path() / "record.kdb", decompress(*record.kernel_db, largest_code_object).data);
      read_kernel_db(scratch.path() / "record.kdb", report_, [&](Kernel kernel) {
        for (std::string& options : spellings_of_options(kernel.arguments)) {
          kernel.arguments = std::move(options);
          merger.note_measured(record.measurement, kernel);
          add(kernel);
        }
      });
    }
    if (exported.imported_kernels) exported.imported_kernels(add);
    const auto add_kept = [&](const Kernel& kernel) {
      if (merger.keeps(kernel)) add(kernel);
    };
    const auto add_installed = [&](const Kernel& kernel) {
      merger.note_base(kernel);
      add(kernel);
    };
    std::vector<Kernel> damaged;
    std::vector<Kernel> damaged_installed;
    if (is_changed(file) && needs_merge(folder_ / file)) {
      reading_existing_output([&] { read_kernels_for_rewrite(folder_ / file, report_, add_kept, damaged); });
    }
    const auto add_kernels_of = [&](const fs::path& other) {
      reading_existing_output(
          [&] { read_kernels_for_rewrite(folder_ / other, report_, add_installed, damaged_installed); });
    };
    // MIOpen opens only one kernel db, so ours has the kernels of those that it replaces or hides.
    if (base_ == nullptr && is_from_base(file)) add_kernels_of(file);
    if (const auto hidden = fallback_kernel_db(exported.name)) {
      if (base_ != nullptr ? is_changed(*hidden) : has_contents(folder_ / *hidden)) add_kernels_of(*hidden);
    }
    if (base_ != nullptr) base_->read_kernels(exported.name, report_, add_installed, damaged_installed);
    std::ranges::for_each(damaged, add_kept);
    std::ranges::for_each(damaged_installed, add_installed);
  };
  if (write_kernel_db(draft_of(file), produce) > 0) return true;
  remove(file);
  return false;
}

std::int64_t SystemFolder::take_base() {
  std::set<std::string> names;
  for (const auto& [name, device] : ledger_.devices) names.insert(name);
  for (const fs::path& file : base_->files()) {
    if (const auto name = device_of(file); name && is_changed(file)) names.insert(*name);
  }
  for (const std::string& name : names) {
    if (!added_devices_.contains(name)) add_device({name});
  }
  std::map<std::string, Hash> copies;
  for (const fs::path& file : base_->files()) {
    if (written_.contains(file) || (file.extension() == ".bz2" && written_.contains(file.stem()))) continue;
    if (!device_of(file) && is_changed(file)) {
      refuse_output(fmt::format("{}: --base has another file of this name, and they cannot be merged",
                                (folder_ / file).string()));
    }
    const Hash& hash = copies[file] = hash_of_file(base_->folder() / file);
    if (is_from_base(file) && hash_of_file(folder_ / file) == hash) continue;
    check_no_link_to_base(file);
    to_copy_.push_back(file);
  }
  for (const auto& [file, hash] : ledger_.copies) {
    if (!copies.contains(file) && !written_.contains(file) && is_from_base(file)) batch_.remove(file);
  }
  ledger_.copies = std::move(copies);
  return std::ssize(to_copy_);
}

void SystemFolder::commit() {
  for (const fs::path& file : to_copy_) fs::copy_file(base_->folder() / file, batch_.draft_of(file));
  for (const fs::path& file : written_) ledger_.copies.erase(file);
  // The ledger goes last. If we die before it is written, the new items merely count as the user's.
  if (ledger_.devices.empty() && ledger_.copies.empty()) {
    batch_.remove(ledger_name());
  } else {
    write_ledger(ledger_, batch_.draft_of(ledger_name()));
  }
  batch_.commit();
}

bool SystemFolder::has_base() const {
  return base_ != nullptr || !ledger_.copies.empty() ||
         std::ranges::any_of(ledger_.devices, [](const auto& each) { return !each.second.base.empty(); });
}

}  // namespace tunefarm::miopen
