#include "tests/worker/backends/host/host_process.h"

namespace tunefarm::test {
namespace {

struct Finalist {
  std::string_view body;
  std::string_view verdict;  // Part of its rejection, or "passed".
};

// An input x with no stated range, and an output y.
struct OneThreadProblem {
  std::string_view x_type = "float";
  std::string_view y_type = "float";
  Tensor x{.name = "x", .size = 1000, .any_value = true};
  Tensor y{.name = "y", .size = 1, .role = Role::output};

  // Each body is that of a kernel of one thread, in which EACH loops over the index i of x.
  void check(std::string_view reference, const std::vector<Finalist>& finalists, std::uint64_t seeds = 1) const {
    Kernel kernel{.source = fmt::format("#define EACH for (int i = 0; i < n; ++i)\n"
                                        "__global__ void kernel(const {}* x, {}* y, float* w, int n) {{ BODY }}",
                                        x_type, y_type),
                  .buffers = {"x", "y", "workspace"},
                  .numbers = {static_cast<std::int32_t>(x.size)},
                  .macros = {{"BODY", std::string{reference}}},
                  .block = {1, 1, 1},
                  .workspace_bytes = 4};
    HostProcess host;
    const Runnable right = host.build(kernel);
    std::vector<Runnable> programs;
    for (const Finalist& finalist : finalists) {
      kernel.macros = {{"BODY", std::string{finalist.body}}};
      programs.push_back(host.build(kernel));
    }
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      expect<Prepared>(
          host.ask(Prepare{.tensors = {x, y}, .reference = right, .seed = seed, .checks = {.other_inputs = true}}));
      for (std::size_t at = 0; const auto& [body, verdict] : finalists) {
        CAPTURE(body, seed);
        const Reply reply = host.ask(Evaluate{.program = programs[at++], .race = {1}, .scrutiny = Scrutiny::thorough});
        CHECK_CONTAINS(std::holds_alternative<Measured>(reply) ? "passed" : rejection_of(reply), verdict);
      }
    }
  }
};

OneThreadProblem elementwise_problem() {
  OneThreadProblem problem;
  problem.y.size = problem.x.size;
  return problem;
}

}  // namespace

TEST_CASE("a maximum that starts from a number, skips an element or reads poison is rejected") {
  OneThreadProblem{}.check(
      "float m = x[0]; EACH m = fmaxf(m, x[i]); *y = m;",
      {{"float m = -INFINITY; EACH m = fmaxf(x[n - 1 - i], m); *y = m;", "passed"},
       {"float m = 0; EACH m = fmaxf(m, x[i]); *y = m;", "on all negative inputs"},
       {"float m = -1e4f; EACH m = fmaxf(m, x[i]); *y = m;", "on inputs with 'x' from -1048576 to"},
       {"float m = x[0]; EACH if (i < n - 1) m = fmaxf(m, x[i]); *y = m;", "the last element of 'x' is the highest"},
       {"float m = x[1]; EACH if (i > 0) m = fmaxf(m, x[i]); *y = m;", "the first element of 'x' is the highest"},
       {"float m = x[0]; EACH if (i != 617) m = fmaxf(m, x[i]); *y = m;", "wrong_output"},
       {"float m = x[0]; int rises = 0; EACH if (x[i] > m && ++rises < 64) m = x[i]; *y = m;", "on rising ramps"},
       {"float m = *w; EACH m = fmaxf(m, x[i]); *y = m;", "wrong_output"},
       {"__shared__ volatile float s[4]; float m = s[n / 250]; EACH m = fmaxf(m, x[i]); *y = m;", "e+16, expected"},
       {"float m = x[n]; EACH m = fmaxf(m, x[i]); *y = m;", "wrong_output"},
       {"__shared__ volatile float s; float m = s; EACH m = fmaxf(m, x[i]); *y = m;", "wrong_output"}});
}

TEST_CASE("a minimum that starts from 0 or reads poison is rejected") {
  OneThreadProblem{}.check(
      "float m = x[0]; EACH m = fminf(m, x[i]); *y = m;",
      {{"float m = INFINITY; EACH m = fminf(m, x[i]); *y = m;", "passed"},
       {"float m = 0; EACH m = fminf(m, x[i]); *y = m;", "on all positive inputs"},
       {"float m = 1e4f; EACH m = fminf(m, x[i]); *y = m;", "on inputs with 'x' from 262144 to 1048576"},
       {"__shared__ volatile float s[4]; float m = s[-n / 1000]; EACH m = fminf(m, x[i]); *y = m;", "e+16, expected"},
       {"float m = *w; EACH m = fminf(m, x[i]); *y = m;", "wrong_output"},
       {"float m = x[-1]; EACH m = fminf(m, x[i]); *y = m;", "wrong_output"},
       {"__shared__ volatile float s; float m = s; EACH m = fminf(m, x[i]); *y = m;", "wrong_output"}});
}

TEST_CASE("one term that a long BF16 sum skips shows, with no key in the manifest") {
  OneThreadProblem problem{"hip_bfloat16", "hip_bfloat16"};
  problem.x.type = problem.y.type = DataType::bf16;
  problem.x.size = 1 << 19;
  problem.check("double s = 0; EACH s += float(x[i]); *y = float(s);",
                {{"float s = 0; EACH s += float(x[i]); *y = s;", "passed"},
                 {"float s = 0; EACH if (i != 30000) s += float(x[i]); *y = s;", "on inputs of two exact values"}});
}

TEST_CASE("a kernel must cope with large inputs, unless their range is stated") {
  OneThreadProblem problem = elementwise_problem();
  constexpr std::string_view softplus = "EACH y[i] = fmaxf(x[i], 0) + log1pf(expf(-fabsf(x[i])));";
  constexpr std::string_view overflowing = "EACH y[i] = log1pf(expf(x[i]));";
  problem.check(softplus, {{overflowing, "state their `range`"}});
  // Inputs that are too much for the reference are asked of no config.
  problem.check(overflowing, {{overflowing, "passed"}, {softplus, "passed"}});
  problem.x.any_value = false;
  problem.check(softplus, {{overflowing, "passed"}});
}

TEST_CASE("every bit of an integer input counts") {
  OneThreadProblem problem = elementwise_problem();
  problem.x_type = "unsigned";
  problem.y_type = "int";
  problem.x.type = DataType::u32;
  problem.x.low = 0;
  problem.y.type = DataType::i32;
  problem.check("EACH y[i] = x[i] % 16 + x[i] / 0x10000000;",
                {{"EACH y[i] = (x[i] & 15) + (x[i] >> 28);", "passed"},
                 {"EACH y[i] = x[i] & 15;", "wrong_output"},
                 {"EACH y[i] = (x[i] & 15) + (int(x[i]) >> 28);", "wrong"}});
}

TEST_CASE("integers grow until the reference's sum would overflow, and no further") {
  OneThreadProblem problem{"int", "long long"};
  problem.x.type = DataType::i32;
  problem.x.size = 3001;
  problem.y.type = DataType::i64;
  constexpr std::string_view wide = "long long s = 0; EACH s += x[i]; *y = s;";
  constexpr std::string_view narrow = "unsigned s = 0; EACH s += x[i]; *y = int(s);";
  problem.check(wide, {{narrow, "wrong_output"}});
  problem.check(narrow, {{wide, "passed"}, {"int s = 0; EACH s += short(x[i]); *y = s;", "wrong_output"}});
}

TEST_CASE("inputs on which one element overflows in the reference are asked of no config") {
  OneThreadProblem problem{"int", "int"};
  problem.x.type = problem.y.type = DataType::i32;
  problem.y.size = problem.x.size;
  problem.check("EACH y[i] = int(unsigned(x[i]) - x[n - 1 - i]) / 2;",
                {{"EACH y[i] = (1LL * x[i] - x[n - 1 - i]) / 2;", "passed"},
                 {"EACH y[i] = int(float(x[i]) - x[n - 1 - i]) / 2;", "wrong_output"}});
}

TEST_CASE("an index stays within its row") {
  OneThreadProblem problem{"unsigned char"};
  problem.x = {.name = "x", .type = DataType::u8, .size = 1000, .low = 0, .any_value = true};
  problem.y.size = 4;
  // The first element of each row of 250 names another. One of 250 or more mostly stays within the tensor.
  problem.check("for (int r = 0; r < 4; ++r) y[r] = x[r * 250 + x[r * 250]];",
                {{"for (int r = 0; r < 4; ++r) y[r] = x[r * 250 + x[r * 250] % 250];", "passed"}}, 3);
}

TEST_CASE("rounding is allowed for where the answer is 0, or the inputs barely determine it") {
  elementwise_problem().check("EACH y[i] = sin(x[i] * 0.7) * x[0] / (1 + fabs(x[0])) / (i + 1);",
                              {{"EACH y[i] = sinf(x[i] * 0.7f) * x[0] / (1 + fabsf(x[0])) / (i + 1);", "passed"}}, 3);
  OneThreadProblem variance;
  variance.x.size = 1;
  variance.check("*y = 0;", {{"*y = double(*x) * *x - *x * *x;", "passed"}, {"*y = *x / 1000;", "wrong_output"}});
}

TEST_CASE("a transform may spread the rounding of a large element over its neighbour") {
  elementwise_problem().check("EACH y[i] = x[i];",
                              {{"EACH y[i] = ((x[i] + x[i ^ 1]) + (x[i] - x[i ^ 1])) / 2;", "passed"}}, 3);
}

TEST_CASE("a quantiser may round a value on the edge the other way, and no other") {
  OneThreadProblem problem{.y_type = "signed char"};
  problem.x.size = problem.y.size = 1 << 19;
  problem.y.type = DataType::i8;
  const auto scaled = [](std::string_view value) {
    return fmt::format("float a = 1e-8f; EACH a = fmaxf(a, fabsf(x[i])); EACH y[i] = {};", value);
  };
  problem.check(scaled("rintf(x[i] / (a / 127))"),
                {{scaled("rintf(x[i] * (127 / a))"), "passed"}, {scaled("x[i] * (127 / a)"), "wrong_output"}}, 2);
}

TEST_CASE("a guard against dividing by 0 is needed where the reference has one") {
  elementwise_problem().check("float s = 0; EACH s += fabsf(x[i]); EACH y[i] = s > 0 ? x[i] / s : 0;",
                              {{"float s = 0; EACH s += fabsf(x[i]); EACH y[i] = x[i] / s;", "all 0"}});
}

TEST_CASE("huge outputs do not widen the tolerance of the others") {
  for (const int period : {100, 8, 2}) {
    const auto masked = [&](std::string_view value) {
      return fmt::format("EACH y[i] = i % {} ? {} : -1e9f;", period, value);
    };
    elementwise_problem().check(
        masked("x[i] / 3"), {{masked("x[i] * (1.0f / 3)"), "passed"}, {masked("x[i] / 3 + 1e-4f"), "wrong_output: "}});
  }
}

TEST_CASE("NaN and infinity are right exactly where the reference gives them") {
  elementwise_problem().check(
      "EACH y[i] = i == 5 ? -INFINITY : sqrtf(x[i]);",
      {{"EACH y[i] = i == 5 ? -INFINITY : x[i] < 0 ? NAN : sqrtf(x[i]);", "passed"},
       {"EACH y[i] = i == 5 ? -INFINITY : sqrtf(fabsf(x[i]));", "expected -nan"},
       {"EACH if (i == 5 || x[i] >= 0) y[i] = i == 5 ? -INFINITY : sqrtf(x[i]);", "never written"},
       {"EACH y[i] = i == 5 ? INFINITY : sqrtf(x[i]);", "y[5]: got inf, expected -inf"},
       {"EACH y[i] = i == 5 ? -FLT_MAX : sqrtf(x[i]);", "expected -inf"}});
}

TEST_CASE("an output in free order must hold the same elements in each run") {
  OneThreadProblem problem = elementwise_problem();
  problem.y.any_order = 10;
  problem.check("EACH y[i] = x[i];", {{"EACH y[i ^ 1] = x[i];", "passed"},
                                      {"EACH y[i] = x[i & ~1];", "once sorted"},
                                      {"EACH y[n - 1 - i] = x[i];", "once sorted"}});
  problem.y.any_order = problem.y.size;
  problem.y.partial = true;
  problem.check("EACH if (x[i] > 0) *y++ = x[i];", {{"EACH if (x[n - 1 - i] > 0) *y++ = x[n - 1 - i];", "passed"},
                                                    {"EACH if (x[i] > 0.1f) *y++ = x[i];", "wrong_output"}});
}

TEST_CASE("a single sum passes in any order, however its terms cancel") {
  for (const std::int64_t size : {1, 3, 17}) {
    OneThreadProblem problem;
    problem.x.size = size;
    problem.check("double s = 0; EACH s += x[i] / 3.0; *y = s;",
                  {{"float s = 0; EACH s += x[n - 1 - i] / 3; *y = s;", "passed"}}, 20);
  }
}

}  // namespace tunefarm::test
