#include "spec/expression/expression.h"

#include "common/base/random.h"
#include "spec/space/space.h"
#include "tests/support/test.h"

namespace tunefarm {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

Value value_of(const std::string& text, const Scope& scope = {}) { return Expression{text}.evaluate(scope); }

std::string error_of(const std::string& text) {
  return test::message_of<InputError>([&] { (void)value_of(text); });
}

std::string repeated(std::string_view piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += piece;
  return text;
}

// On the right is what Python 3 prints, with truth values as 0 and 1.
const Cases python_values{
    {"1 + 2 * 3", "7"},
    {"7 / 2", "3.5"},
    {"8 / 2", "4.0"},
    {"7 // 2", "3"},
    {"-7 // 2", "-4"},
    {"7 // -2", "-4"},
    {"-7 % 3", "2"},
    {"7 % -3", "-2"},
    {"7.5 // 2", "3.0"},
    {"-7.5 % 2", "0.5"},
    {"1 // 0.1", "9.0"},
    {"2 ** 10", "1024"},
    {"2 ** -1", "0.5"},
    {"-2 ** 2", "-4"},
    {"2 ** 3 ** 2", "512"},
    {"(-2) ** 3", "-8"},
    {"0 ** 0", "1"},
    {"2 ** 62", "4611686018427387904"},
    {"10 - 4 - 3", "3"},
    {"1 << 4 + 1", "32"},
    {"-9 >> 1", "-5"},
    {"5 >> 70", "0"},
    {"6 & 3 == 2", "1"},
    {"5 ^ 1 & 3", "4"},
    {"1 < 2 < 3", "1"},
    {"3 > 2 > 2", "0"},
    {"1 == 1.0", "1"},
    {"'a' == 'a' != 'b'", "1"},
    {"'1' == 1", "0"},
    {"not 1 == 2", "1"},
    {"0 or 5", "5"},
    {"2 and 3", "3"},
    {"0 and 1 // 0", "0"},
    {"'' or 'x'", "x"},
    {"1 if 0 else 2 if 0 else 3", "3"},
    {"4 if 1 else 1 // 0", "4"},
    {"2 in [1, 2]", "1"},
    {"2 not in (1, 2)", "0"},
    {"'b' in ('a',)", "0"},
    {"min(3, 1.5, 2)", "1.5"},
    {"max([1, 9, 4])", "9"},
    {"max([i * i for i in range(5) if i != 4])", "9"},
    {"abs(-3)", "3"},
    {"abs(-2.5)", "2.5"},
    {"int(-2.7)", "-2"},
    {"float(3)", "3.0"},
    {"ceil(2.1)", "3"},
    {"floor(-2.1)", "-3"},
    {"sqrt(16)", "4.0"},
    {"log2(1024)", "10.0"},
    {"gcd(12, -18)", "6"},
    {"ceil_div(7, 2)", "4"},
    {"ceil_div(-7, 2)", "-3"},
    {"round_up(17, 8)", "24"},
    {"True + True", "2"},
    {"0x1e-1", "29"},
    {"1_000", "1000"},
    {"1e3", "1000.0"},
    {".5 + 1.", "1.5"},
    {"1e-5", "1e-05"},
    {"1e16", "1e+16"},
    {"1e15", "1000000000000000.0"},
    {"0.1 + 0.2", "0.30000000000000004"},
    {"'a' + 'b'", "ab"},
    {"9007199254740993 > 9007199254740992", "1"},
    {"1 | 6 & 4", "5"},
};

const Cases python_lists{
    {"[1, 2.5]", "1,2.5"},
    {"range(3)", "0,1,2"},
    {"range(10, 0, -4)", "10,6,2"},
    {"range(5, 5)", ""},
    {"[2 ** i for i in range(4)]", "1,2,4,8"},
    {"[1] + list(range(8, 17, 8))", "1,8,16"},
    {"[i for i in [i + 1 for i in range(4)] if i % 2]", "1,3"},
};

TEST_CASE("expressions give Python's results") {
  for (const auto& [text, expected] : python_values) {
    CAPTURE(text);
    CHECK(value_of(text).text() == expected);
  }
  for (const auto& [text, expected] : python_lists) {
    CAPTURE(text);
    CHECK(serialize(Expression{text}.evaluate_list({})) == expected);
  }
}

TEST_CASE("floor division and remainder agree for any signs") {
  const Expression identity{"a // b * b + a % b == a and (0 <= a % b < b or b < a % b <= 0)"};
  Random random{1};
  for (int i = 0; i < 1000; ++i) {
    const std::int64_t a = static_cast<std::int64_t>(random.below(2001)) - 1000;
    const std::int64_t b = static_cast<std::int64_t>(1 + random.below(30)) * (i % 2 == 0 ? 1 : -1);
    CAPTURE(a, b);
    REQUIRE(identity.evaluate({{"a", a}, {"b", b}}).truth());
  }
}

TEST_CASE("the shortcut for integers changes no value and no error") {
  Random random{5};
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return choices.begin()[random.below(choices.size())];
  };
  const std::function<std::string(int)> any = [&](int depth) -> std::string {
    if (depth == 0) return pick({"0", "1", "7", "64", "low", "high", "minus", "half", "word", "'F'"});
    const std::string form =
        pick({"({} + {})", "({} - {})", "({} * {})", "({} // {})", "({} % {})", "ceil_div({}, {})", "({} == {})",
              "({} != {})", "({} < {})", "({} <= {})", "({} > {})", "({} >= {})", "min({}, {})", "max({}, {})",
              "({} and {})", "({} or {})", "(not {})", "({} if {} else 3)", "({} in [{}, 1])"});
    const std::string left = any(static_cast<int>(random.below(depth)));
    return fmt::format(fmt::runtime(form), left, any(depth - 1));
  };
  const Scope scope{{"low", -INT64_MAX}, {"high", INT64_MAX}, {"minus", -3}, {"half", 0.5}, {"word", "F"}};
  const auto outcome = [&](const std::string& text) -> std::string {
    try {
      return Expression{text}.evaluate(scope).text();
    } catch (const ArithmeticError&) {
      return "no value";
    } catch (const InputError&) {
      return "faulty";
    }
  };
  for (int round = 0; round < 3000; ++round) {
    const std::string text = any(1 + round % 3);
    CAPTURE(text);
    // What is in a list never takes the shortcut.
    CHECK(outcome(text) == outcome(fmt::format("max([{}])", text)));
  }
}

TEST_CASE("an expression lists its free names and checks them") {
  const Expression expression{"max([i * cols for i in range(device.warp_size)]) + cols", "m.toml:3: grid"};
  CHECK(expression.names() == std::vector<std::string>{"cols", "device.warp_size"});
  CHECK(expression.integer({{"cols", 2}, {"device.warp_size", 4}}, 0) == 8);
  const std::vector<std::string> known{"col", "device.warp_size"};
  const std::string message = test::message_of<InputError>([&] { expression.check_names(known); });
  CHECK(message.starts_with("m.toml:3: grid"));
  CHECK_CONTAINS(message, "did you mean 'col'?");
}

TEST_CASE("overflow and division by zero are arithmetic errors") {
  for (const char* text :
       {"1 // 0", "1 % 0", "1 / 0", "1.5 // 0", "ceil_div(1, 0)", "2 ** 63", "2 ** 10 ** 18", "1 << 63", "1 << -1",
        "9223372036854775807 + 1", "1e308 * 10", "sqrt(-1)", "log2(0)", "int(1e30)"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(value_of(text), ArithmeticError);
  }
}

TEST_CASE("mistakes in an expression say what to change") {
  const Cases mistakes{{"1 && 2", "write 'and'"},
                       {"1 = 2", "write '=='"},
                       {"(1 + 2", "')' is missing"},
                       {"1 +", "ends too early"},
                       {"", "ends too early"},
                       {"'abc", "no closing quote"},
                       {"ceildiv(1, 2)", "did you mean 'ceil_div'?"},
                       {"abs(1, 2)", "cannot take 2 arguments"},
                       {"__import__('os')", "there is no function"},
                       {"'a' * 2", "is a string"},
                       {"4 / 2 << 1", "take integers"},
                       {"[1, 2]", "a list stands where"},
                       {"99999999999999999999", "fits in 64 bits"},
                       {"010", "leading zero"},
                       {R"('a\n')", "backslash"},
                       {"rows", "'rows' has no value"}};
  for (const auto& [text, part] : mistakes) CHECK_CONTAINS(error_of(text), part);
}

TEST_CASE("the size and work of an expression are bounded") {
  CHECK_CONTAINS(error_of(repeated("(", 5000) + "1" + repeated(")", 5000)), "nested");
  CHECK_CONTAINS(error_of(repeated("-", 5000) + "1"), "nested");
  CHECK_CONTAINS(error_of("1" + repeated("+1", 5000)), "operators");
  CHECK_CONTAINS(error_of(repeated("1", 20000)), "longer than");
  CHECK_CONTAINS(error_of(repeated("0 < (", 40) + "1" + repeated(") < 2", 40)), "terms");
  CHECK_CONTAINS(error_of("max(range(10 ** 18))"), "elements");
  CHECK_CONTAINS(error_of("max([max(range(1000)) for i in range(1000)])"), "elements");
}

}  // namespace
}  // namespace tunefarm
