#include "bench/made_up_dbs.h"

#include <fcntl.h>

#include <set>

#include "common/base/random.h"
#include "common/base/text.h"
#include "spec/problem/conv_keys.h"
#include "spec/solver/manifest.h"
#include "sysdb/native.h"

namespace tunefarm {
namespace {

constexpr auto direction_words = names("Fwd", "BwdData", "BwdWeights");

// Distinct numbers give distinct problems.
ConvProblem problem_numbered(std::uint64_t number) {
  const auto digit = [&](std::uint64_t base) {
    return static_cast<std::int64_t>(std::exchange(number, number / base) % base);
  };
  ConvProblem conv{.n = std::int64_t{1} << digit(10), .c = 16 * (1 + digit(64)), .k = 16 * (1 + digit(64))};
  conv.direction = static_cast<Direction>(digit(3));
  conv.x = conv.w = conv.y = {static_cast<ConvType>(digit(3)), digit(2) == 0 ? Layout::nchw : Layout::nhwc};
  const std::int64_t pad = digit(3);
  conv.axes[1] = conv.axes[2] = {.in = 7 * (1 + digit(32)), .filter = 2 * pad + 1, .pad = pad, .stride = 1 + digit(2)};
  return conv;
}
constexpr std::uint64_t distinct_problems = 10ULL * 64 * 64 * 3 * 3 * 2 * 3 * 32 * 2;

template <class Visit>
void for_each_made_up_problem(const MadeUpDb& db, const Visit& visit) {
  const Permutation order{distinct_problems, 1};
  for (std::uint64_t i = db.first_problem; i < db.first_problem + db.records; ++i) visit(i, problem_numbered(order(i)));
}

std::string made_up_config(Random& random) {
  std::vector<std::string> values(12);
  for (std::string& value : values) value = std::to_string(1 << random.below(9));
  return join(values, ",");
}

// `values_of` gets the direction's word and the solver's number. A key that was written before is left out.
template <class ValuesOf>
std::int64_t write_made_up_lines(const MadeUpDb& db, const fs::path& path, std::string (*key_of)(const ConvProblem&),
                                 const ValuesOf& values_of) {
  const Descriptor file{path, O_WRONLY | O_CREAT};
  std::set<std::string> keys;
  std::int64_t items = 0;
  for_each_made_up_problem(db, [&](std::uint64_t number, const ConvProblem& conv) {
    const std::string_view direction = direction_words.at(static_cast<std::size_t>(conv.direction));
    std::string line = key_of(conv);
    if (!keys.insert(line).second) return;
    Random solvers{number};
    for (std::uint64_t i = 0, count = 2 + solvers.below(5), solver = 0; i < count; ++i, ++items) {
      solver += 1 + solvers.below(3);
      line += fmt::format("{}ConvMadeUpSolverNumber{}{}:{}", i == 0 ? '=' : ';', solver, direction,
                          values_of(direction, solver));
    }
    write_all(file.get(), line + '\n');
  });
  return items;
}

}  // namespace

std::int64_t write_made_up_find_db(const MadeUpDb& db, const fs::path& path) {
  static constexpr auto algorithms = names("GEMM", "Direct", "Winograd", "ImplicitGEMM");
  Random random{db.tuning};
  return write_made_up_lines(db, path, find_key, [&](std::string_view direction, std::uint64_t solver) {
    return fmt::format("{:g},{},miopenConvolution{}Algo{}", 0.005 + 5 * random.uniform(),
                       random.below(2) * random.below(1 << 28), direction, algorithms.at(solver % algorithms.size()));
  });
}

std::int64_t write_made_up_perf_db(const MadeUpDb& db, const fs::path& path) {
  Random random{db.tuning};
  return write_made_up_lines(db, path, perf_key, [&](auto... /*solver*/) { return made_up_config(random); });
}

void write_made_up_native_db(const MadeUpDb& db, const fs::path& path) {
  const auto solver = find_builtin_solver("ConvImplicitGemm");
  const Hash bundle = solver->bundle.hash();
  SystemDb native{.target = {Backend::hip, "gfx942:sramecc+:xnack-", 304, "AMD Instinct MI300X"}, .solvers = {solver}};
  Random random{db.tuning};
  Hash object;
  for_each_made_up_problem(db, [&](std::uint64_t /*number*/, const ConvProblem& conv) {
    if (native.builds.size() % 8 == 0) {
      std::string code(4096, '\0');
      for (char& byte : code) byte = static_cast<char>(random.next());
      object = native.objects.emplace(hash_of(code), compress({code})).first->first;
    }
    Record& record = native.records.emplace_back(find_key(conv), solver->id, made_up_config(random), bundle);
    record.time = Millis{0.005 + 5 * random.uniform()};
    std::tie(record.default_config, record.default_time) = std::tuple{made_up_config(random), Millis{6}};
    record.toolchain = {"hiprtc 6.3.42134 prelude 01234567", "HIP 6.3.42134"};
    record.measured_at = "2025-01-02T03:04:05Z";
    record.build = hash_of(record.problem + record.config);
    std::tie(record.device, record.project) = std::tuple{hash_of("device").hex, hash_of("project").hex};
    native.builds.push_back({*record.build, object, {{"_ZN18tunefarm_variant_36kernelEPKfS1_Pf"}}});
  });
  write_native(native, path);
}

}  // namespace tunefarm
