#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tunefarm {

struct Campaign;

// Which of a campaign's solvers, problems and targets take part. An empty list leaves all in.
struct Selection {
  std::vector<std::string> miopen_solvers;  // Naming any makes the campaign one for MIOpen alone.
  std::vector<std::string> algorithms;
  std::vector<std::string> skip_algorithms;
  bool dynamic_only = false;
  std::vector<std::string> tags;      // A problem needs any one of them.
  std::vector<std::string> problems;  // Keys.
  std::vector<std::string> targets;   // Patterns, in place of the campaign's.
  bool miopen_only = false;           // The patterns are to match only MIOpen's targets.

  // What `overrides` gives replaces what this has.
  void override_with(const Selection& overrides);
};

// Also drops the solvers of primitives that have no problem. Throws InputError for an algorithm, tag or problem that
// the campaign lacks, and if no solver is left.
void apply(const Selection& selection, Campaign& campaign);

// Reads "0", "4096", "64KiB", "1.5 GB" and the like. Throws InputError.
std::int64_t parse_bytes(std::string_view text);

}  // namespace tunefarm
