#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

// Lists that are read one row at a time, because they may not fit in memory.
namespace tunefarm {

// Gives the next row, which is valid until the next call. At the end it gives null, and must not be called again.
template <class Row>
using Cursor = std::function<const Row*()>;

// Opens a cursor at the first row, as often as it is called. It must outlive its cursors.
template <class Row>
using RowSource = std::function<Cursor<Row>()>;

template <class Row, class Visit>
void for_each_row(const RowSource<Row>& source, const Visit& visit) {
  const Cursor<Row> next = source();
  while (const Row* row = next()) visit(*row);
}

// `rows` must outlive the result.
template <class Range, class Row = typename Range::value_type>
RowSource<Row> rows_in(const Range& rows) {
  return [&rows]() -> Cursor<Row> {
    return [&rows, next = rows.begin()]() mutable { return next == rows.end() ? nullptr : &*next++; };
  };
}

template <class Row, class IsWanted>
RowSource<Row> rows_where(RowSource<Row> source, IsWanted is_wanted) {
  return [source = std::move(source), is_wanted = std::move(is_wanted)]() -> Cursor<Row> {
    return [next = source(), &is_wanted] {
      const Row* row = next();
      while (row != nullptr && !is_wanted(*row)) row = next();
      return row;
    };
  };
}

// Walks several sources together. Each must be sorted by `key_of`, with no key twice.
template <class Row, class KeyOf>
class Lockstep {
 public:
  Lockstep(const std::vector<RowSource<Row>>& sources, KeyOf key_of) : key_of_{key_of}, rows_(sources.size()) {
    for (const RowSource<Row>& source : sources) heads_.push_back(cursors_.emplace_back(source())());
  }

  // Moves to the next key that any source has, and gives the last source's row of those that have it. Null at the end.
  const Row* next() {
    const Row* least = nullptr;
    for (std::size_t i = 0; i < heads_.size(); ++i) {
      if (rows_[i] != nullptr) heads_[i] = cursors_[i]();
      if (heads_[i] != nullptr && (least == nullptr || key_of_(*heads_[i]) <= key_of_(*least))) least = heads_[i];
    }
    for (std::size_t i = 0; i < heads_.size(); ++i) {
      rows_[i] = heads_[i] != nullptr && key_of_(*heads_[i]) == key_of_(*least) ? heads_[i] : nullptr;
    }
    return least;
  }

  // Each source's row for the present key, or null.
  [[nodiscard]] std::span<const Row* const> rows() const { return rows_; }

 private:
  KeyOf key_of_;
  std::vector<Cursor<Row>> cursors_;
  std::vector<const Row*> heads_;  // Each cursor's latest row.
  std::vector<const Row*> rows_;
};

}  // namespace tunefarm
