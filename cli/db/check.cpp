#include "client/db/check.h"

#include "cli/db/commands.h"
#include "client/db/cleaned_copy.h"
#include "client/db/parts.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "miopen/files/files.h"
#include "miopen/files/names.h"
#include "spec/solver/manifest.h"
#include "sysdb/native.h"

namespace tunefarm {
namespace {

struct DbCheckArguments {
  std::string input;
  std::vector<std::string> solvers;
  bool fix = false;
  std::optional<std::string> out;
  FormatOptions format;
};

// Checks files one at a time, and writes their cleaned copies if there is an output.
struct Checker {
  SolverList solvers;
  miopen::ReportFlaw report;
  std::optional<client::CleanedCopies> output;
  bool whole_folder = false;  // Then a file's partner has its own turn.
  std::span<const fs::path> files;
  std::span<const std::string> manifests;

  // Returns the number of records or kernels that could be read.
  std::int64_t check(const fs::path& file) {
    const client::Part part = client::part_of(file);
    return part.native ? check_native(file) : part.kernels ? check_kernels(file) : check_table(file, part);
  }

  std::int64_t check_native(const fs::path& file) {
    SystemDb db = read_native(file);
    const std::int64_t count = std::ssize(db.records);
    const std::vector<Record> all = output ? db.records : std::vector<Record>{};
    std::vector<fs::path> natives;
    std::ranges::copy_if(files, std::back_inserter(natives), client::is_native_name);
    client::remove_faulty_records(db, solvers, library::audit_records(file, natives, manifests), file, report);
    if (output) output->write(file, all, db);
    return count;
  }

  std::int64_t check_kernels(const fs::path& file) {
    if (output) return output->write_kernels(file, report);
    std::int64_t count = 0;
    miopen::read_kernel_db(file, report, [&](const miopen::Kernel& /*kernel*/) { ++count; });
    return count;
  }

  void check_agreement(const fs::path& file, const client::Part& part, miopen::Tables& tables) const {
    const std::optional<fs::path> partner = client::partner_of(file);
    if (!partner) return;
    try {
      client::read_partner(*partner, tables);
    } catch (const InputError& error) {
      return log::warn("{} is not compared with {}", file.string(), error.what());
    }
    if (part.perf || !whole_folder) client::check_perf_has_find(tables, part.perf.value_or(*partner), report);
    // MIOpen fills a user's find-db without tuning.
    if ((part.find || !whole_folder) && !miopen::file_name_of(file).user) {
      client::check_find_has_perf(tables, part.find.value_or(*partner), report);
    }
  }

  std::int64_t check_table(const fs::path& file, const client::Part& part) {
    miopen::UnreadSet unread;
    miopen::UnreadSet unknown;  // MIOpen may know such a key, so the copy keeps its line.
    miopen::Tables tables = client::read_tables(part, [&](const miopen::Flaw& flaw) {
      report(flaw);
      if (flaw.unread) (flaw.kind == miopen::Flaw::Kind::unknown_key ? unknown : unread).insert(*flaw.unread);
    });
    const std::int64_t count = std::ssize(tables.find) + std::ssize(tables.perf);
    const miopen::Tables all = output ? miopen::Tables{tables.find, tables.perf, unread, unread} : miopen::Tables{};
    check_agreement(file, part, tables);
    if (part.find) {
      if (!output) return count;
      client::remove_impossible_times(tables.find);
      output->write(file, all, {.find = std::move(tables.find), .find_unread = std::move(unknown)});
      return count;
    }
    // The farm's own solvers run on the back end that compiles for the processor.
    std::optional<Target> target = miopen::target_of(part.base);
    if (target) target->backend = backend_of(target->arch).value();
    if (!part.batch_norm) client::remove_invalid_configs(tables.perf, target, solvers, file, report);
    const bool legacy = miopen::file_name_of(file).format == miopen::Format::perf_legacy;
    const fs::path name = legacy ? fs::path{miopen::system_file_name(part.base, miopen::Format::perf_text)} : file;
    if (output) output->write(name, all, {.perf = std::move(tables.perf)});
    return count;
  }
};

std::optional<client::CleanedCopies> output_for_fix(const DbCheckArguments& options, bool whole_folder) {
  if (options.out && !options.fix) throw InputError{"--out says where --fix writes; add --fix"};
  if (!options.fix) return std::nullopt;
  const client::DbOutput output{options.out.value_or("fixed"), std::span{&options.input, 1}};
  if (!output.is_folder()) {
    if (whole_folder) throw InputError{"the cleaned copy of a folder is a folder, which {} is not", *options.out};
    const auto kind_of = [](const fs::path& file) {
      const client::Part part = client::part_of(file);
      return std::array{part.native.has_value(), part.find.has_value(), part.perf.has_value(), part.batch_norm};
    };
    if (kind_of(options.input) != kind_of(output.path())) {
      throw InputError{"--fix keeps the kind of file; `tunefarm db convert` changes it"};
    }
  }
  return std::optional<client::CleanedCopies>{std::in_place, output.path(), options.input};
}

int db_check_command(const DbCheckArguments& options) {
  const std::vector<fs::path> files = client::database_files(options.input);
  const bool whole_folder = fs::is_directory(options.input);
  std::vector<std::shared_ptr<const Solver>> solvers;
  for (const std::string& manifest : options.solvers) solvers.push_back(load_solver(manifest));

  Table table{{"file", "line", "kind", "key", "message"}};
  std::map<miopen::Flaw::Kind, std::int64_t> counts;
  const auto report = [&](const miopen::Flaw& flaw) {
    ++counts[flaw.kind];
    if (options.format.for_people()) return fmt::print("{} [{}]\n", flaw.describe(), name_of(flaw.kind));
    table.add_row(
        {flaw.file.string(), flaw.line > 0 ? Cell{flaw.line} : Cell{}, cell(flaw.kind), flaw.key, flaw.message});
  };
  Checker checker{solvers, report, output_for_fix(options, whole_folder), whole_folder, files, options.solvers};
  std::int64_t records = 0;
  for (const fs::path& file : files) {
    try {
      records += checker.check(file);
    } catch (const InputError& error) {
      // One unreadable file must not hide the faults of the others.
      if (!whole_folder || options.fix) throw;
      const std::string_view message = error.what();
      const std::string start = file.string() + ": ";
      report({.file = file, .message = std::string{message.substr(message.starts_with(start) ? start.size() : 0)}});
    }
  }

  if (checker.output) checker.output->commit();
  if (!options.format.for_people()) options.format.print(table);
  std::vector<std::string> tally;
  for (const auto& [kind, count] : counts) tally.push_back(fmt::format("{} {}", count, name_of(kind)));
  log::info("checked {} in {}; faults: {}", counted(records, "record"), counted(std::ssize(files), "file"),
            tally.empty() ? "none" : join(tally, ", "));
  if (options.fix && counts.contains(miopen::Flaw::Kind::disagreement)) {
    log::warn("--fix leaves disagreements as they are: only tuning can say which file is right");
  }
  return counts.empty() ? exit_done : exit_faults;
}

}  // namespace

void add_db_check(CommandLine& command_line) {
  const auto options = std::make_shared<DbCheckArguments>();
  Subcommand& command = command_line.add("db check", "List a database's faults; exit 1 if it has any");
  command.argument("FILE", options->input, "One of MIOpen's files, a .tfdb file, or a folder of them")
      .option("--manifest FILE", options->solvers, "A manifest of yours to judge records by")
      .flag("--fix", options->fix, "Write a copy without the faulty records; the input is never changed")
      .option("--out PATH", options->out, "The file or folder for that copy (default: the folder ./fixed)");
  declare(command, options->format);
  command.example("tunefarm db check gfx90a68.HIP.fdb.txt --fix --out clean/").run([options] {
    return db_check_command(*options);
  });
}

}  // namespace tunefarm
