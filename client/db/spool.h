#pragma once

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "common/base/files.h"
#include "sysdb/cursor.h"

namespace tunefarm::client {

// Blocks of bytes. All but the last are in a temporary file that has no name, so that nothing is left after a crash.
class SpoolBlocks {
 public:
  // For appending.
  std::string& last() { return last_; }
  // Starts a new block if the last is full. Throws Error if it cannot be written.
  void spill_if_full();

  [[nodiscard]] std::size_t size() const { return starts_.size(); }
  // The result may refer to `buffer`.
  [[nodiscard]] std::string_view read(std::size_t block, std::string& buffer) const;

 private:
  Descriptor file_;
  std::vector<std::size_t> starts_{0};
  std::string last_;
};

// Specialised for each struct in a spooled row, with `static auto of(auto& value)` that ties its members.
template <class Struct>
struct SpooledMembers;

namespace spooling {

template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;

template <class T>
void pack(const T& value, std::string& bytes) {
  if constexpr (is_optional<T>) {
    pack(value.has_value(), bytes);
    if (value) pack(*value, bytes);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    pack(static_cast<std::uint32_t>(value.size()), bytes);
    bytes += value;
  } else {
    std::apply([&](const auto&... members) { (pack(members, bytes), ...); }, SpooledMembers<T>::of(value));
  }
}

// Into an existing value, whose strings keep their memory.
template <class T>
void unpack(std::string_view& bytes, T& value) {
  if constexpr (is_optional<T>) {
    bool is_present = false;
    unpack(bytes, is_present);
    if (!is_present) return value.reset();
    unpack(bytes, value ? *value : value.emplace());
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    bytes.remove_prefix(sizeof value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    std::uint32_t size = 0;
    unpack(bytes, size);
    value.assign(bytes.substr(0, size));
    bytes.remove_prefix(size);
  } else {
    std::apply([&](auto&... members) { (unpack(bytes, members), ...); }, SpooledMembers<T>::of(value));
  }
}

}  // namespace spooling

// A list that is written once and then read in order, and takes little memory however long it is.
template <class Row>
class Spool {
 public:
  Spool() = default;
  Spool(Spool&&) noexcept = default;
  Spool& operator=(Spool&&) noexcept = default;

  void add(const Row& row) {
    spooling::pack(row, blocks_->last());
    blocks_->spill_if_full();
  }

  // It may outlive this. Add no row while a cursor is open.
  [[nodiscard]] RowSource<Row> rows() const {
    return [blocks = blocks_]() -> Cursor<Row> {
      return [reader = std::make_shared<Reader>(*blocks)] { return reader->next(); };
    };
  }

 private:
  class Reader {
   public:
    explicit Reader(const SpoolBlocks& blocks) : blocks_{blocks} {}

    const Row* next() {
      if (rest_.empty() && next_block_ < blocks_.size()) rest_ = blocks_.read(next_block_++, buffer_);
      if (rest_.empty()) return nullptr;
      spooling::unpack(rest_, row_);
      return &row_;
    }

   private:
    const SpoolBlocks& blocks_;
    std::size_t next_block_ = 0;
    std::string buffer_;
    std::string_view rest_;
    Row row_{};
  };

  std::shared_ptr<SpoolBlocks> blocks_ = std::make_shared<SpoolBlocks>();
};

}  // namespace tunefarm::client
