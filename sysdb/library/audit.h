#pragma once

#include <functional>
#include <span>

#include "sysdb/contents.h"

namespace tunefarm::library {

// Why a lookup would pass a record over; nothing if it would not.
using RecordAudit = std::function<std::optional<std::string>(const Record&)>;

// Judges the records of `file` with the code that lookups run, for an application that has these manifests and opens
// `opened`, which has the file among its .tfdb files. Throws InputError.
RecordAudit audit_records(const fs::path& file, std::span<const fs::path> opened,
                          std::span<const std::string> manifests);

}  // namespace tunefarm::library
