#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "miopen/files/flaw.h"
#include "miopen/files/tables.h"
#include "spec/problem/conv.h"

// The items of a record, as MIOpen spells them.
namespace tunefarm::miopen {

// Where a reader is in a file.
struct ReadPosition {
  const ReportFlaw& report;
  const fs::path& file;
  std::int64_t line = 0;
  std::string_view key;
  std::string_view text;  // The whole line, in a text file.

  void flaw(Flaw::Kind kind, std::string message, std::optional<Unread> unread = {}) const;
  void skip_line(Flaw::Kind kind, std::string message) const;
  void skip_item(Flaw::Kind kind, std::string message, std::string item) const;
};

// "miopenConvolutionFwdAlgoGEMM".
std::string algorithm_name(Direction direction, Algorithm algorithm);

// These report what is wrong, and give nothing for a skipped item. Both the current and the old find-db layout are
// read; the old one's two cache fields, which MIOpen no longer uses, are dropped.
std::optional<FindItem> read_find_item(std::string_view id, std::string_view values, Direction direction,
                                       const ReadPosition& place);
std::optional<PerfItem> read_perf_item(std::string_view solver, std::string_view config, const ReadPosition& place);

// Adds `item`, which is spelled ID:VALUES, unless its solver has one: the first wins, as in MIOpen.
template <class Item>
void add_first_item(std::vector<Item>& record, Item item, std::string_view id, std::string_view values,
                    const ReadPosition& place) {
  const auto first = std::ranges::find(record, item.solver, &Item::solver);
  if (first == record.end()) return put_item(record, std::move(item));
  std::string message = fmt::format("{} comes twice in {}, and MIOpen takes the first", item.solver, place.key);
  if (*first == item) return place.flaw(Flaw::Kind::duplicate, std::move(message));
  place.skip_item(Flaw::Kind::duplicate, std::move(message), fmt::format("{}:{}", id, values));
}

// The size of `split(text, separator)`, without the list.
std::size_t count_fields(std::string_view text, char separator);

// Printable ASCII with no space and none of = : ; as a solver's name or a batch-norm key is.
bool is_plain_word(std::string_view text);

// Not empty, with no control character and no space at either end.
bool is_plain_config(std::string_view text);

// Whether MIOpen would take a find item with this id for one of the old layout.
bool looks_like_algorithm(std::string_view id);

}  // namespace tunefarm::miopen
