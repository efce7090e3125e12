#include "spec/kinds/miopen/kind.h"

#include "common/base/text.h"
#include "common/domain/miopen.h"
#include "spec/problem/conv_keys.h"
#include "spec/solver/manifest.h"
#include "spec/solver/toml_reader.h"

namespace tunefarm {
namespace {

// MIOpen's kernels round more than ours: some keep partial sums in 16 bits, gfx90a's backward ones treat FP16 as BF16,
// and Winograd and FFT transform their operands. These shares of an output's usual size cover that.
void set_tolerance(Solver& solver) {
  const bool transforms = solver.algorithm == "Winograd" || solver.algorithm == "FFT";
  solver.tolerance.absolute = Expression{fmt::format(
      "(2**-4 if x_type == 'bf16' else 2**-5 if x_type == 'fp16' else 2**{} + 2**-20 * reduction_length**0.5)"
      " * reduction_length**0.5 / 3",
      transforms ? -11 : -14)};
  solver.exact = Expression{transforms ? "False" : "x_type not in ('fp16', 'bf16') or reduction_length <= 256"};
}

void read(const Toml& document, const manifest::ManifestFile& /*place*/, Solver& solver) {
  document.allow_keys({"format", "library", "id", "algorithm"});
  if (document.at("library").string() != "miopen") document.at("library").fail("the only library is miopen");
  if (miopen_algorithm(solver.algorithm) != solver.algorithm)
    document.at("algorithm").fail("MIOpen has no such algorithm");
  // The reference is on the CPU, since the back end compiles nothing but MIOpen's kernels.
  solver.primitive = find_builtin_solver("ConvNaive")->primitive;
  solver.primitive.reference.reset();
  solver.primitive.applicable.clear();
  set_tolerance(solver);
  // What it is, and what checks it, changes with the install, which the toolchain names.
  solver.content_hash = Hasher{}.add("miopen").add(solver.id).finish();
  solver.verification_hash = hash_of("MIOpenDriver");
}

Program program_of(const Solver& solver, const Scope& scope) {
  const MiopenCall call{solver.id, scope.at(std::string{problem_key_name}).string(),
                        scope.at(std::string{perf_config_name}).string()};
  Launch launch;
  if (can_check_for_miopen(Problem::from_key(call.problem))) launch.arguments = {{"x"}, {"w"}, {"y"}};
  launch.arguments.push_back({.scalar = {call.text()}});
  return {.source = {.text = {call.text()}}, .variant = {.entries = {{solver.id}}}, .launches = {launch}};
}

}  // namespace

// The times are warm because those in AMD's files are, and MIOpen ranks a record against them.
extern const SolverKind miopen_kind{.key = "library",
                                    .read = read,
                                    .library = "MIOpen",
                                    .accepts = is_miopen_config,
                                    .program = program_of,
                                    .is_compiled = true,
                                    .is_checked = true,
                                    .can_check = can_check_for_miopen,
                                    .timing_mode = TimingMode::warm,
                                    .has_fixed_shapes = true};

bool can_check_for_miopen(const Problem& problem) {
  using enum ConvType;
  if (problem.primitive != conv_name) return false;
  const ConvProblem conv = from_find_key(problem.key);
  const auto is_vectorised = [](const ConvTensor& each) { return name_of(each.layout).ends_with('c'); };
  if (!conv.suffix.empty() || std::ranges::any_of(std::array{conv.x, conv.w, conv.y}, is_vectorised)) return false;
  if (conv.x.type != conv.w.type) return false;
  // Solvers differ in what they make of a sum that 8 bits cannot hold.
  if (conv.x.type == i8) return conv.direction == Direction::forward && (conv.y.type == i32 || conv.y.type == fp32);
  return conv.y.type == conv.x.type && (conv.x.type == fp32 || conv.x.type == fp16 || conv.x.type == bf16);
}

MiopenCall MiopenCall::from_text(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  return {std::string{lines.at(0)}, std::string{lines.at(1)}, std::string{lines.at(2)}};
}

std::string MiopenCall::text() const { return fmt::format("{}\n{}\n{}\n", solver, problem, config); }

std::shared_ptr<const Solver> miopen_solver(const std::string& name, std::string_view algorithm) {
  const std::string file = "miopen.toml";
  const std::string text =
      fmt::format("format = 1\nlibrary = \"miopen\"\nid = {:?}\nalgorithm = {:?}\n", name, algorithm);
  return load_solver(Bundle{file, {{file, {text}}}});
}

}  // namespace tunefarm
