#include "cli/db/combine.h"

#include <fmt/ranges.h>

#include <set>

#include "cli/db/output.h"
#include "common/log.h"
#include "common/text.h"
#include "sysdb/miopen/files.h"
#include "sysdb/miopen/names.h"
#include "sysdb/native.h"
#include "sysdb/tools/parts.h"

namespace tunefarm {
namespace {

using tools::Part;
using Role = std::optional<fs::path> Part::*;

Role role_of(const Part& file) {
  return file.native ? &Part::native : file.find ? &Part::find : file.perf ? &Part::perf : &Part::kernels;
}

template <class Item>
void log_written(const fs::path& file, const miopen::Table<Item>& table) {
  std::int64_t items = 0;
  for (const auto& [key, record] : table) items += std::ssize(record);
  log::info("wrote {}: {}, {}", file.string(), counted(std::ssize(table), "record"), counted(items, "item"));
}

// Only the table that `role` names, but for the times that perf configs are judged by.
miopen::Tables read_for(Role role, const Part& part, bool with_times) {
  if (!(part.*role)) return tools::read_tables({.native = part.native}, miopen::log_flaw);
  const fs::path& file = *(part.*role);
  bool flawed = false;
  miopen::Tables tables = tools::read_tables(tools::part_of(file), [&](const miopen::Flaw& flaw) {
    flawed = true;
    miopen::log_flaw(flaw);
  });
  if (flawed && tables.find.empty() && tables.perf.empty()) {
    throw InputError{"{}: no record in it could be read; does its name give the right format?", file.string()};
  }
  if (const auto partner = with_times ? tools::partner_of(file) : std::nullopt) tools::read_partner(*partner, tables);
  return tables;
}

void combine_tables(Role role, const std::vector<Part>& parts, tools::MergeRule rule, Combined& result) {
  const bool alone = parts.size() == 1;
  std::vector<miopen::Tables> inputs;
  for (const Part& part : parts) inputs.push_back(read_for(role, part, role == &Part::perf && !alone));
  if (role == &Part::find) {
    const miopen::FindDb db = alone ? std::move(inputs[0].find) : merge_find(inputs, rule, result.conflicts);
    inputs.clear();
    miopen::write_find_db(db, result.file);
    log_written(result.file, db);
  } else {
    const miopen::PerfDb db = alone ? std::move(inputs[0].perf) : merge_perf(inputs, rule, result.conflicts);
    miopen::write_perf_db(db, result.file);
    log_written(result.file, db);
  }
}

// A kernel has no time, so the newest wins.
void combine_kernels(Combined& result) {
  std::map<tools::ItemId, tools::Offer> kept;
  const auto produce = [&](const miopen::VisitKernel& write) {
    for (std::size_t i = result.inputs.size(); i-- > 0;) {
      miopen::read_kernel_db(result.inputs[i], miopen::log_flaw, [&](const miopen::Kernel& kernel) {
        const tools::Offer offer{i, tools::value_of(kernel)};
        const auto& [id, first] =
            *kept.try_emplace({tools::ItemKind::kernel, kernel.name, kernel.arguments}, offer).first;
        if (first.value != offer.value) result.conflicts.push_back({id, first, offer});
        write(kernel);
      });
    }
  };
  log::info("wrote {}: {}", result.file.string(), counted(miopen::write_kernel_db(result.file, produce), "kernel"));
}

void combine_native(tools::MergeRule rule, Combined& result) {
  std::vector<SystemDb> inputs;
  for (const fs::path& file : result.inputs) {
    inputs.push_back(read_native(file));
    if (inputs.back().target == inputs[0].target) continue;
    throw InputError{"{} is for {}, but {} is for another target, {}", result.inputs[0].string(),
                     inputs[0].target.describe(), file.string(), inputs.back().target.describe()};
  }
  const SystemDb db = merge_native(std::move(inputs), rule, result.conflicts);
  write_native(db, result.file);
  log::info("wrote {}: {}", result.file.string(), counted(std::ssize(db.records), "record"));
}

// Each part has a file in `role`, or else is native.
Combined combine_parts(Role role, const std::vector<Part>& parts, const fs::path& file, tools::MergeRule rule) {
  Combined result{file};
  for (const Part& part : parts) result.inputs.push_back(part.*role ? *(part.*role) : part.native.value());
  if (role == &Part::native) {
    combine_native(rule, result);
  } else if (role == &Part::kernels) {
    combine_kernels(result);
  } else {
    combine_tables(role, parts, rule, result);
  }
  return result;
}

// What `input` has for the one file that is wanted.
Part part_for(const Part& wanted, const fs::path& input) {
  const Role role = role_of(wanted);
  const auto serves = [&](const Part& part) { return part.*role && part.batch_norm == wanted.batch_norm; };
  std::vector<Part> parts = tools::parts_of(input);
  const bool from_native = role != &Part::kernels && !wanted.batch_norm && std::ranges::none_of(parts, serves);
  std::erase_if(parts, [&](const Part& part) { return from_native ? !part.native : !serves(part); });
  if (parts.size() == 1) return parts[0];
  for (const Part& part : parts) {
    if (part.goes_with(wanted)) return part;
  }
  const std::string out = (wanted.*role)->string();
  if (!parts.empty()) throw InputError{"{} has several files that could go into {}; name one", input.string(), out};
  throw InputError{"{} has nothing for {}: {}", input.string(), out,
                   wanted.native       ? "a native file holds its solvers' sources, which MIOpen's files lack"
                   : wanted.find       ? "times come from a find-db or a .tfdb file"
                   : wanted.kernels    ? "kernels come from a kernel db"
                   : wanted.batch_norm ? "its configs come from a batch-norm perf-db"
                                       : "perf configs of convolutions come from their perf-db or a .tfdb file"};
}

void warn_of_other_devices(const std::vector<Part>& parts) {
  std::set<std::string> devices;
  for (const Part& part : parts) {
    const auto target = miopen::target_of(part.base);
    if (target && target->compute_units > 0) devices.insert(miopen::base_name(*target));
  }
  if (devices.size() > 1) log::warn("the inputs are for different devices: {}", fmt::join(devices, ", "));
}

// A native file keeps its name. MIOpen's get their system names, in the format of the newest.
fs::path name_in_folder(Role role, const Part& newest) {
  if (role == &Part::native) return newest.native->filename();
  const miopen::Format format = miopen::file_name_of(*(newest.*role)).format;
  const bool legacy = format == miopen::Format::perf_legacy;
  return miopen::system_file_name(newest.base, legacy ? miopen::Format::perf_text : format, newest.batch_norm);
}

std::vector<Combined> combine_into_folder(const std::vector<std::string>& inputs, DbOutput& out,
                                          tools::MergeRule rule) {
  std::map<std::pair<std::string, bool>, std::vector<Part>> groups;
  for (const std::string& input : inputs) {
    for (const Part& part : tools::parts_of(input)) groups[{part.base, part.batch_norm}].push_back(part);
  }
  std::vector<Combined> results;
  for (const auto& [name, group] : groups) {
    for (const Role role : {&Part::native, &Part::find, &Part::perf, &Part::kernels}) {
      std::vector<Part> parts = group;
      std::erase_if(parts, [&](const Part& part) { return !(part.*role); });
      if (parts.empty()) continue;
      results.push_back(combine_parts(role, parts, out.claim(name_in_folder(role, parts.back())), rule));
    }
  }
  return results;
}

}  // namespace

std::vector<Combined> combine_databases(const std::vector<std::string>& inputs, const fs::path& out,
                                        tools::MergeRule rule) {
  DbOutput output{out, inputs};
  if (output.is_folder()) return combine_into_folder(inputs, output, rule);
  const Part wanted = tools::part_of(out);
  std::vector<Part> parts;
  for (const std::string& input : inputs) parts.push_back(part_for(wanted, input));
  warn_of_other_devices(parts);
  return {combine_parts(role_of(wanted), parts, output.claim({}), rule)};
}

}  // namespace tunefarm
