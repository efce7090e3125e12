#include "common/base/text.h"
#include "tests/spec/solver/example.h"
#include "tests/spec/solver/runner/solver_runner.h"

namespace tunefarm {
namespace {

using test::Example;

// A kernel in Kernel Tuner's manner, with its reference beside it.
Example& use_kernel_tuner(Example& example) {
  return example
      .write("twice.hip", R"(__global__ void twice(const float* x, float* y, int n) {
  static_assert(kernel_tuner == 1 && block_size_y == 1 && __LINE__ == 2);
  if (gridDim.x != grid_size_x || blockDim.x != block_size_x) return;
  # pragma unroll loop_unroll_factor_t /* kept
  */
  for (int t = 0; t < tile; ++t) {
    const int at = (blockIdx.x * block_size_x + threadIdx.x) * tile + t;
    if (at < n) y[at] = 2 * x[at];
  }
  static_assert(__LINE__ == 10);
#ifdef loop_unroll_factor_t
#error an unroll factor is no macro
#endif
}
__global__ void plain(const float* x, float* y) { y[blockIdx.x] = x[blockIdx.x] + x[blockIdx.x]; }
)")
      .write("rowsum.toml", R"x(format = 1
id = "Twice"
algorithm = "direct"
conventions = "kernel_tuner"
params = [{ name = "block_size_x", values = [48, 64] }, { name = "tile", values = [3, 1] },
          { name = "loop_unroll_factor_t", values = [0, 1, 3] }]
[primitive]
name = "twice"
fields = ["n"]
tensors.x = { type = "fp32", size = "n" }
tensors.y = { type = "fp32", size = "n", role = "output" }
reference = { file = "twice.hip", name = "plain", block = [1], grid = ["n"], args = ["x", "y"] }
[[kernels]]
file = "twice.hip"
name = "twice"
problem_size = ["n"]
grid_div_x = ["block_size_x", "tile"]
args = ["x", "y", "i32(n)"]
)x");
}

Example& use_command(Example& example) {
  return example.write("tools/bench.py", "print('1.5 ok')").write("rowsum.toml", R"(format = 1
id = "Bench"
algorithm = "external"
primitive = { name = "rowsum", fields = ["rows", "cols"] }
params = [{ name = "BLOCK", values = [32, 64] }, { name = "MODE", values = ["a b", "$c"] }]
[command]
args = ["python3", "tools/bench.py", "--block={BLOCK}x{BLOCK // 2}", "{rows}", "{{{MODE}}} {{rows}}", ""]
files = ["./tools/bench.py"]
)");
}

TEST_CASE("Kernel Tuner's conventions give the block, the grid and their macros") {
  Example example;
  const auto program = [&] { return example.on("twice n=4096").program({48, 3, 0}); };
  use_kernel_tuner(example);
  CHECK(program().launches.at(0).block == Extent{48, 1, 1});
  CHECK(program().launches.at(0).grid == Extent{29, 1, 1});
  CHECK(program().variant.macros == std::vector<Macro>{{"block_size_x", "48"},
                                                       {"tile", "3"},
                                                       {"grid_size_x", "29"},
                                                       {"block_size_y", "1"},
                                                       {"block_size_z", "1"},
                                                       {"kernel_tuner", "1"}});

  example.edit("grid_div_x = [\"block_size_x\", \"tile\"]", "grid_div_z = ['tile / 2']")
      .edit("size = [\"n\"]", "size = ['n', 5, 7]");
  CHECK(program().launches.at(0).grid == Extent{86, 5, 5});
  SECTION("a block that is given divides the problem") {
    example.edit("problem_size", "block = [128, 2]\nproblem_size");
    CHECK(program().launches.at(0).block == Extent{128, 2, 1});
    CHECK(program().launches.at(0).grid == Extent{32, 3, 5});
  }
  SECTION("the default block does not") {
    example.edit("block_size_x", "block_size_y");
    CHECK(program().launches.at(0).block == Extent{256, 48, 1});
    CHECK(program().launches.at(0).grid == Extent{4096, 1, 5});
  }
}

TEST_CASE("a Kernel Tuner kernel runs unchanged, with any unroll factor") {
  Example example;
  test::SolverRunner runner;
  const Instance instance{use_kernel_tuner(example).load(), Problem::from_key("twice n=500"), runner.target()};
  const std::vector<Config> unrolled{{48, 3, 3}, {64, 1, 1}};
  CHECK(runner.verify(instance, unrolled) == std::vector<std::string>{"ok", "ok"});
  const Config rolled{64, 3, 0};
  CHECK(!test::contains(instance.program(rolled).source.text.data, "pragma unroll"));
  CHECK(runner.verify(instance, {&rolled, 1}) == std::vector<std::string>{"ok"});
}

TEST_CASE("a mistake in Kernel Tuner's keys names its line and key") {
  const auto error_after = [](std::string_view from, std::string_view to) {
    Example example;
    return use_kernel_tuner(example).edit(from, to).error();
  };
  CHECK_CONTAINS(error_after("kernel_tuner", "kerneltuner"), ":4: conventions:");
  CHECK_CONTAINS(error_after("conventions", "#"), ":16: kernels.problem_size: this needs conventions");
  CHECK_CONTAINS(error_after("problem_size", "grid"), ":16: kernels.grid: give either 'grid' or 'grid_div_x'");
  CHECK_CONTAINS(error_after("problem_size", "#"), ":13: kernels: the key 'problem_size' is missing");
  CHECK_CONTAINS(error_after("\"tile\"]", "'tiles']"), ":17: kernels.grid_div_x:");
  CHECK_CONTAINS(error_after("[0, 1, 3]", "[0.5]"), ":6: params.values: an unroll factor");
  CHECK_CONTAINS(error_after("[[kernels]]", "[[kernels]]\n[[kernels]]"), ":4: conventions: these macros describe one");
}

TEST_CASE("a reference follows the parameters that it depends on, and no others") {
  Example example;
  example.edit("reference =", "depends_on = ['UNROLL']\nreference =").edit("ceil_div(rows, 64)", "rows * UNROLL");
  example.add("macros.HALO = 'UNROLL + 1'");
  const auto reference = [&](const Config& config) {
    return example.on("rowsum rows=5 cols=256").reference(config).value();
  };
  CHECK(reference({32, 2}).launches.at(0).grid == Extent{10, 1, 1});
  CHECK(reference({32, 2}).variant.macros == std::vector<Macro>{{"UNROLL", "2"}, {"BLOCK", "64"}, {"HALO", "3"}});
  CHECK(reference({128, 2}).variant == reference({32, 2}).variant);
  CHECK(reference({32, 8}).variant.macros == std::vector<Macro>{{"UNROLL", "8"}, {"BLOCK", "32"}, {"HALO", "9"}});
  example.write("plain.hip", "").edit("rowsum.hip", "plain.hip");
  CHECK(reference({32, 8}).variant.macros == std::vector<Macro>{{"UNROLL", "8"}});
  CHECK(Example{}.edit("reference =", "depends_on = ['UNROLL']\nreference =").load()->verification_hash !=
        Example{}.load()->verification_hash);
}

TEST_CASE("a command's arguments are filled in and stay separate") {
  Example example;
  const Instance instance{load_solver(use_command(example).load()->bundle), Problem::from_key("rowsum rows=7 cols=9"),
                          named_target("gfx90a")};
  const Program program = instance.program({64, "a b"});
  CHECK(program.command ==
        CommandPlan{.arguments = {"python3", "tools/bench.py", "--block=64x32", "7", "{a b} {rows}", ""},
                    .files = {{"tools/bench.py", {"print('1.5 ok')"}}}});
  CHECK(program.launches.empty());
  CHECK(instance.tensors_with_data().empty());
  CHECK(!instance.reference({}));

  const Hash before = example.load()->content_hash;
  CHECK(example.edit("{rows}", "{ rows }").load()->content_hash == before);
  CHECK(example.edit("{ rows }", "rows").load()->content_hash != before);
  CHECK(use_command(example).write("tools/bench.py", "").load()->content_hash != before);
}

TEST_CASE("a primitive asks for the exact pass, and a solver may loosen it or stay out") {
  Example example;
  CHECK(!example.on().checks().exact_pass);
  CHECK_CONTAINS(Example{}.add("exact = false").error(), ":2: exact: the primitive has no exact pass");
  const Hash without = example.load()->verification_hash;
  example.edit("[primitive]", "[primitive]\nexact = 'cols > 100'");
  const Hash with = example.load()->verification_hash;
  CHECK(with != without);
  CHECK(example.on().checks().exact_pass);
  CHECK(example.on().checks().builtin.empty());
  CHECK(!example.on("rowsum rows=512 cols=64").checks().exact_pass);
  CHECK(example.on().tolerance().exact == 0);
  CHECK(!example.add("exact = false").on().tolerance().exact);
  CHECK(example.load()->verification_hash != with);
  CHECK(example.edit("exact = false", "tolerance.exact = 0.25").on().tolerance().exact == 0.25);
}

TEST_CASE("a command may compute a built-in primitive") {
  Example example;
  use_command(example).edit("primitive =", "primitive = 'conv' #").edit("{rows}", "{in_w}");
  CHECK(example.load()->primitive.hash == find_builtin_solver("ConvImplicitGemm")->primitive.hash);
}

TEST_CASE("a mistake in a command names its line and key") {
  const auto error_after = [](std::string_view from, std::string_view to) {
    Example example;
    return use_command(example).edit(from, to).error();
  };
  CHECK_CONTAINS(error_after("{rows}", "{row}"), "did you mean 'rows'?");
  CHECK_CONTAINS(error_after("{rows}", "{rows"), ":7: command.args: a '{' has no partner");
  CHECK_CONTAINS(error_after("{rows}", "rows}"), ":7: command.args: a '}' has no partner");
  CHECK_CONTAINS(error_after("{rows}", "{}"), ":7: command.args:");
  CHECK_CONTAINS(error_after("{rows}", "\\u0000"), ":7: command.args: an argument cannot hold a zero byte");
  CHECK_CONTAINS(error_after("args =", "args = [] #"), ":7: command.args: list the program");
  CHECK_CONTAINS(error_after("./tools", "absent"), ":8: command.files: there is no file 'absent/bench.py'");
  CHECK_CONTAINS(error_after("./tools", "tools/../.."), ":8: command.files: the file is outside");
  CHECK_CONTAINS(error_after("./tools", "/tools"), ":8: command.files: write the path relative");
  CHECK_CONTAINS(error_after("[command]", "kernels = []\n[command]"), ":6: kernels: this does not go with [command]");
}

}  // namespace
}  // namespace tunefarm
