#include <fcntl.h>

#include <cmath>
#include <tuple>

#include "common/base/text.h"
#include "miopen/files/formats.h"
#include "miopen/files/items.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm::miopen {
namespace {

// `append` adds a record's items to the text, each followed by a ';'.
template <class Item, class Append>
void write_record_lines(const Table<Item>& table, const UnreadSet& rest, const fs::path& path, const Append& append) {
  std::map<std::string_view, std::string> unread_items;
  std::string unread_lines;
  for (const Unread& unread : rest) {
    if (!text_can_hold(unread)) {
      refuse_unread("MIOpen's text formats", unread,
                    unread.key.empty() ? "it has no key" : "they have no way to quote");
    }
    if (unread.form == Unread::Form::item) {
      unread_items[unread.key] += unread.text + ';';
    } else {
      unread_lines += unread.text + '\n';
    }
  }
  const Descriptor file{path, O_WRONLY | O_CREAT | O_TRUNC, 0666};
  std::string text;
  for (const auto& [key, record] : table) {
    if (record.empty()) throw Error{"the record of {} has no items", key};
    text.append(key).push_back('=');
    append(text, key, record);
    if (const auto more = unread_items.extract(key)) text += more.mapped();
    text.back() = '\n';
    if (text.size() < 1 << 16) continue;
    write_all(file.get(), text);
    text.clear();
  }
  for (const auto& [key, items] : unread_items) text.append(key).append("=").append(items).back() = '\n';
  write_all(file.get(), text + unread_lines);
}

void append_find_items(std::string& text, const std::string& key, const std::vector<FindItem>& record) {
  const std::optional<Direction> direction = direction_of(key);
  if (!direction) throw InputError{"a find-db cannot hold the key '{}': it names no direction", shorten(key, 160)};
  std::vector<const FindItem*> items;
  for (const FindItem& item : record) items.push_back(&item);
  std::ranges::sort(items, {}, [](const FindItem* item) { return std::tie(item->time, item->solver); });
  for (const FindItem* item : items) {
    if (!is_plain_word(item->solver) || looks_like_algorithm(item->solver)) {
      throw InputError{"a find-db cannot hold a solver with the name '{}'", shorten(item->solver, 120)};
    }
    if (!std::isfinite(item->time.count()) || item->workspace_bytes < 0) {
      throw InputError{"a find-db cannot hold the time {} ms and the workspace size {}, of {} for {}",
                       item->time.count(), item->workspace_bytes, item->solver, key};
    }
    // This is the shortest spelling that reads back as the same number.
    fmt::format_to(std::back_inserter(text), "{}:{},{},{};", item->solver, item->time.count(), item->workspace_bytes,
                   algorithm_name(*direction, item->algorithm));
  }
}

void append_perf_items(std::string& text, const std::string& /*key*/, const std::vector<PerfItem>& record) {
  for (const PerfItem& item : record) {
    // MIOpen splits an item at its first colon, so a config may hold one.
    if (!text_can_hold(item.config)) {
      throw InputError{"MIOpen's text formats cannot hold the config '{}' of {}: they have no way to quote = or ;",
                       shorten(item.config, 160), item.solver};
    }
    fmt::format_to(std::back_inserter(text), "{}:{};", item.solver, item.config);
  }
}

}  // namespace

bool text_can_hold(std::string_view text) { return text.find_first_of("=;\n\r") == std::string_view::npos; }

bool text_can_hold(const Unread& unread) {
  return unread.form == Unread::Form::line || (is_plain_word(unread.key) && text_can_hold(unread.text));
}

void write_find_text(const FindDb& db, const UnreadSet& rest, const fs::path& path) {
  write_record_lines(db, rest, path, append_find_items);
}

void write_perf_text(const PerfDb& db, const UnreadSet& rest, const fs::path& path) {
  write_record_lines(db, rest, path, append_perf_items);
}

}  // namespace tunefarm::miopen
