#include "client/db/combine.h"

#include <fmt/ranges.h>

#include <set>

#include "client/db/output.h"
#include "client/db/parts.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "miopen/files/entries.h"
#include "miopen/files/rewrite.h"
#include "spec/problem/conv_keys.h"
#include "sysdb/versions.h"

namespace tunefarm::client {
namespace {

using Role = std::optional<fs::path> Part::*;

Role role_of(const Part& file) {
  return file.native ? &Part::native : file.find ? &Part::find : file.perf ? &Part::perf : &Part::kernels;
}

template <class Item>
std::string size_in_words(const miopen::Table<Item>& table, const miopen::UnreadSet& rest) {
  std::int64_t items = 0;
  for (const auto& [key, record] : table) items += std::ssize(record);
  return fmt::format("{}, {}{}", counted(std::ssize(table), "record"), counted(items, "item"),
                     rest.empty() ? "" : fmt::format(", and {} more that could not be read", rest.size()));
}

miopen::Tables convert_native(const fs::path& file) {
  std::int64_t others = 0;
  std::string first_other;
  const StreamedDb db = stream_native(file, [&](const Record& record) {
    if (!perf_key_for(record.problem) && others++ == 0) first_other = record.problem;
  });
  if (others > 0) {
    throw InputError{"MIOpen's formats hold only convolutions, and {} has {}, such as that for {}", file.string(),
                     counted(others, "other record"), first_other};
  }
  return miopen::tables_of(db);
}

// A newer version of a solver replaces an older one, but another project's solver of the same name must not. Files of
// format 1 name no project. For them the newer solver wins, unless it would displace records of the existing output.
void check_projects(std::span<const StreamedDb> inputs, const Combined& result) {
  const CurrentSolvers current = newest_solvers(newest_first(inputs));
  ProjectIndex projects;
  for (const StreamedDb& input : inputs) projects.add(input.summary);
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    for (const auto& solver : inputs[at].outline.solvers) {
      const Solver* rival = current.conflicting_with(*solver);
      if (rival == nullptr || projects.same_project(*solver, *rival).value_or(result.inputs[at] != result.file))
        continue;
      throw InputError{
          "{} has records of another project's {}, whose '{}' is not that of the newer one, and a DB computes one "
          "function for each primitive; keep them apart",
          result.inputs[at].string(), solver->id, solver->primitive.name};
    }
  }
}

// Writes the files of one command, all or none.
class Combiner {
 public:
  Combiner(DbOutput& output, MergeRule rule, const ListConflict& list) : output_{output}, rule_{rule}, list_{list} {}

  // Each part has a file in `role`, or else is native. `second_format` marks the second file of a perf-db that is kept
  // both as text and as SQLite.
  void combine(Role role, const std::vector<Part>& parts, const fs::path& name, bool second_format = false) {
    const auto [file, draft] = output_.claim(name);
    Combined& result = results_.emplace_back(Combined{file});
    const bool occupied = role == &Part::native ? has_contents(file) : miopen::needs_merge(file);
    if (occupied) result.inputs.push_back(file);
    for (const Part& part : parts) result.inputs.push_back(part.*role ? *(part.*role) : part.native.value());
    const std::string size = role == &Part::native    ? write_natives(result, draft)
                             : role == &Part::kernels ? write_kernels(result, draft)
                                                      : write_tables(result, draft, parts.size() > 1, second_format);
    messages_.push_back(fmt::format("{} {}: {}", occupied ? "merged into" : "wrote", file.string(), size));
  }

  std::vector<Combined> commit() {
    output_.commit();
    for (const std::string& message : messages_) log::info("{}", message);
    return std::move(results_);
  }

 private:
  template <class Read>
  static auto read_input(const Combined& result, const fs::path& input, const Read& read) {
    return input == result.file ? reading_existing_output(read) : read();
  }

  ReportConflict reporter_for(Combined& result) const {
    return [&](const Conflict& conflict) {
      result.count(conflict);
      if (list_) list_(result, conflict);
    };
  }

  miopen::Tables read_tables(const fs::path& file) {
    if (is_native_name(file)) return convert_native(file);
    miopen::Tables tables = miopen::read_for_rewrite(file, flaws_.reporter());
    if (tables.find.empty() && tables.perf.empty()) log::warn("{} has no records that can be read", file.string());
    return tables;
  }

  miopen::Tables merge_tables(Combined& result, bool several) {
    if (result.inputs.size() == 1) return read_tables(result.inputs[0]);
    const ItemKind kind = table_kind_of(result.file);
    // Perf configs are judged by the times beside them.
    const bool with_times = kind == ItemKind::perf && (several || rule_ == MergeRule::fastest);
    TableMerger merger{kind};
    for (const fs::path& input : result.inputs) {
      read_input(result, input, [&] {
        merger.add(read_tables(input));
        const std::optional<fs::path> partner = with_times ? partner_of(input) : std::nullopt;
        if (!partner) return;
        miopen::Tables beside;
        read_partner(*partner, beside);
        merger.add_times(beside.find);
      });
    }
    return merger.finish(rule_, reporter_for(result));
  }

  std::string write_tables(Combined& result, const fs::path& draft, bool several, bool second_format) {
    const miopen::Format format = miopen::file_name_of(result.file).format;
    miopen::Tables tables = merge_tables(result, several);
    if (second_format) tables = miopen::tables_for_format(format, std::move(tables));
    miopen::rewrite_file(tables, draft);
    return is_perf_db(format) ? size_in_words(tables.perf, tables.perf_unread)
                              : size_in_words(tables.find, tables.find_unread);
  }

  // A kernel has no time, so the newest wins.
  std::string write_kernels(Combined& result, const fs::path& draft) {
    std::map<ItemId, InputValue> kept;
    const ReportConflict report = reporter_for(result);
    const auto produce = [&](const miopen::VisitKernel& write) {
      std::vector<miopen::Kernel> damaged;
      for (std::size_t i = result.inputs.size(); i-- > 0;) {
        const auto add = [&](const miopen::Kernel& kernel) {
          const InputValue offer{i, value_of(kernel)};
          const auto& [id, first] = *kept.try_emplace({ItemKind::kernel, kernel.name, kernel.arguments}, offer).first;
          if (first.value != offer.value) report({id, first, offer});
          write(kernel);
        };
        const fs::path& input = result.inputs[i];
        read_input(result, input, [&] { miopen::read_kernels_for_rewrite(input, flaws_.reporter(), add, damaged); });
      }
      std::ranges::for_each(damaged, write);
    };
    return counted(miopen::write_kernel_db(draft, produce), "kernel");
  }

  std::string write_natives(Combined& result, const fs::path& draft) const {
    std::vector<StreamedDb> inputs;
    for (const fs::path& input : result.inputs)
      inputs.push_back(read_input(result, input, [&] { return stream_native(input); }));
    check_projects(inputs, result);
    check_one_target(inputs, result);
    const StreamedDb db = merge_native(std::move(inputs), rule_, reporter_for(result));
    write_native(db, draft);
    return counted(db.summary.count, "record");
  }

  DbOutput& output_;
  MergeRule rule_;
  const ListConflict& list_;
  miopen::FlawLog flaws_{miopen::FlawLog::Fate::kept};
  std::vector<Combined> results_;
  std::vector<std::string> messages_;
};

// The part of `input` that can go into the single output file `wanted`.
Part part_for(const Part& wanted, const fs::path& input) {
  const Role role = role_of(wanted);
  const auto serves = [&](const Part& part) { return part.*role && part.batch_norm == wanted.batch_norm; };
  std::vector<Part> parts = parts_of(input);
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

// An earlier export leaves a perf-db in both formats, and MIOpen may read either.
std::optional<fs::path> other_perf_db_of(const fs::path& file) {
  using enum miopen::Format;
  const std::optional<miopen::FileName> name = miopen::parse_file_name(file);
  if (!name || !is_perf_db(name->format) || name->batch_norm) return std::nullopt;
  return miopen::system_file_name(name->base, name->format == perf_text ? perf_sqlite : perf_text);
}

void combine_into_folder(const std::vector<std::string>& inputs, DbOutput& output, Combiner& combiner) {
  std::map<std::pair<std::string, bool>, std::vector<Part>> groups;
  for (const std::string& input : inputs) {
    for (const Part& part : parts_of(input)) groups[{part.base, part.batch_norm}].push_back(part);
  }
  for (const auto& [name, group] : groups) {
    for (const Role role : {&Part::native, &Part::find, &Part::perf, &Part::kernels}) {
      std::vector<Part> parts = group;
      std::erase_if(parts, [&](const Part& part) { return !(part.*role); });
      if (parts.empty()) continue;
      const fs::path file = name_in_folder(role, parts.back());
      combiner.combine(role, parts, file);
      if (const auto second_format = other_perf_db_of(file); second_format && output.has(*second_format))
        combiner.combine(role, parts, *second_format, /*second_format=*/true);
    }
  }
}

}  // namespace

ItemKind table_kind_of(const fs::path& file) {
  return is_perf_db(miopen::file_name_of(file).format) ? ItemKind::perf : ItemKind::find;
}

void check_one_target(std::span<const StreamedDb> inputs, const Combined& result) {
  const Target& first = inputs.front().outline.target;
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    if (inputs[i].outline.target == first) continue;
    throw InputError{"{} is for {}, but {} is for another target, {}", result.inputs[0].string(), first.describe(),
                     result.inputs[i].string(), inputs[i].outline.target.describe()};
  }
}

void warn_of_conflicts(const Combined& combined) {
  if (!combined.first_conflict) return;
  const auto& [id, kept, dropped] = *combined.first_conflict;
  log::warn("{} had other values for {}; of {} for {}, it now has {} and not {}", combined.file.string(),
            counted(combined.conflicts, "item"), id.solver, id.key, kept.value.describe(), dropped.value.describe());
}

std::vector<Combined> combine_databases(const std::vector<std::string>& inputs, const fs::path& out, MergeRule rule,
                                        const ListConflict& list) {
  DbOutput output{out, inputs};
  Combiner combiner{output, rule, list};
  if (output.is_folder()) {
    combine_into_folder(inputs, output, combiner);
  } else {
    const Part wanted = part_of(out);
    std::vector<Part> parts;
    for (const std::string& input : inputs) parts.push_back(part_for(wanted, input));
    warn_of_other_devices(parts);
    combiner.combine(role_of(wanted), parts, {});
  }
  return combiner.commit();
}

}  // namespace tunefarm::client
