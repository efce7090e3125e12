#include "cli/db/commands.h"
#include "cli/db/long_table.h"
#include "cli/db/values.h"
#include "client/db/listing.h"
#include "client/db/parts.h"
#include "common/base/log.h"
#include "sysdb/streamed.h"

namespace tunefarm {
namespace {

struct DbDiffArguments {
  std::string before;
  std::string after;
  FormatOptions format;
};

using PartPair = std::array<client::Part, 2>;

bool have_common_kind(const client::Part& a, const client::Part& b) {
  if (a.batch_norm != b.batch_norm) return false;
  const auto converts = [](const client::Part& from, const client::Part& to) {
    return from.native && (to.find || to.perf);
  };
  return (a.native && b.native) || (a.find && b.find) || (a.perf && b.perf) || (a.kernels && b.kernels) ||
         converts(a, b) || converts(b, a);
}

// What `other`, a file or a folder, has to compare with `file`.
client::Part counterpart_of(const fs::path& file, const fs::path& other) {
  const client::Part own = client::part_of(file);
  std::vector<client::Part> parts = client::parts_of(other);
  std::erase_if(parts, [&](const client::Part& part) { return !have_common_kind(own, part); });
  if (parts.size() > 1) std::erase_if(parts, [&](const client::Part& part) { return !part.goes_with(own); });
  if (parts.size() != 1) {
    throw InputError{"{} and {} cannot be compared: name two files of one kind", file.string(), other.string()};
  }
  client::Part part = parts[0];
  if (!own.native && !own.find) part.find.reset();
  if (!own.native && !own.perf) part.perf.reset();
  if (!own.kernels) part.kernels.reset();
  return part;
}

std::vector<PartPair> pairs_to_compare(const fs::path& before, const fs::path& after) {
  for (const fs::path& path : {before, after}) client::database_files(path);
  if (!fs::is_directory(before)) return {{client::part_of(before), counterpart_of(before, after)}};
  if (!fs::is_directory(after)) return {{counterpart_of(after, before), client::part_of(after)}};
  std::map<std::pair<std::string, bool>, PartPair> pairs;
  for (const client::Part& part : client::parts_of(before)) pairs[{part.base, part.batch_norm}][0] = part;
  for (const client::Part& part : client::parts_of(after)) pairs[{part.base, part.batch_norm}][1] = part;
  std::vector<PartPair> all;
  for (const auto& [name, pair] : pairs) all.push_back(pair);
  return all;
}

// Beside MIOpen's files, a native one is seen as it would be converted.
client::Listing listing_of(const client::Part& part, const client::Part& other, const miopen::ReportFlaw& report) {
  client::Listing listing;
  const bool converted = part.native && !other.native && (other.find || other.perf);
  if (part.native && !converted) {
    stream_native(*part.native, [&](const Record& record) {
      listing.add({{client::ItemKind::record, record.problem, record.solver}, client::value_of(record)});
    });
  }
  if (converted && !part.find && !part.perf) {
    const miopen::Tables tables = client::read_tables(part, report);
    if (other.find) listing.add(tables.find);
    if (other.perf) listing.add(tables.perf);
  }
  if (part.find && (!converted || other.find)) listing.add(client::read_tables({.find = part.find}, report).find);
  if (part.perf && (!converted || other.perf)) listing.add(client::read_tables({.perf = part.perf}, report).perf);
  if (part.kernels) {
    std::map<client::ItemId, client::ItemValue> kernels;
    miopen::read_kernel_db(*part.kernels, report, [&](const miopen::Kernel& kernel) {
      kernels[{client::ItemKind::kernel, kernel.name, kernel.arguments}] = client::value_of(kernel);
    });
    for (const auto& [id, value] : kernels) listing.add({id, value});
  }
  return listing;
}

int db_diff_command(const DbDiffArguments& options) {
  std::vector<std::string> columns{"change", "base", "kind", "key", "solver"};
  for (const char* const side : {"old", "new"}) add_value_columns(columns, side, options.format);
  LongTable table{columns, options.format};
  std::map<client::Change, std::int64_t> counts;
  miopen::FlawLog flaws;
  for (const auto& [before, after] : pairs_to_compare(options.before, options.after)) {
    const client::Listing old_items = listing_of(before, after, flaws.reporter());
    const client::Listing new_items = listing_of(after, before, flaws.reporter());
    client::for_each_difference(old_items, new_items, [&](const client::Difference& found) {
      // A kernel's options stand in the solver's place, and may fill many screens.
      constexpr std::size_t widest = 64;
      const bool is_cut = options.format.for_people() && found.id.solver.size() > widest;
      std::vector<Cell> row{cell(found.change), after.base.empty() ? before.base : after.base, cell(found.id.kind),
                            found.id.key, is_cut ? found.id.solver.substr(0, widest) + "..." : found.id.solver};
      add_value_cells(row, found.before, options.format);
      add_value_cells(row, found.after, options.format);
      table.add_row(std::move(row));
      ++counts[found.change];
    });
  }
  table.print();
  log::info("items: {} added, {} removed, {} changed", counts[client::Change::added], counts[client::Change::removed],
            counts[client::Change::changed]);
  return table.size() == 0 ? exit_done : exit_faults;
}

}  // namespace

void add_db_diff(CommandLine& command_line) {
  const auto options = std::make_shared<DbDiffArguments>();
  Subcommand& command = command_line.add("db diff", "List the items in which two databases differ; exit 1 if any do");
  command.argument("OLD", options->before, "A file or a folder")
      .argument("NEW", options->after, "Another, in any format that holds the same kind of item");
  declare(command, options->format);
  command.example("tunefarm db diff gfx942130.db gfx942130.db.txt").run([options] {
    return db_diff_command(*options);
  });
}

}  // namespace tunefarm
