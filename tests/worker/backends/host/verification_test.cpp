#include <elf.h>

#include "tests/worker/backends/host/host_process.h"

namespace tunefarm::test {
namespace {

// `body` runs for each i of 256 threads, where n is 250.
Kernel elementwise(std::string_view body, std::string_view type = "float") {
  return {.source = fmt::format("__global__ void kernel({0}* x, {0}* y, float* w, int n) {{\n"
                                "  const int t = threadIdx.x, i = blockIdx.x * 64 + t;\n  {1}\n}}",
                                type, body),
          .buffers = {"x", "y", "workspace"},
          .numbers = {250},
          .grid = {4, 1, 1},
          .workspace_bytes = 1000};
}

constexpr std::string_view doubling = "if (i < n) y[i] = 2 * x[i];";

Kernel row_sums(std::string_view type, std::string_view accumulator, std::string_view loop) {
  return {.source = fmt::format("__global__ void kernel(const {0}* x, {0}* y) {{\n  {1} sum = 0;\n"
                                "  for ({2}) sum += x[threadIdx.x * 4096 + k];\n  y[threadIdx.x] = sum;\n}}",
                                type, accumulator, loop)};
}

}  // namespace

TEST_CASE("kernels that are wrong are rejected for the right reason, and leave no harm behind") {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"if (i < n / 64 * 64) y[i] = 2 * x[i];",
       "wrong_output: 58 of 250 elements of 'y' are wrong; the first is y[192]"},
      {"if (i < n && i % 2) y[i] = 2 * x[i];", "never written"},
      {"if (i < n) y[i] = 2 * x[i] + (i == 77 ? 1e-3f : 0);", "1 of 250 elements of 'y' is wrong; the first is y[77]"},
      {"if (i < n) y[i] = i == 9 ? NAN : 2 * x[i];", "y[9]: got nan"},
      {"if (i < n) y[i] = i == 9 ? INFINITY : 2 * x[i];", "y[9]: got inf"},
      {"if (i < n) y[i] += 2 * x[i];", "wrong_output: 250 of 250"},
      {"if (i < n) y[i] = w[i] += 2 * x[i];", "wrong_output: 250 of 250"},
      {"__shared__ float s[64]; if (i < n) y[i] = s[t] += 2 * x[i];", "wrong_output: 250 of 250"},
      {"__shared__ float s[64]; if ((i ^ 1) < n) s[t ^ 1] = x[i ^ 1]; if (i < n) y[i] = 2 * s[t];",
       "wrong_output: 125 of 250"},
      {"static int runs; runs += i == 0; if (i < n && runs == 1) y[i] = 2 * x[i];", "but not a later one"},
      {"y[i] = 2 * x[i];", "out_of_bounds: a write reached 24 bytes past the end of 'y'"},
      {"y[i] = x[i];", "24 bytes past the end of 'y'"},
      {"if (i < n) y[i] = 2 * x[i]; else y[i] += 1;", "past the end of 'y'"},
      {"if (i < n) y[i] = 2 * x[i]; y[-1] = 0;", "out_of_bounds: a write reached 4 bytes before the start of 'y'"},
      {"if (i < n) y[i] = 2 * x[i]; w[i] = 0;", "24 bytes past the end of 'workspace'"},
      {"if (i < n) y[i] = x[i] *= 2;", "input_changed: the input x[0] changed"},
      {"if (i < n) y[i] = 2 * x[i], x[i] = 0; y[n] = 0;", "out_of_bounds"},
  };
  HostProcess host;
  expect<Prepared>(host.prepare(x_and_y(250, 250), elementwise(doubling)));
  const Runnable right = host.build(elementwise("if (i < n) w[i] = x[i], y[i] = w[i] + x[i];"));

  for (const auto& [body, reason] : cases) {
    INFO(body);
    CHECK_CONTAINS(rejection_of(host.evaluate(elementwise(body))), reason);
    const Timing timing = expect<Measured>(host.evaluate(right)).timing;
    CHECK(timing.verification == Verification::reference);
    CHECK(timing.samples.size() == 2);
    CHECK(timing.samples[0] > Millis{0});
  }
}

TEST_CASE("another order of summing passes, and a narrow accumulator or a dropped term does not") {
  constexpr std::string_view up = "int k = 0; k < 4096; ++k";
  HostProcess host;
  for (const auto& [type, name] : {std::pair{DataType::fp32, "float"}, std::pair{DataType::fp16, "__half"}}) {
    INFO(name);
    expect<Prepared>(host.prepare(x_and_y(64 * 4096, 64, type), row_sums(name, "float", up)));
    const double error =
        expect<Measured>(host.evaluate(row_sums(name, "float", "int k = 4095; k >= 0; --k"))).timing.error;
    CHECK(error <= 1);
    if (type == DataType::fp32) CHECK(error > 0);
    CHECK_CONTAINS(rejection_of(host.evaluate(row_sums(name, "__half", up))), "wrong_output");
    CHECK_CONTAINS(rejection_of(host.evaluate(row_sums(name, "float", "int k = 1; k < 4096; ++k"))), "wrong_output");
  }
}

TEST_CASE("the exact pass finds a term that BF16 hides, and allows only the slack that a solver states") {
  std::vector<Tensor> tensors = x_and_y(64 * 4096, 64, DataType::bf16);
  tensors[0].low = 0;
  HostProcess host;
  const auto sums = [&](std::string_view loop) { return host.build(row_sums("hip_bfloat16", "float", loop)); };
  const Runnable right = sums("int k = 0; k < 4096; ++k");
  const Runnable short_by_one = sums("int k = 1; k < 4096; ++k");
  const auto evaluate = [&](const Runnable& program, std::optional<double> slack) {
    return host.ask(Evaluate{.program = program, .tolerance = {.exact = slack}, .race = {1}});
  };
  expect<Prepared>(host.ask(Prepare{.tensors = tensors, .reference = right, .checks = {.exact_pass = true}}));
  CHECK(expect<Measured>(evaluate(right, 0)).timing.verification == Verification::exact);
  CHECK(expect<Measured>(evaluate(short_by_one, std::nullopt)).timing.verification == Verification::reference);
  CHECK_CONTAINS(rejection_of(evaluate(short_by_one, 0)), "in the exact pass");
  CHECK_CONTAINS(rejection_of(evaluate(short_by_one, 0.25)), "in the exact pass");
  expect<Measured>(evaluate(short_by_one, 1));
}

TEST_CASE("a trial is not called exact where every sum is too large to show a term") {
  HostProcess host;
  const Runnable program = host.build(elementwise("if (i < n) y[i] = 1000 + float(x[i]);", "hip_bfloat16"));
  expect<Prepared>(host.ask(
      Prepare{.tensors = x_and_y(250, 250, DataType::bf16), .reference = program, .checks = {.exact_pass = true}}));
  CHECK(expect<Measured>(host.evaluate(program)).timing.verification == Verification::reference);
}

TEST_CASE("thorough scrutiny checks more runs and compares their bits, and light scrutiny only the last") {
  HostProcess host;
  expect<Prepared>(host.prepare(x_and_y(250, 250), elementwise(doubling)));
  const auto evaluate = [&](std::string_view body, Scrutiny scrutiny) {
    return host.ask(Evaluate{.program = host.build(elementwise(body)), .race = {1}, .scrutiny = scrutiny});
  };
  CHECK(expect<Measured>(evaluate(doubling, Scrutiny::thorough)).timing.repeatable == true);
  CHECK(!expect<Measured>(evaluate(doubling, Scrutiny::normal)).timing.repeatable);
  constexpr std::string_view last_bit =
      "static int r[256]; if (i < n) y[i] = 2 * x[i] * (r[i]++ % 2 ? 1 : 1.0000002f);";
  CHECK(expect<Measured>(evaluate(last_bit, Scrutiny::thorough)).timing.repeatable == false);

  // The workspace is first negative in one of the further runs. The inputs are still the first ones then.
  constexpr std::string_view late =
      "static float first = x[0]; if (i < n) y[i] = 2 * x[i]; if (i == 0 && w[0] < 0 && x[0] == first) y[0] = 9;";
  expect<Measured>(evaluate(late, Scrutiny::normal));
  CHECK_CONTAINS(rejection_of(evaluate(late, Scrutiny::thorough)), "but not a later one");

  constexpr std::string_view early = "static int r[256]; if (i < n && r[i]++ > 0) y[i] = 2 * x[i];";
  expect<Measured>(evaluate(early, Scrutiny::light));
  expect<Rejected>(evaluate(early, Scrutiny::normal));
  expect<Rejected>(evaluate("if (i < n) y[i] = x[i];", Scrutiny::light));
}

TEST_CASE("a code object that does not fit in memory is the worker's trouble") {
  HostProcess host;
  expect<Prepared>(host.prepare(x_and_y(250, 250), elementwise(doubling)));
  Runnable program = host.build(elementwise(doubling));
  // Its writable segment is made larger than any address space.
  char* const object = program.object.data.data();
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(object);
  for (Elf64_Phdr& segment : std::span{reinterpret_cast<Elf64_Phdr*>(object + header->e_phoff), header->e_phnum}) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) segment.p_memsz = std::uint64_t{1} << 60;
  }
  CHECK_CONTAINS(expect<Trouble>(host.evaluate(program)).message, "cannot load a code object");
}

TEST_CASE("a tensor that is changed in place is restored before every run") {
  std::vector<Tensor> tensors = x_and_y(250, 250);
  tensors[1].role = Role::inout;
  HostProcess host;
  expect<Prepared>(host.prepare(tensors, elementwise("if (i < n) y[i] += x[i];")));
  expect<Measured>(host.evaluate(elementwise("if (i < n) atomicAdd(y + i, x[i]);")));
  CHECK_CONTAINS(rejection_of(host.evaluate(elementwise("if (i < n) y[i] = x[i];"))), "wrong_output");
}

TEST_CASE("a reference must write all of an output that is not partial") {
  HostProcess host;
  for (const auto& [type, name] : {std::pair{DataType::fp32, "float"}, std::pair{DataType::i32, "int"}}) {
    INFO(name);
    std::vector<Tensor> tensors = x_and_y(250, 250, type);
    const Kernel most = elementwise("if (i < 200) y[i] = 2 * x[i];", name);
    CHECK_CONTAINS(rejection_of(host.prepare(tensors, most)), "50 of 250 elements of 'y' are unwritten");
    CHECK_CONTAINS(expect<Trouble>(host.evaluate(most)).message, "no problem is prepared");
    tensors[1].partial = true;
    CHECK_CONTAINS(rejection_of(host.prepare(tensors, elementwise("", name))), "250 of 250");
    expect<Prepared>(host.prepare(tensors, most));
    expect<Measured>(host.evaluate(elementwise(doubling, name)));
    CHECK_CONTAINS(rejection_of(host.evaluate(elementwise("if (i < 199) y[i] = 2 * x[i];", name))), "y[199]");
  }
}

TEST_CASE("integers compare exactly, even where the right answer looks like the poison") {
  HostProcess host;
  const auto kernel = [](std::string_view body) { return elementwise(body, "int64_t"); };
  const Kernel right = kernel("if (i < n) y[i] = i == 3 ? -1 : 1LL << 60;");
  expect<Prepared>(host.prepare(x_and_y(250, 250, DataType::i64), right));
  expect<Measured>(host.evaluate(right));
  CHECK_CONTAINS(rejection_of(host.evaluate(kernel("if (i < n && i != 3) y[i] = 1LL << 60;"))), "y[3]");
  CHECK_CONTAINS(rejection_of(host.evaluate(kernel("if (i < n) y[i] = i == 3 ? -1 : (1LL << 60) + 1;"))),
                 "got 1152921504606846977, expected 1152921504606846976");
}

TEST_CASE("with no reference a kernel is timed as unverified, and its bounds are still checked") {
  HostProcess host;
  expect<Prepared>(host.ask(Prepare{.tensors = x_and_y(250, 250)}));
  CHECK(expect<Measured>(host.evaluate(elementwise(doubling))).timing.verification == Verification::none);
  CHECK_CONTAINS(rejection_of(host.evaluate(elementwise("y[i] = 0;"))), "out_of_bounds");
}

TEST_CASE("a kernel cannot read or write the protocol") {
  HostProcess host;
  Kernel noisy = elementwise(R"(if (i == 0) printf("{\"type\":\"trouble\"} %d\n", getchar()); if (i < n) y[i] = 1;)");
  noisy.source.insert(0, "extern \"C\" int getchar();\n");
  expect<Prepared>(host.prepare(x_and_y(250, 250), noisy));
  CHECK_CONTAINS(host.log(), "{\"type\":\"trouble\"} -1");
  expect<Trouble>(host.ask_line("not JSON"));
  expect<Measured>(host.evaluate(noisy));
  CHECK(host.finish().ok());
}

TEST_CASE("a wild write, a stack overflow and a failed assertion end the executor") {
  const auto last_words = [](std::string_view body) {
    HostProcess host;
    const std::string how = expect<Trouble>(host.prepare(x_and_y(250, 250), elementwise(body))).message;
    return how + host.log();
  };
  CHECK_CONTAINS(last_words("y[1 << 20] = 0;"), "signal 11");
  CHECK_CONTAINS(last_words("volatile float big[1 << 17]; big[i] = 1; y[0] = big[t];"), "signal 11");
  CHECK_CONTAINS(last_words("assert(i < n);"), "the assertion `i < n` failed");
}

}  // namespace tunefarm::test
