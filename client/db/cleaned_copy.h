#pragma once

#include "client/db/combine.h"
#include "client/db/output.h"

namespace tunefarm::client {

// Writes the copies for `db check --fix`. If an output file exists, the copy is merged into it as the newest input.
// That file may be an earlier copy with a fault that is found only today, so it first loses every item that it shares
// with the checked file.
class CleanedCopies {
 public:
  CleanedCopies(const fs::path& out, const std::string& input) : output_{out, std::span{&input, 1}} {}

  // The copy gets the name of `file`. `all` is what the file had before it was cleaned.
  void write(const fs::path& file, const miopen::Tables& all, miopen::Tables cleaned);
  void write(const fs::path& file, const std::vector<Record>& all, const SystemDb& cleaned);
  // Reads the kernel db, and returns the number of its sound kernels.
  std::int64_t write_kernels(const fs::path& file, const miopen::ReportFlaw& report);

  void commit();

 private:
  DbOutput output_;
  miopen::FlawLog flaws_{miopen::FlawLog::Fate::kept};
  std::vector<Combined> results_;
};

}  // namespace tunefarm::client
