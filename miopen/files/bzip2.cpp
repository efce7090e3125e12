#include "miopen/files/bzip2.h"

#include <bzlib.h>

#include <memory>
#include <string>

#include "common/base/error.h"

namespace tunefarm::miopen {
namespace {

// libbz2's state, with a buffer for its output.
struct BzipStream {
  bz_stream stream{};
  std::string buffer = std::string(1 << 16, '\0');

  // Whether there is input, old or new.
  bool refill(const ReadChunk& read) {
    if (stream.avail_in > 0) return true;
    const std::string_view chunk = read();
    stream.next_in = const_cast<char*>(chunk.data());
    stream.avail_in = static_cast<unsigned>(chunk.size());
    return !chunk.empty();
  }

  void clear_output() {
    stream.next_out = buffer.data();
    stream.avail_out = static_cast<unsigned>(buffer.size());
  }

  [[nodiscard]] std::string_view output() const { return {buffer.data(), buffer.size() - stream.avail_out}; }
};

using StreamGuard = std::unique_ptr<bz_stream, int (*)(bz_stream*)>;

}  // namespace

void bzip2(const ReadChunk& read, const WriteChunk& write) {
  BzipStream state;
  if (BZ2_bzCompressInit(&state.stream, 9, 0, 0) != BZ_OK) throw Error{"no memory for bzip2"};
  const StreamGuard guard{&state.stream, BZ2_bzCompressEnd};
  for (int status = BZ_RUN_OK; status != BZ_STREAM_END;) {
    state.clear_output();
    status = BZ2_bzCompress(&state.stream, state.refill(read) ? BZ_RUN : BZ_FINISH);
    if (status < 0) throw Error{"bzip2 failed with the code {}", status};
    write(state.output());
  }
}

void bunzip2(const ReadChunk& read, const WriteChunk& write, std::uint64_t limit) {
  BzipStream state;
  std::uint64_t size = 0;
  do {
    if (BZ2_bzDecompressInit(&state.stream, 0, 0) != BZ_OK) throw Error{"no memory for bzip2"};
    const StreamGuard guard{&state.stream, BZ2_bzDecompressEnd};
    for (int status = BZ_OK; status != BZ_STREAM_END;) {
      const bool has_input = state.refill(read);
      state.clear_output();
      status = BZ2_bzDecompress(&state.stream);
      if (status == BZ_DATA_ERROR_MAGIC && size == 0) throw InputError{"it is not compressed with bzip2"};
      if (status < 0) throw InputError{"its bzip2 data is damaged"};
      if (status == BZ_OK && !has_input && state.output().empty()) throw InputError{"its bzip2 data is cut short"};
      size += state.output().size();
      if (size > limit) throw InputError{"it unpacks to more than the limit of {} bytes", limit};
      write(state.output());
    }
  } while (state.refill(read));
}

}  // namespace tunefarm::miopen
