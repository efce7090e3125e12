#include "tests/worker/backends/host/host_process.h"

namespace tunefarm::test {
namespace {

constexpr std::string_view plain_sums = R"(
__global__ void kernel(const float* x, float* y) {
  float sum = 0;
  for (int k = 0; k < 1000; ++k) sum += x[threadIdx.x * 1000 + k];
  y[threadIdx.x] = sum;
})";

constexpr std::string_view tree_sums = R"(#include <hip/hip_runtime.h>
#ifndef GUARD
#define GUARD
#ifndef STEP
#define STEP N
#endif
#ifdef SPOIL
#define EXTRA 1
#endif
#ifndef EXTRA
#define EXTRA 0
#endif
extern "C" float fabsf(float) noexcept;
extern "C" {
__device__ T identity(T value) { return value; }
}
extern "C" __global__ void __launch_bounds__(N) kernel(const float* __restrict__ x, float* __restrict__ y) {
  static __shared__ T partial[N];
  T sum = 0;
  for (int k = threadIdx.x; k < 1000; k += STEP) sum += x[blockIdx.x * 1000 + k];
  partial[threadIdx.x] = sum;
  for (int half = N / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x >= half) return;
    partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  y[blockIdx.x] = identity(partial[0]) + EXTRA;
}
#endif)";

// Runs a kernel of tests/worker/backends/host/self_checks.hip, which counts its failed checks in y and prints them.
void run_self_check(HostProcess& host, const std::string& name, Extent block, std::int64_t shared_bytes = 0) {
  const Kernel zero{.source = "__global__ void kernel(int* y) { *y = 0; }", .buffers = {"y"}};
  expect<Prepared>(host.prepare({{"y", DataType::i32, 1, Role::inout, 0, 0}}, zero));
  const Reply reply =
      host.evaluate({.source = read_file(source_path("tests/worker/backends/host/self_checks.hip"), 1 << 20),
                     .name = name,
                     .buffers = {"y"},
                     .grid = {2, 3, 2},
                     .block = block,
                     .shared_bytes = shared_bytes});
  INFO(name << ": " << host.log().substr(0, 2000));
  expect<Measured>(reply);
}

}  // namespace

TEST_CASE("each config gets its own macros, and none that another had") {
  HostProcess host;
  expect<Prepared>(host.prepare(x_and_y(64000, 64), {.source = std::string{plain_sums}}));
  for (const int n : {32, 1024, 1}) {
    Kernel kernel{.source = std::string{tree_sums},
                  .macros = {{"N", std::to_string(n)}, {"T", "float"}, {"Args", "?"}, {"value", "v"}},
                  .grid = {64, 1, 1},
                  .block = {n, 1, 1}};
    if (n == 32) kernel.macros.push_back({"SPOIL", "1"});
    const auto compiled = expect<Compiled>(host.compile(kernel));
    CHECK(compiled.kernels[0].resources.shared_bytes == 4 * n);
    CHECK(std::holds_alternative<Measured>(host.evaluate(kernel.runnable(compiled))) == (n != 32));
  }
}

TEST_CASE("several kernels run in order, share a workspace and report their own shared memory") {
  const Kernel first{.source = R"(
template <class T, int size> __global__ void stage(const T* x, T* w) {
  __shared__ T tile[size];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  w[threadIdx.x] = tile[63 - threadIdx.x];
}
__global__ void finish(const float* w, float* y) { y[63 - threadIdx.x] = SCALE * w[threadIdx.x]; })",
                     .name = "stage<T, 64>",
                     .buffers = {"x", "workspace"},
                     .macros = {{"T", "float"}},
                     .workspace_bytes = 256,
                     .options = {"-DSCALE=3", "--use_fast_math", "-mllvm", "-amdgpu-early-inline-all=true"}};
  const Kernel second{.name = "finish", .buffers = {"workspace", "y"}};
  Variant variant = first.variant();
  variant.entries.push_back(second.variant().entries[0]);
  HostProcess host;
  const auto compiled = expect<Compiled>(host.compile(first, variant));
  CHECK(compiled.kernels[0].resources.shared_bytes == 256);
  CHECK(compiled.kernels[1].resources.shared_bytes == 0);
  Runnable program = first.runnable(compiled);
  program.symbols.push_back(compiled.kernels[1].symbol);
  program.launches.push_back(second.runnable(compiled).launches[0]);
  const Kernel reference{.source =
                             "__global__ void kernel(float* x, float* y) { y[threadIdx.x] = 3 * x[threadIdx.x]; }"};
  expect<Prepared>(host.prepare(x_and_y(64, 64), reference));
  expect<Measured>(host.evaluate(program));
}

TEST_CASE("arguments that are not the kernel's get one plain sentence") {
  HostProcess host;
  const auto passing = [&](std::string_view parameters, std::vector<Parameter> passed) {
    const Kernel kernel{.source = fmt::format("enum Mode {{ a }};\n__global__ void rowsum({}) {{}}", parameters)};
    return host.compile(kernel, {.entries = {{"rowsum", std::move(passed)}}});
  };
  const Parameter x{std::nullopt, "x"};
  const Parameter rows{DataType::i64, "rows"};
  CHECK(rejection_of(passing("float*, float*, int", {x, x, rows})) ==
        "bad_arguments: rowsum: argument 3 ('rows') is passed as a 64-bit integer, which is not the kernel's type; "
        "write i32(rows), f32(...) or so");
  CHECK_CONTAINS(rejection_of(passing("double", {rows})), "argument 1 ('rows')");
  CHECK_CONTAINS(rejection_of(passing("float*", {rows})), "argument 1 ('rows')");
  CHECK_CONTAINS(rejection_of(passing("long", {x})), "is passed as a pointer");
  CHECK_CONTAINS(rejection_of(passing("int", {{DataType::fp32, "f32(a[\"b\"])"}})), "is passed as a 32-bit float");
  CHECK_CONTAINS(rejection_of(passing("float*, long", {x})), "passes 1 argument, but the kernel takes more");
  CHECK_CONTAINS(rejection_of(passing("", {x, rows})), "passes 2 arguments, but the kernel takes fewer");
  expect<Compiled>(passing("const void* __restrict__, const size_t, Mode, bool, __half, double",
                           {x, rows, {DataType::i32}, {DataType::u8}, {DataType::fp16}, {DataType::fp64}}));
}

TEST_CASE("a compile error names the source's own file and line") {
  HostProcess host;
  const std::string log =
      rejection_of(host.compile({.source = "#line 1 \"mine.hip\"\n#include <cstdint>\nextern __shared__ float "
                                           "s[];\n__global__ void kernel(float*, float*) { nothing; }\n"}));
  CHECK(log.starts_with("compile_failed"));
  CHECK_CONTAINS(log, "mine.hip:3:");
  const Kernel undefined{.source = "float absent();\n__global__ void kernel(float*, float* y) { *y = absent(); }"};
  CHECK_CONTAINS(rejection_of(host.compile(undefined)), "undefined reference");
}

TEST_CASE("what only a GPU can run is named as such") {
  HostProcess host;
  const auto with = [&](std::string_view body) {
    return host.compile({.source = fmt::format("__global__ void kernel(float* x, float* y) {{\n{}\n}}", body)});
  };
  for (const auto& [body, feature] : std::vector<std::pair<std::string_view, std::string>>{
           {"*y = __builtin_amdgcn_mfma_f32_4x4x1f32(*x, *x, *y, 0, 0, 0);", "matrix instructions"},
           {"*y = __fns(1, 2, 3);", "the intrinsic __fns"},
           {"cub::WarpReduce<float> sums;", "CUB"},
           {"hipTextureObject_t t; *y = tex2D<float>(t, 0, 0);", "textures"},
           {R"(asm volatile("s_sleep 1");)", "inline GPU assembly"},
           {R"(asm("v_mov_b32 %0, %1" : "=v"(*y) : "v"(*x));)", "inline GPU assembly"},
           {R"(asm("ex2.approx.f32 %0, %1;" : "=f"(*y) : "f"(*x));)", "inline GPU assembly"}}) {
    CHECK_CONTAINS(rejection_of(with(body)), "compile_failed: the host back end cannot run " + feature);
  }
  expect<Compiled>(with("#ifdef __gfx90a__\nasm(\"s_nop 0\");\n#endif"));
}

TEST_CASE("indices, barriers, shared memory, atomics, types and maths behave as on a GPU") {
  HostProcess host;
  run_self_check(host, "indices_and_barriers", {5, 4, 3});
  run_self_check(host, "dynamic_shared", {8, 4, 1}, 128);
  run_self_check(host, "types_and_maths", {1, 1, 1});
}

TEST_CASE("the ordinary kernel that the GPU back ends compile is compiled too") {
  expect<Compiled>(
      HostProcess{}.compile({.source = read_file(source_path("tests/worker/backends/gpu/ordinary.hip"), 1 << 20),
                             .name = "ordinary",
                             .buffers = {"in", "h", "b", "out", "counts"}}));
}

TEST_CASE("shuffles and votes work for warps of 64 and of 32, also inside a branch") {
  HostProcess wide;
  HostProcess narrow{{"TUNEFARM_HOST_WARP_SIZE=32"}};
  CHECK(wide.target().limits.warp_size == 64);
  CHECK(narrow.target().limits.warp_size == 32);
  CHECK(narrow.target().arch == wide.target().arch + ":warp32+");
  CHECK(expect<Description>(wide.ask(Describe{})).toolchain != expect<Description>(narrow.ask(Describe{})).toolchain);
  for (HostProcess* host : {&wide, &narrow}) {
    run_self_check(*host, "whole_warps", {16, 8, 1});
    run_self_check(*host, "branches", {128, 1, 1});
    run_self_check(*host, "short_warp", {72, 1, 1});
  }
}

TEST_CASE("launches that the host cannot honour fail, and say why") {
  HostProcess host;
  expect<Prepared>(host.ask(Prepare{.tensors = x_and_y(64, 64)}));
  const Kernel kernel{
      .source = "__global__ void kernel(float*, float*) { extern __shared__ int s[]; s[threadIdx.x] = 0; }",
      .shared_bytes = 252};
  Runnable program = host.build(kernel);
  CHECK_CONTAINS(rejection_of(host.evaluate(program)), "launch_failed: a block wrote past its 252 bytes");
  program.launches[0].block = {32, 33, 1};
  CHECK_CONTAINS(rejection_of(host.evaluate(program)), "at most 1024 threads");
  program.symbols[0] = "absent";
  CHECK_CONTAINS(rejection_of(host.evaluate(program)), "no kernel absent");
  program.object.data = "damaged";
  CHECK_CONTAINS(rejection_of(host.evaluate(program)), "cannot load");
}

TEST_CASE("a missing compiler or a bad setting is told, with what to do") {
  CHECK_CONTAINS(expect<Description>(HostProcess{{"TUNEFARM_HOST_CXX=/absent/g++"}}.ask(Describe{})).why_no_compiler,
                 "TUNEFARM_HOST_CXX");
  CHECK_CONTAINS(expect<Trouble>(HostProcess{{"TUNEFARM_HOST_WARP_SIZE=16"}}.ask(Describe{})).message, "32 or 64");
}

}  // namespace tunefarm::test
