#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace tunefarm::miopen {

using ReadChunk = std::function<std::string_view()>;  // Empty at the end, and ever after.
using WriteChunk = std::function<void(std::string_view)>;

void bzip2(const ReadChunk& read, const WriteChunk& write);

// Reads any number of streams, as parallel compressors write them. Throws InputError if the data is damaged, is cut
// short or would grow past `limit` bytes.
void bunzip2(const ReadChunk& read, const WriteChunk& write, std::uint64_t limit);

}  // namespace tunefarm::miopen
