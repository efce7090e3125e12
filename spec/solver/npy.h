#pragma once

#include <string_view>

#include "common/domain/data_type.h"

namespace tunefarm {

struct NpyArray {
  DataType type = DataType::fp32;
  std::string_view elements;  // Raw, in C order; a view of the file.
};

// Reads the content of a NumPy file of version 1, 2 or 3. Booleans are u8, and two opaque bytes are bf16. Throws
// InputError for Fortran order, big-endian data, any other dtype, and more or fewer bytes than the shape calls for.
NpyArray parse_npy(std::string_view file);

}  // namespace tunefarm
