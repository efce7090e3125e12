#pragma once

#include <cstdint>

#include "sysdb/contents.h"

namespace tunefarm::native_format {

inline constexpr std::int64_t application_id = 0x54464442;  // "TFDB".
inline constexpr std::int64_t version = 2;                  // SQLite's user_version.

// SQLite notices damage to its own structure, but not to a value. A changed digit could pair a launch with another
// config's code, so these rows carry a CRC-32.
std::int64_t checksum(const Target& target);
std::int64_t checksum(const Record& record);
std::int64_t checksum(const Build& build);
std::int64_t checksum(const ProbedConfig& probed);
std::int64_t checksum(const SolverModel& model, std::string_view content);

// A line for each. They are in the build's own row, because every further row costs a first lookup a page.
std::string kernels_text(const std::vector<CompiledKernel>& kernels);
// Throws Error.
std::vector<CompiledKernel> parse_kernels(std::string_view text);

// A key's columns come first, or the integrity check of SQLite 3.40 may report nulls that are not there.
inline constexpr const char* schema = R"(
CREATE TABLE target (
  backend TEXT NOT NULL,
  arch TEXT NOT NULL,
  compute_units INTEGER NOT NULL,
  product TEXT NOT NULL,
  warp_size INTEGER NOT NULL,
  shared_bytes INTEGER NOT NULL,
  max_threads INTEGER NOT NULL,
  checksum INTEGER NOT NULL
);
CREATE TABLE solver_version (
  id INTEGER PRIMARY KEY,
  solver TEXT NOT NULL,
  primitive TEXT NOT NULL,
  algorithm TEXT NOT NULL,
  manifest TEXT NOT NULL,
  bundle_hash TEXT NOT NULL UNIQUE,
  content_hash TEXT NOT NULL,
  verification_hash TEXT NOT NULL
);
CREATE TABLE solver_file (
  solver_version INTEGER NOT NULL REFERENCES solver_version,
  name TEXT NOT NULL,
  content BLOB NOT NULL,
  PRIMARY KEY (solver_version, name)
);
CREATE TABLE toolchain (
  id INTEGER PRIMARY KEY,
  compiler TEXT NOT NULL,
  runtime TEXT NOT NULL
);
CREATE TABLE record (
  problem TEXT NOT NULL,
  time_ms REAL NOT NULL,
  solver TEXT NOT NULL,
  config TEXT NOT NULL,
  solver_version INTEGER NOT NULL REFERENCES solver_version,
  default_config TEXT,
  default_time_ms REAL,
  workspace_bytes INTEGER NOT NULL,
  origin TEXT NOT NULL,
  verification TEXT NOT NULL,
  timing_mode TEXT NOT NULL,
  toolchain INTEGER NOT NULL REFERENCES toolchain,
  measured_at TEXT NOT NULL,
  build TEXT,
  device TEXT,
  was_beaten INTEGER,
  repeatable INTEGER,
  project TEXT,
  checksum INTEGER NOT NULL,
  PRIMARY KEY (problem, time_ms, solver)
) WITHOUT ROWID;
CREATE TABLE build (
  key TEXT PRIMARY KEY,
  object TEXT NOT NULL,
  has_object INTEGER NOT NULL,
  kernels TEXT NOT NULL,
  checksum INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE rejected_config (
  content_hash TEXT NOT NULL,
  config TEXT NOT NULL,
  verification_hash TEXT NOT NULL,
  problem TEXT NOT NULL,
  found_at TEXT NOT NULL,
  compiler TEXT NOT NULL,
  PRIMARY KEY (content_hash, config, verification_hash, problem, found_at, compiler)
) WITHOUT ROWID;
CREATE TABLE probed_config (
  content_hash TEXT NOT NULL,
  verification_hash TEXT NOT NULL,
  config TEXT NOT NULL,
  fixed_fields TEXT NOT NULL,
  failure TEXT,
  checksum INTEGER NOT NULL
);
CREATE TABLE code_object (
  hash TEXT NOT NULL PRIMARY KEY,
  zstd BLOB NOT NULL
);
)";

// Shows a file of format 1 in today's form, and leaves the file as it is. What it lacks is null, and so in no checksum.
inline constexpr const char* views_of_format_1 = R"(
CREATE TEMP VIEW record AS
  SELECT *, NULL AS device, NULL AS was_beaten, NULL AS repeatable, NULL AS project FROM main.record;
CREATE TEMP VIEW rejected_config AS
  SELECT *, '' AS verification_hash, '' AS problem, '' AS found_at, '' AS compiler FROM main.rejected_config;
CREATE TEMP TABLE probed_config (content_hash, verification_hash, config, fixed_fields, failure, checksum);
)";

}  // namespace tunefarm::native_format
