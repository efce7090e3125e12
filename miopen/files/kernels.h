#pragma once

#include <functional>

#include "common/base/bytes.h"
#include "miopen/files/flaw.h"

// MIOpen's kernel db. A system one holds gigabytes, so it is streamed.
namespace tunefarm::miopen {

// A row, as MIOpen stores it.
struct Kernel {
  std::string name;
  std::string arguments;
  Bytes blob;       // With bzip2, unless `uncompressed_size` is 0.
  std::string md5;  // Of the uncompressed bytes, in hexadecimal.
  std::int64_t uncompressed_size = 0;
  bool operator==(const Kernel&) const = default;
};

using VisitKernel = std::function<void(const Kernel&)>;

// Why MIOpen would raise an error on loading it, if it would.
std::optional<std::string> kernel_damage(const Kernel& kernel);

// In the order of name and arguments. A damaged kernel is reported, and goes only to `visit_damaged`. Throws InputError
// for a file that is no kernel db.
void read_kernel_db(const fs::path& path, const ReportFlaw& report, const VisitKernel& visit,
                    const VisitKernel& visit_damaged = {});

// Writes the kernels that `produce` hands to its argument; of two with one name and arguments, the first. The file is
// read back and compared before it is put in place, and the same sequence gives the same bytes. Returns their number.
std::int64_t write_kernel_db(const fs::path& path, const std::function<void(const VisitKernel&)>& produce);

}  // namespace tunefarm::miopen
