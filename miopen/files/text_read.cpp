#include <set>

#include "common/base/text.h"
#include "miopen/files/formats.h"
#include "miopen/files/items.h"
#include "miopen/files/storage.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm::miopen {
namespace {

constexpr std::size_t most_items = 1000;  // MIOpen has under 200 solvers.

// Refuses a binary or UTF-16 file. A byte-order mark or carriage returns are skipped, but reported, since MIOpen would
// read them as data.
void check_encoding(const fs::path& plain, const ReadPosition& place) {
  const ReadChunk read = chunks_of_file(plain);
  std::string_view chunk = read();
  if (chunk.starts_with("\xFF\xFE") || chunk.starts_with("\xFE\xFF") ||
      chunk.substr(0, 32).find('\0') != std::string_view::npos) {
    throw InputError{"{}: its name says text, but it is binary or UTF-16; save it as UTF-8, or correct its name",
                     place.file.string()};
  }
  if (chunk.starts_with("\xEF\xBB\xBF")) {
    place.flaw(Flaw::Kind::malformed, "MIOpen would take the byte-order mark for part of a key; it is passed over");
  }
  while (!chunk.empty() && chunk.find('\r') == std::string_view::npos) chunk = read();
  if (!chunk.empty()) {
    place.flaw(Flaw::Kind::malformed,
               "MIOpen would take the carriage returns for part of the records; they are passed over");
  }
}

// Gives each line that has a key, with what follows the '='.
void for_each_record_line(const fs::path& path, const FileName& name, const ReportFlaw& report,
                          const std::function<void(const ReadPosition&, std::string_view)>& visit) {
  const PlainFile plain{path, name};
  check_encoding(plain.path(), {report, path});
  const auto read_line = [&](std::string_view whole, long number) {
    const std::string_view line = trim(whole);
    if (line.empty()) return;
    const std::size_t equals = line.find('=');
    const ReadPosition place{report, path, number, line.substr(0, equals), line};
    if (equals == std::string_view::npos) {
      return place.skip_line(Flaw::Kind::malformed, fmt::format("'{}' has no '='", shorten(line, 80)));
    }
    if (!is_plain_word(place.key)) {
      return place.skip_line(Flaw::Kind::malformed, fmt::format("'{}' is not a key", shorten(place.key, 160)));
    }
    const std::string_view items = line.substr(equals + 1);
    if (items.empty() || items.find('=') != std::string_view::npos) {
      return place.skip_line(Flaw::Kind::malformed, fmt::format("the record of {} has {}", shorten(place.key, 160),
                                                                items.empty() ? "no items" : "a second '='"));
    }
    if (line.size() != whole.size()) {
      place.flaw(Flaw::Kind::malformed,
                 "MIOpen would take the white space around this line for part of it; it is passed over");
    }
    visit(place, items);
  };
  try {
    for_each_line(plain.path(), read_line);
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    if (!message.starts_with(plain.path().native())) throw;
    throw InputError{"{}{}", path.string(), message.substr(plain.path().native().size())};
  }
}

// `read` takes an item's id and values.
template <class Item, class Read>
std::vector<Item> read_items(std::string_view text, const ReadPosition& place, const Read& read) {
  std::vector<Item> record;
  const std::size_t count = count_fields(text, ';');
  if (count > most_items) {
    place.skip_line(Flaw::Kind::malformed, fmt::format("{} has more than {} items", place.key, most_items));
    return record;
  }
  record.reserve(count);
  while (!text.empty()) {
    const std::string_view item = take_field(text, ';');
    const std::size_t colon = item.find(':');
    if (colon == std::string_view::npos) {
      place.skip_item(Flaw::Kind::malformed,
                      fmt::format("the item '{}' of {} has no ':'", shorten(item, 80), place.key), std::string{item});
    } else if (std::optional<Item> parsed = read(item.substr(0, colon), item.substr(colon + 1))) {
      add_first_item(record, std::move(*parsed), item.substr(0, colon), item.substr(colon + 1), place);
    }
  }
  return record;
}

std::vector<PerfItem> read_perf_items(std::string_view text, const ReadPosition& place) {
  return read_items<PerfItem>(text, place, [&](auto id, auto values) { return read_perf_item(id, values, place); });
}

enum class KeyKind { find, perf };

// Reports a key that we cannot interpret. Its record is read all the same, unless it belongs in the other kind of file
// or its items cannot be understood for want of a direction.
bool has_readable_record(const ReadPosition& place, KeyKind kind, bool needs_direction = false) {
  try {
    (kind == KeyKind::find ? from_find_key : from_perf_key)(place.key);
    return true;
  } catch (const InputError& error) {
    if ((kind == KeyKind::find ? find_key_for : perf_key_for)(place.key)) {
      place.skip_line(Flaw::Kind::malformed, error.what());
      return false;
    }
    if (needs_direction && !direction_of(place.key)) {
      place.skip_line(Flaw::Kind::unknown_key, error.what());
      return false;
    }
    place.flaw(Flaw::Kind::unknown_key, error.what());
    return true;
  }
}

void report_repeated_key(const ReadPosition& place) {
  place.skip_line(Flaw::Kind::duplicate, fmt::format("MIOpen takes an earlier line with the key {}", place.key));
}

// Gathers records and sorts them once. Inserting them into a large table one by one misses the cache at every level.
template <class Item>
class RecordSorter {
 public:
  void add(std::vector<Item> record, const ReadPosition& place) {
    if (record.empty()) return;
    std::array<std::uint64_t, 2> head{};
    for (std::size_t i = 0; i < std::min<std::size_t>(16, place.key.size()); ++i) {
      head[i / 8] |= std::uint64_t{static_cast<unsigned char>(place.key[i])} << (56 - i % 8 * 8);
    }
    lines_.push_back({head, keys_.size(), place.key.size(), place.line, std::move(record)});
    keys_ += place.key;
  }

  Table<Item> finish(const fs::path& file, const FileName& name, const ReportFlaw& report) {
    const auto key_of = [&](const PendingRecord& each) {
      return std::string_view{keys_.data() + each.start, each.size};
    };
    std::ranges::stable_sort(lines_, [&](const PendingRecord& a, const PendingRecord& b) {
      if (a.head[0] != b.head[0]) return a.head[0] < b.head[0];
      return a.head[1] != b.head[1] ? a.head[1] < b.head[1] : key_of(a) < key_of(b);
    });
    Table<Item> table;
    std::set<std::int64_t> repeats;
    for (PendingRecord& each : lines_) {
      if (!table.empty() && table.rbegin()->first == key_of(each)) {
        repeats.insert(each.line);
      } else {
        table.emplace_hint(table.end(), key_of(each), std::move(each.record));
      }
    }
    if (repeats.empty()) return table;
    // Repeats are rare, so their text is fetched again and not held for every line.
    for_each_record_line(file, name, ignore_flaw, [&](const ReadPosition& place, std::string_view /*items*/) {
      if (repeats.contains(place.line)) report_repeated_key({report, file, place.line, place.key, place.text});
    });
    return table;
  }

 private:
  struct PendingRecord {
    std::array<std::uint64_t, 2> head;  // The key's first bytes, which decide most comparisons.
    std::size_t start;                  // Of its key, in `keys_`.
    std::size_t size;
    std::int64_t line;
    std::vector<Item> record;
  };

  std::string keys_;
  std::vector<PendingRecord> lines_;
};

// Empty if nothing in the line can be read.
std::vector<FindItem> read_find_record(const ReadPosition& place, std::string_view items) {
  if (!has_readable_record(place, KeyKind::find, /*needs_direction=*/true)) return {};
  const Direction direction = direction_of(place.key).value();
  const auto read = [&](auto id, auto values) { return read_find_item(id, values, direction, place); };
  return read_items<FindItem>(items, place, read);
}

std::vector<PerfItem> read_perf_record(const FileName& name, const ReadPosition& place, std::string_view items) {
  if (!name.batch_norm && !has_readable_record(place, KeyKind::perf)) return {};
  return read_perf_items(items, place);
}

}  // namespace

FindDb read_find_text(const fs::path& path, const FileName& name, const ReportFlaw& report) {
  RecordSorter<FindItem> records;
  for_each_record_line(path, name, report, [&](const ReadPosition& place, std::string_view items) {
    records.add(read_find_record(place, items), place);
  });
  return records.finish(path, name, report);
}

PerfDb read_perf_text(const fs::path& path, const FileName& name, const ReportFlaw& report) {
  RecordSorter<PerfItem> records;
  for_each_record_line(path, name, report, [&](const ReadPosition& place, std::string_view items) {
    records.add(read_perf_record(name, place, items), place);
  });
  return records.finish(path, name, report);
}

void scan_find_text(const fs::path& path, const FileName& name, const VisitItem<FindItem>& visit) {
  for_each_record_line(path, name, ignore_flaw, [&](const ReadPosition& place, std::string_view items) {
    for (const FindItem& item : read_find_record(place, items)) visit(place.key, item);
  });
}

void scan_perf_text(const fs::path& path, const FileName& name, const VisitItem<PerfItem>& visit) {
  for_each_record_line(path, name, ignore_flaw, [&](const ReadPosition& place, std::string_view items) {
    for (const PerfItem& item : read_perf_record(name, place, items)) visit(place.key, item);
  });
}

PerfDb read_perf_legacy(const fs::path& path, const FileName& name, const ReportFlaw& report) {
  PerfDb db;
  std::set<std::string> seen;
  for_each_record_line(path, name, report, [&](const ReadPosition& place, std::string_view items) {
    if (!has_readable_record(place, KeyKind::find)) return;
    if (!seen.emplace(place.key).second) return report_repeated_key(place);
    const std::string key = perf_key_for(place.key).value_or(std::string{place.key});
    for (PerfItem& item : read_perf_items(items, place)) {
      const PerfItem* const earlier = find_item(db, key, item.solver);
      if (earlier == nullptr) {
        put_item(db[key], std::move(item));
      } else if (earlier->config != item.config) {
        place.flaw(Flaw::Kind::shared_perf_key,
                   fmt::format("{} shares the perf key {} with an earlier line, which gives {} the config {}, not {}",
                               place.key, key, item.solver, earlier->config, item.config),
                   Unread{Unread::Form::item, key, fmt::format("{}:{}", item.solver, item.config)});
      }
    }
  });
  return db;
}

}  // namespace tunefarm::miopen
