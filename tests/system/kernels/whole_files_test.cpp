#include "common/base/text.h"
#include "tests/support/site.h"
#include "tests/support/test.h"

// Kernels as their authors keep them, through the real program and the real compilers.
namespace tunefarm::test {
namespace {

bool has_cuda() { return !environment("CUDA_PATH").empty() || fs::exists("/usr/local/cuda/include/cuda.h"); }

void check_run(Site& site, Arguments arguments, std::string_view ending) {
  arguments.insert(arguments.begin(), "run");
  const Result run = site.run(arguments);
  std::string rejections;
  for (const Row& trial : site.table({"trials"})) rejections += trial.at("log");
  INFO(rejections);
  CHECK_CONTAINS(run.err, ending);
}

void check_compiles_for(const std::string& target, std::string_view features) {
  Site site;
  const auto campaign = [](std::string_view name) {
    return source_path(fmt::format("examples/{}/campaign.toml", name));
  };
  check_run(site, {campaign("whole_files"), "--compile-only", "--target", target, "--max-configs", "1"},
            "10 of 10 searches done, 10 configs compiled, 0 rejected");
  check_run(site, {campaign("features"), "--compile-only", "--target", target}, features);
}

// The manifest of y = 2 x, for a kernel with these last arguments.
fs::path write_project(const Site& site, std::string_view source, std::string_view values, std::string_view name,
                       std::string_view arguments) {
  write_file(site.folder() / "k.hip", std::string{source} + R"(
__global__ void plain(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; })");
  write_file(site.folder() / "k.toml", fmt::format(R"(format = 1
id = "K"
algorithm = "direct"
params = [{{ name = "P", values = {} }}]
[primitive]
name = "twice"
fields = []
tensors.x = {{ type = "fp32", size = 64, range = [-1, 1] }}
tensors.y = {{ type = "fp32", size = 64, role = "output" }}
reference = {{ file = "k.hip", name = "plain", block = [64], grid = [1], args = ["x", "y"] }}
[[kernels]]
file = "k.hip"
name = "{}"
block = [64]
grid = [1]
args = ["x", "y", {}]
)",
                                                   values, name, arguments));
  write_file(site.folder() / "campaign.toml", "solvers = ['k.toml']\nproblems = ['twice']\n");
  return site.folder() / "campaign.toml";
}

// Of its one config: "ok: ", or the fault and the log.
std::string verdict_on(std::string_view source, std::string_view arguments, std::string_view values = "[2]",
                       std::string_view name = "k") {
  Site site;
  const Result run = site.run({"run", write_project(site, source, values, name, arguments), "--backend", "host"});
  if (run.status == 2) return run.err;
  const Row trial = site.table({"trials"}).at(0);
  return fmt::format("{}: {}", trial.at("status"), trial.at("log"));
}

std::string scaling(std::string_view parameters, std::string_view factor) {
  return fmt::format("__global__ void k(const float* x, float* y{}) {{ y[threadIdx.x] = ({}) * x[threadIdx.x]; }}",
                     parameters, factor);
}

}  // namespace

TEST_CASE("ten whole files and the features of NVIDIA's GPUs compile for sm_90") {
  if (skipped_unless(has_cuda(), "CUDA is not installed")) return;
  check_compiles_for("sm_90", "9 configs compiled, 0 rejected");
}

TEST_CASE("ten whole files and the features of AMD's GPUs compile for gfx90a") {
  check_compiles_for("gfx90a", "5 configs compiled, 0 rejected");
}

TEST_CASE("ten whole files and the portable features are tuned on the CPU") {
  Site site;
  check_run(site, {source_path("examples/whole_files/campaign.toml"), "--backend", "host"},
            "10 of 10 searches done, 20 configs passed, 0 rejected");
  check_run(site, {source_path("examples/features/campaign.toml"), "--backend", "host"},
            "3 configs passed, 0 rejected");
}

TEST_CASE("a struct is passed as its members, and one that would be misread is refused") {
  const std::string source = "struct In { short a; double b; }; struct S { char c; In in; float d; };\n" +
                             scaling(", int first, S s, int last", "first + s.c + s.in.a + s.in.b + s.d + last");
  CHECK(verdict_on(source, "'i32(9)', ['i8(-1)', ['i16(-2)', 0.5], 'f32(-1.5)'], 'i32(-3)'") == "ok: ");
  CHECK_CONTAINS(verdict_on(source, "'i32(9)', 'i8(-1)', 'i16(-2)', 0.5, 'f32(-1.5)', 'i32(-3)'"),
                 "bad_arguments: k: argument 4 ('i8(-1)') does not lie where the kernel has it");
  const std::string vector = scaling(", int a, float2 v, float* none", "a + v.x - v.y + (none != nullptr)");
  CHECK(verdict_on(vector, "'i32(1)', 'pad(4)', 'f32(3)', 'f32(2)', 0") == "ok: ");
  CHECK_CONTAINS(verdict_on(scaling(", __half a", "a"), "'bf16(2)'"), "bad_arguments: k: argument 3");
}

TEST_CASE("a parameter reaches the kernel however the source spells its own use of the name") {
  const std::string kernel = scaling("", "P");
  CHECK(verdict_on("#define P 7\n" + kernel, "") == "ok: ");
  CHECK(verdict_on("static const unsigned Q = 1, P = 7;\n" + kernel, "") == "ok: ");
  CHECK(verdict_on("template <bool B = 1 >= 2,\n int P = (3 > 2)>\n" + kernel, "", "[2]", "k<true, P>") == "ok: ");
  CHECK(verdict_on("template <int P> __device__ int less() { return P - 1; }\n" + scaling("", "less<P + 1>()"), "") ==
        "ok: ");
  const std::string others = R"(template <int Q> struct Traits { static constexpr int P = Q; };
__device__ int four(int P) { { constexpr int P = 4; return P; } }
template <int P>
)";
  CHECK(verdict_on(others + scaling("", "four(0) - Traits<P>::P"), "", "[2]", "k<P>") == "ok: ");
  CHECK(verdict_on("enum class E { two = 2 };\n" + scaling("", "int(P)"), "", "['E::two']") == "ok: ");
}

TEST_CASE("host code's headers and PyTorch's types need no installing, on any back end") {
  Site site;
  const fs::path campaign = write_project(site, R"(#include <iostream>
#include <absent_library.h>
#include <torch/extension.h>
#include <cooperative_groups.h>
#include <array>
#ifdef __CUDACC__
#define BOTH __host__ __device__
#else
#define BOTH
#endif
struct Two { BOTH float get() const { return at::Half(2); } };
template <class T> __global__ void k(const T* x, T* y) { y[threadIdx.x] = std::array<T, 1>{Two{}.get()}[0] * x[threadIdx.x]; }
int main() { k<float><<<1, 1>>>(Absent::x(), nullptr); })",
                                          "['float']", "k<P>", "");
  check_run(site, {campaign, "--backend", "host"}, "1 config passed");
  check_run(site, {campaign, "--compile-only", "--target", "gfx90a"}, "1 config compiled");
  if (has_cuda()) check_run(site, {campaign, "--compile-only", "--target", "sm_90"}, "1 config compiled");
}

TEST_CASE("an access that crashes names the tensor and the side") {
  CHECK_CONTAINS(verdict_on(scaling("", "x[-100000]"), ""), "far before the start of 'x' (256 bytes)");
  CHECK_CONTAINS(verdict_on(scaling("", "y[100000]"), ""), "far past the end of 'y' (256 bytes)");
}

TEST_CASE("init drafts a manifest from a kernel, which tunes once each TODO is replaced") {
  Site site;
  write_file(site.folder() / "k.cu", R"(#include <vector>
#define ITEMS 2
#define AT(T) (threadIdx.x * ITEMS + T)
__global__ void other() {}
namespace ns {
template <class T, int BLOCK = 32>
__global__ void __launch_bounds__(BLOCK) scale(const T* __restrict__ x, T* y, float a, unsigned long n) {
  for (int i = 0; i < ITEMS; ++i) if (AT(i) < n) y[AT(i)] = a * x[AT(i)];
}
}
int main() { std::vector<float> all(SIZE); })");
  CHECK_CONTAINS(site.run({"init", site.folder() / "k.cu", "--kernel", "scal"}).err, "ns::scale");
  REQUIRE(site.run({"init", site.folder() / "k.cu", "--kernel", "scale"}).status == 0);
  CHECK_CONTAINS(site.run({"run", site.folder() / "scale-campaign.toml"}).err, "TODO");
  const auto fill_in = [&](const std::string& file, std::string_view from, std::string_view to) {
    std::string text = read_file(site.folder() / file, 1 << 20);
    INFO(text);
    REQUIRE(contains(text, from));
    write_file(site.folder() / file, text.replace(text.find(from), from.size(), to));
  };
  fill_in("scale.toml", R"(x = { type = "fp32", size = "TODO" })", R"(x = { type = "fp32", size = "n" })");
  fill_in("scale.toml", R"(size = "TODO", role = "output")", R"(size = "n", role = "output")");
  fill_in("scale.toml", "reference = {", "verify = false\n# {");
  fill_in("scale.toml", "\"ITEMS\"\nvalues = [2]", "\"ITEMS\"\nvalues = [2, 4]");
  fill_in("scale.toml", "name = \"ns::scale<T, BLOCK>\"\nblock = [\"TODO\"]",
          "name = \"ns::scale<T, BLOCK>\"\nblock = [\"BLOCK\"]");
  fill_in("scale.toml", "grid = [\"TODO\"]", "grid = [1]");
  fill_in("scale.toml", R"x(["x", "y", "f32(TODO)", "u64(n)"]  #)x", R"x(["x", "y", "f32(2)", "u64(n)"]  #)x");
  fill_in("scale-campaign.toml", "scale n=TODO", "scale n=60");
  check_run(site, {site.folder() / "scale-campaign.toml", "--backend", "host"}, "2 configs passed, 0 rejected");
  CHECK(site.run({"init", site.folder() / "k.cu", "--kernel", "scale"}).status == 2);
}

}  // namespace tunefarm::test
