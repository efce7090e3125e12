#include "miopen/provider/kernel_cache.h"

#include "common/base/text.h"
#include "miopen/files/kernel_options.h"
#include "miopen/files/kernels.h"
#include "miopen/provider/log_reading.h"
#include "sysdb/sqlite.h"

namespace tunefarm::miopen {
namespace {

constexpr auto cached_kernel_sql = R"(
  SELECT kernel_blob, kernel_hash, uncompressed_size FROM kern_db WHERE kernel_name = ? AND kernel_args = ?)";

constexpr auto cache_kernel_sql = R"(
  INSERT OR IGNORE INTO kern_db (kernel_name, kernel_args, kernel_blob, kernel_hash, uncompressed_size)
  VALUES (?, ?, ?, ?, ?))";

// Nothing for a MIOpen that keeps its kernels in some other way.
std::optional<sqlite::Database> open_cache(const Install& install, const Gpu& gpu) {
  const fs::path file = install.cache() / (gpu.base_name() + ".ukdb");
  return fs::exists(file) ? std::optional{sqlite::Database::open_shared(file)} : std::nullopt;
}

}  // namespace

executor::Compiled take_kernels(const Install& install, const Gpu& gpu, std::string_view log) {
  std::vector<Kernel> kernels;
  if (const std::optional<sqlite::Database> cache = open_cache(install, gpu)) {
    for (const auto& [file, arguments] : wanted_kernels(log)) {
      sqlite::Statement rows = cache->prepare(cached_kernel_sql);
      if (rows.start({file, arguments}).next())
        kernels.push_back({file, arguments, rows.bytes(0), rows.text(1), rows.integer(2)});
    }
  }
  executor::Compiled none{.kernels = {{}}};
  if (kernels.empty()) return none;
  const ScratchFolder scratch;
  const fs::path file = scratch.path() / "kernels.kdb";
  write_kernel_db(file, [&](const VisitKernel& write) { std::ranges::for_each(kernels, write); });
  // Without them, MIOpen only has to compile them once more.
  if (fs::file_size(file) > largest_code_object) return none;
  return {{read_file(file, largest_code_object)}, {{join(strings_of(kernels, &Kernel::name), " ")}}};
}

void give_kernels(const Install& install, const Gpu& gpu, const Bytes& object) {
  const std::optional<sqlite::Database> cache = open_cache(install, gpu);
  if (!cache || object.data.empty()) return;
  const ScratchFolder scratch;
  const fs::path file = scratch.path() / "kernels.kdb";
  write_file(file, object.data);
  read_kernel_db(file, ignore_flaw, [&](const Kernel& kernel) {
    for (const std::string& options : spellings_of_options(kernel.arguments))
      cache->prepare(cache_kernel_sql).run({kernel.name, options, kernel.blob, kernel.md5, kernel.uncompressed_size});
  });
}

}  // namespace tunefarm::miopen
