#pragma once

#include "common/base/files.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "spec/problem/builtin.h"

// Seeded random problems. The seed's remainders choose the modes, so a run of seeds covers them.
namespace tunefarm::test {

// More of them for a longer run: TUNEFARM_TEST_SHAPES=300.
inline std::uint64_t seeds(std::uint64_t usual) {
  return parse_number<std::uint64_t>(environment("TUNEFARM_TEST_SHAPES")).value_or(usual);
}

class Shapes {
 public:
  explicit Shapes(std::uint64_t seed) : seed_{seed}, random_{seed} {}

  Problem gemm(const char* dtype, std::int64_t least_k = 1) {
    return make_builtin_problem("gemm", {{"batch", up_to(3)},
                                         {"m", near_tile_edge()},
                                         {"n", near_tile_edge()},
                                         {"k", least_k - 1 + near_tile_edge()},
                                         {"trans_a", seed_ % 2},
                                         {"trans_b", seed_ / 2 % 2},
                                         {"alpha", one_of({1, -0.75})},
                                         {"beta", one_of({0, 0.5})},
                                         {"dtype", dtype}});
  }

  Problem bnorm(const char* direction, const char* dtype, std::int64_t least_batch = 1) {
    Scope fields = images(least_batch);
    fields.insert(
        {{"mode", seed_ % 3 == 2 ? "per_activation" : "spatial"}, {"direction", direction}, {"dtype", dtype}});
    return make_builtin_problem("bnorm", fields);
  }

  Problem pool(const char* direction, const char* dtype) {
    Scope fields = images(1);
    for (const std::string axis : {"d", "h", "w"}) {
      if (axis == "d" && fields.at("d").integer() == 1) continue;
      const std::int64_t pad = up_to(3) - 1;
      fields["pad_" + axis] = pad;
      fields["win_" + axis] = std::min(pad + up_to(4), fields.at(axis).integer() + 2 * pad);
      fields["stride_" + axis] = up_to(3);
    }
    const std::array modes{"max", "avg", "avg_in"};
    fields.insert({{"mode", modes.at(seed_ % 3)}, {"direction", direction}, {"dtype", dtype}});
    return make_builtin_problem("pool", fields);
  }

  Problem activ(const char* direction, const char* dtype) {
    return make_builtin_problem("activ", {{"batch", up_to(3)},
                                          {"c", up_to(20)},
                                          {"h", 2 * up_to(8) + 1},
                                          {"w", 2 * up_to(8) + 1},
                                          {"mode", activ_modes()[seed_ % activ_modes().size()]},
                                          {"alpha", one_of({0.3, 1.25})},
                                          {"beta", one_of({1.5, 2.3})},
                                          {"gamma", one_of({2, 1.5})},
                                          {"direction", direction},
                                          {"dtype", dtype}});
  }

 private:
  std::int64_t up_to(std::uint64_t most) { return static_cast<std::int64_t>(1 + random_.below(most)); }
  std::int64_t near_tile_edge() { return random_.below(2) == 0 ? up_to(150) : (8 << up_to(4)) + up_to(3) - 2; }
  Value one_of(std::initializer_list<Value> values) { return std::data(values)[random_.below(values.size())]; }

  Scope images(std::int64_t least_batch) {
    return {{"batch", least_batch - 1 + up_to(5)},
            {"c", up_to(least_batch == 1 ? 40 : 9)},
            {"d", seed_ % 5 < 2 ? 1 + up_to(4) : 1},
            {"h", up_to(12)},
            {"w", up_to(12)},
            {"layout", seed_ % 2 == 0 ? "NCHW" : "NHWC"}};
  }

  std::uint64_t seed_;
  Random random_;
};

}  // namespace tunefarm::test
