#pragma once

#include <md5.h>

#include <array>
#include <utility>

#include "miopen/files/bzip2.h"
#include "miopen/files/kernels.h"

namespace tunefarm::miopen {

// The row that MIOpen would store for a code object.
inline Kernel pack_kernel(const std::string& name, const std::string& arguments, const Bytes& object) {
  std::array<char, MD5_DIGEST_STRING_LENGTH> md5{};
  MD5Data(reinterpret_cast<const std::uint8_t*>(object.data.data()), object.data.size(), md5.data());
  Bytes packed;
  std::string_view rest = object.data;
  bzip2([&] { return std::exchange(rest, {}); }, [&](std::string_view chunk) { packed.data += chunk; });
  if (packed.data.size() >= object.data.size()) return {name, arguments, object, md5.data()};
  return {name, arguments, packed, md5.data(), std::ssize(object.data)};
}

}  // namespace tunefarm::miopen
