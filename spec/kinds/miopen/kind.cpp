#include "spec/kinds/miopen/kind.h"

#include "common/domain/miopen.h"
#include "spec/problem/conv.h"
#include "spec/solver/manifest.h"
#include "spec/solver/toml_reader.h"

namespace tunefarm {
namespace {

void read(const Toml& document, const manifest::ManifestFile& /*place*/, Solver& solver) {
  document.allow_keys({"format", "library", "id", "algorithm"});
  if (document.at("library").string() != "miopen") document.at("library").fail("the only library is miopen");
  if (miopen_algorithm(solver.algorithm) != solver.algorithm)
    document.at("algorithm").fail("MIOpen has no such algorithm");
  solver.primitive.name = conv_name;
  // What it really is changes with MIOpen's version, which is in the toolchain.
  solver.content_hash = Hasher{}.add("miopen").add(solver.id).finish();
  solver.verification_hash = hash_of("MIOpenDriver");
}

}  // namespace

extern const SolverKind miopen_kind{.key = "library", .read = read, .library = "MIOpen", .accepts = is_miopen_config};

std::shared_ptr<const Solver> miopen_solver(const std::string& name, std::string_view algorithm) {
  const std::string file = "miopen.toml";
  const std::string text =
      fmt::format("format = 1\nlibrary = \"miopen\"\nid = {:?}\nalgorithm = {:?}\n", name, algorithm);
  return load_solver(Bundle{file, {{file, {text}}}});
}

}  // namespace tunefarm
