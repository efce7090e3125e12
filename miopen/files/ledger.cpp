#include "miopen/files/ledger.h"

#include "common/base/file_batch.h"
#include "common/base/json.h"

namespace tunefarm::miopen {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Entry::Found, time, workspace_bytes, algorithm)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Entry, problem, solver, found, config, origin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, entry, weight, version, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ledger::Device, base, measured)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ledger, devices, copies)

namespace {

constexpr int ledger_format = 1;

template <class... Fields>
Fingerprint fingerprint_of_fields(const Fields&... fields) {
  Hasher hasher;
  (hasher.add(fmt::to_string(fields)), ...);
  return Fingerprint{seed_from(hasher.finish())};
}

// Its names become paths, which must stay in the folder.
void check_ledger(const Ledger& ledger) {
  for (const auto& [name, hash] : ledger.copies) {
    const fs::path path{name};
    if (!path.is_relative() || std::ranges::count(path, "..") > 0)
      throw InputError{"it names a file outside its folder"};
  }
  for (const auto& [name, device] : ledger.devices) {
    if (name.find('/') != std::string::npos) throw InputError{"it names a file outside its folder"};
    const auto has_time = [](const Measurement& each) { return each.entry.found.has_value(); };
    if (!std::ranges::all_of(device.measured, has_time)) throw InputError{"a record has no time"};
  }
}

}  // namespace

Fingerprint fingerprint_of(std::string_view key, const FindItem& item) {
  return fingerprint_of_fields("find", key, item.solver, item.time.count(), item.workspace_bytes,
                               name_of(item.algorithm));
}

Fingerprint fingerprint_of(std::string_view key, const PerfItem& item) {
  return fingerprint_of_fields("perf", key, item.solver, item.config);
}

Fingerprint fingerprint_of(const Unread& unread) { return fingerprint_of_fields("unread", unread.key, unread.text); }

Fingerprint fingerprint_of(const Kernel& kernel) {
  return fingerprint_of_fields("kernel", kernel.name, kernel.arguments, kernel.md5);
}

Ledger read_ledger(const fs::path& path) {
  if (!has_contents(path)) return {};
  const std::string text = read_file(path, std::size_t{1} << 30);
  try {
    const Json json = parse_json(text);
    if (json.at("format") != ledger_format) throw InputError{"a newer tunefarm wrote it"};
    auto ledger = json.get<Ledger>();
    check_ledger(ledger);
    return ledger;
  } catch (const std::exception& error) {
    throw InputError{"{}: it cannot be read as an export's ledger: {}", path.string(), error.what()};
  }
}

void write_ledger(const Ledger& ledger, const fs::path& path) {
  Json json = ledger;
  json["format"] = ledger_format;
  write_file(path, dump(json) + '\n');
}

}  // namespace tunefarm::miopen
