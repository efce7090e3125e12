#pragma once

#include "cli/options.h"
#include "client/results.h"

namespace tunefarm {

// `records` are in the order that store::get_records gives.
void print_records(sql::Transaction& tx, const std::vector<store::StoredRecord>& records, const FormatOptions& format,
                   const std::vector<client::UntimedRecord>& untimed = {});

}  // namespace tunefarm
