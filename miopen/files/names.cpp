#include "miopen/files/names.h"

#include <algorithm>
#include <charconv>

#include "common/base/text.h"

namespace tunefarm::miopen {
namespace {

constexpr std::string_view batch_norm_prefix = "batchnorm_";
constexpr std::string_view xnack_mark = "_xnack";

struct Ending {
  std::string_view text;
  Format format;
  bool user;
};

constexpr std::array<Ending, 10> file_endings{{{".fdb.txt", Format::find_text, false},
                                               {".ufdb.txt", Format::find_text, true},
                                               {".db.txt", Format::perf_text, false},
                                               {".udb.txt", Format::perf_text, true},
                                               {".db", Format::perf_sqlite, false},
                                               {".udb", Format::perf_sqlite, true},
                                               {".cd.pdb.txt", Format::perf_legacy, false},
                                               {".cd.updb.txt", Format::perf_legacy, true},
                                               {".kdb", Format::kernels, false},
                                               {".ukdb", Format::kernels, true}}};

// In "gfx90a68" nothing separates the architecture from the hexadecimal count, so it takes this list to split them.
constexpr auto known_architectures =
    names("gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx90c", "gfx940", "gfx941", "gfx942", "gfx950", "gfx1010",
          "gfx1011", "gfx1012", "gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036", "gfx1100",
          "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153", "gfx1200", "gfx1201");

bool strip_start(std::string_view& text, std::string_view start) {
  const bool found = text.starts_with(start);
  if (found) text.remove_prefix(start.size());
  return found;
}

bool strip_end(std::string_view& text, std::string_view end) {
  const bool found = text.ends_with(end);
  if (found) text.remove_suffix(end.size());
  return found;
}

// Drops ".HIP" or ".OpenCL" with the build's version, or the "_1.1.0" of a user's SQLite perf-db.
std::string_view without_version(std::string_view stem, const Ending& ending) {
  stem = stem.substr(0, std::min(stem.find(".HIP"), stem.find(".OpenCL")));
  const std::size_t mark = stem.rfind('_');
  const bool versioned = ending.user && ending.format == Format::perf_sqlite && mark != std::string_view::npos &&
                         stem.find('.', mark) != std::string_view::npos;
  return versioned ? stem.substr(0, mark) : stem;
}

// What follows the architecture in a base name. Whatever a user has added after a separator is passed over.
std::optional<int> compute_units_in(std::string_view text) {
  const bool in_hex = !text.empty() && std::isalnum(static_cast<unsigned char>(text[0])) != 0;
  if (!in_hex && !strip_start(text, "_")) return 0;
  unsigned short count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count, in_hex ? 16 : 10);
  if (error == std::errc{} && (end == text.end() || std::isalnum(static_cast<unsigned char>(*end)) == 0)) return count;
  return in_hex ? std::nullopt : std::optional{0};
}

bool is_amd(const Target& target) {
  return target.traits().processor_prefix == traits_of(Backend::miopen).processor_prefix;
}

}  // namespace

std::optional<FileName> parse_file_name(const fs::path& path) {
  const std::string whole = path.filename();
  std::string_view stem = whole;
  const bool compressed = strip_end(stem, ".bz2");
  for (const Ending& ending : file_endings) {
    if (!strip_end(stem, ending.text)) continue;
    const bool batch_norm = is_perf_db(ending.format) && strip_start(stem, batch_norm_prefix);
    return FileName{ending.format, std::string{without_version(stem, ending)}, ending.user, batch_norm, compressed};
  }
  return std::nullopt;
}

FileName file_name_of(const fs::path& path) {
  if (auto name = parse_file_name(path)) return *name;

  throw InputError{"{}: the format follows the name, and MIOpen's files end in one of {}, with or without .bz2",
                   path.string(), join(strings_of(file_endings, &Ending::text), " ")};
}

std::string system_file_name(std::string_view base, Format format, bool batch_norm) {
  return fmt::format("{}{}{}{}", batch_norm ? batch_norm_prefix : "", base, format == Format::find_text ? ".HIP" : "",
                     std::ranges::find(file_endings, format, &Ending::format)->text);
}

std::string base_name(const Target& target) {
  const bool amd = is_amd(target);
  std::string base = target.processor();
  std::ranges::replace_if(base, [](char c) { return !is_identifier_char(c); }, '_');
  // MIOpen looks only for names that start with an AMD architecture.
  if (!amd) base = fmt::format("{}_{}", name_of(target.backend), base);
  if (amd && target.arch.find(":xnack+") != std::string::npos) base += xnack_mark;
  if (amd && target.compute_units == 0) return base;
  const bool in_hex = amd && target.compute_units > 64;
  return in_hex ? fmt::format("{}{:x}", base, target.compute_units) : fmt::format("{}_{}", base, target.compute_units);
}

std::string architecture_name(const Target& target) {
  return base_name({.backend = Backend::miopen, .arch = target.arch});
}

Target for_miopen(Target gpu) {
  if (!is_amd(gpu)) throw InputError{"MIOpen's files are for AMD GPUs, such as gfx90a:104"};
  gpu.backend = Backend::miopen;
  return gpu;
}

std::optional<Target> target_of(std::string_view base) {
  base.remove_prefix(std::min(base.find("gfx"), base.size()));
  for (const std::string_view architecture : known_architectures) {
    if (!strip_start(base, architecture)) continue;
    Target target = for_miopen(named_target(architecture));
    if (strip_start(base, xnack_mark)) target.arch += ":xnack+";
    const std::optional<int> compute_units = compute_units_in(base);
    if (!compute_units) break;
    target.compute_units = *compute_units;
    return target;
  }
  return std::nullopt;
}

}  // namespace tunefarm::miopen
