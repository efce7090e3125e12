#include "common/base/random.h"
#include "common/base/text.h"
#include "spec/source/device_code.h"
#include "spec/source/macros.h"
#include "spec/source/signature.h"
#include "spec/unit/options.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

std::string without_layout(std::string_view text) { return join(strings_of(words(text)), " "); }

std::string kept_of(const std::string& source) {
  const std::string code = device_code_of(source + "\n__global__ void k() { USES }", std::vector<std::string>{"k"});
  return without_layout(code.substr(0, code.rfind("__global__")));
}

// Whether all of `declaration` stays beside a kernel that uses `name`, in a file with host code.
bool stays(const std::string& declaration, std::string_view name) {
  const std::string uses = fmt::format("#define USES {}\n", name);
  const std::string kept = kept_of(uses + declaration + "\nint main() { cudaFree(0); }");
  CAPTURE(declaration, kept);
  const bool is_whole = kept == without_layout(uses + declaration);
  REQUIRE((is_whole || kept == without_layout(uses)));
  return is_whole;
}

}  // namespace

TEST_CASE("a macro is left out only if nothing can read it") {
  const auto is_kept = [](
                           std::string source, const std::function<void(Program&)>& change = [](Program&) {}) {
    Program program{.source = {.text = {std::move(source)}}, .variant = {.macros = {{"ROWS", "4"}}}};
    change(program);
    return without_unread_macros(program) == program.variant;
  };
  CHECK_FALSE(is_kept("#include <cstdint>\nint MORE_ROWS;  // ROWS"));
  CHECK_FALSE(is_kept("int RO, S;"));
  for (const char* source :
       {"int a[ROWS];", "#ifdef ROWS\n#endif", "_Pragma(\"unroll ROWS\")", "int a[RO\\\nWS];", "#define GET(x) x##WS",
        "%:define GET(x) x%:%:WS", "#include <mine.h>", "#include HEADER",
        "#include <sys/cdefs.h>\nint a[__CONCAT(RO, WS)];", "CAT3(R, O, WS)", "?\?=include <mine.h>", "RO?\?/\nWS"}) {
    CAPTURE(source);
    CHECK(is_kept(source));
  }
  CHECK(is_kept("", [](Program& program) { program.variant.entries = {{"kernel<ROWS>"}}; }));
  CHECK(is_kept("", [](Program& program) { program.source.options = {"-DSIZE=ROWS"}; }));
  CHECK(is_kept("", [](Program& program) { program.source.options = {"-include", "mine.h"}; }));
  CHECK(is_kept("SIZE", [](Program& program) { program.variant.macros.push_back({"SIZE", "ROWS"}); }));
  CHECK(is_kept("", [](Program& program) { program.variant.macros[0].name = "HIP_FAST"; }));
}

TEST_CASE("a declaration stays if and only if a kernel can need it") {
  for (const char* each :
       {"__device__ int it(int a) { return '}'; }", "typedef struct __attribute__((packed)) { int a; } it;",
        "struct alignas(16) it : Base<int, 2> { int a; };", "using it = Pair<int, float>;", "typedef int (*it)(int);",
        "constexpr int other = 1, it = 2;", "__constant__ float it[2] = {1, 2};", "namespace it = std;",
        "template <class T, int N = (3 > 2)> __device__ auto it(T a) -> decltype(a) { return a; }",
        "constexpr int it(int a) { return a; }", "LIBRARY_HOST_DEVICE int it() { return 1; }",
        "extern \"C\" __device__ float it(float);", "__device__ const char* it = R\"x(\" } )x\";"}) {
    CHECK(stays(each, "it"));
    CHECK(!stays(each, "nothing"));
  }
}

TEST_CASE("what may be needed without being named stays") {
  for (const char* each : {"enum { A, B };", "static_assert(1 < 2);", "using namespace std;",
                           "__device__ V operator+(V a, V b) { return a; }", "template <> struct Theirs<V> { int a; };",
                           "template <int N, bool B = N < 3> __device__ void f() {}",
                           "template <int N, bool B = N >= 3> __device__ void f() {}",
                           "#define MAKE(T) __device__ T make_##T() { return {}; }\nMAKE(int)"}) {
    CHECK(stays(each, "nothing"));
  }
}

TEST_CASE("host code goes even where a kernel uses its name") {
  for (const char* each : {"float sum(const std::vector<float>& all) { return all[0]; }",
                           "void sum() { k<<<1, 1>>>(); }", "Timer* sum = NULL;", "enum Status sum() { return go(); }",
                           "template void sum<float>(Tensor&);", "PYBIND11_MODULE(sum, m) { m.def(\"k\", &k); }",
                           "std::ostream& operator<<(std::ostream& sum, V v) { return sum; }",
                           "Timer::Timer() : a{1}, sum{2} { go(); }"}) {
    CHECK(!stays(each, "sum"));
  }
  CHECK(kept_of("#define USES twice(1)\nint twice(int a) { return 2 * a; }") ==
        "#define USES twice(1) int twice(int a) { return 2 * a; }");
}

TEST_CASE("branches of the preprocessor may each open or close the same bracket") {
  CHECK(kept_of("#if A\nvoid f(int) {\n#else\nvoid f() {\n#endif\n#pragma unroll\n}") == "#if A #else #endif");
  CHECK(kept_of("void f() {\n#if A\n}\n#else\ngo(); }\n#endif") == "#if A #else #endif");
  CHECK(kept_of("#if 0\nit's { broken\n#endif\nvoid f() {}") == "#if 0 it's { broken #endif");
  CHECK(kept_of("#ifdef C\nextern \"C\" {\n#endif\nnamespace a::b { int f(); }\n}") ==
        "#ifdef C extern \"C\" { #endif namespace a::b { } }");
  CHECK(kept_of("void f() {} }") == "void f() {} }");
}

TEST_CASE("a macro gives way to a template's parameter, and overrides a plain definition") {
  const auto yielded = [](std::string_view source) {
    return without_layout(yielding_to({.macros = {{"N", "8"}}}, source));
  };
  CHECK(yielded("template\n<bool B = (1 > 2),\n int const N = 4> void f() {} int a[N];") ==
        "template <bool B = (1 > 2), int const #undef N #line 3 N = 4> void f() {} #undef N #define N 8 #line 3 int "
        "a[N];");
  CHECK(yielded("#define N 4\nconstexpr int M = 1, N = 2;") == "constexpr int M = 1, #undef N #line 2 N = 8;");
  CHECK(yielded("#ifdef N\n#undef N\n#endif\n#define N 4") == "#ifdef N #endif");
  CHECK(yielded("const int N = max<int, 2>(1, 2);") == "const int #undef N #line 1 N = 8;");
  CHECK(yielded("#include <mma.h>") == "#undef N #line 1 #include <mma.h> #undef N #define N 8 #line 2");
  CHECK_CONTAINS(yielded("void f() { const int N = 1; } void g() { const int N = 2; }"), "#error the source has two");
  const std::string_view own = "#define N 4\nconst int N = 2;";
  CHECK_CONTAINS(yielding_to({.macros = {{"N", "8"}}, .borrowed = {"N"}}, own), "N = 2;");
  for (const char* each : {"template <int M> bool f() { return N > M; }", "Tile<const N, 2> a;",
                           "#if N > 4\n#undef N\n#define N 4\n#endif", "#include <mine.h>"})
    CHECK(yielded(each) == without_layout(each));
}

TEST_CASE("any text can be prepared, and what stays of it keeps its lines") {
  const std::vector<std::string_view> pieces{"{",          "}",
                                             "(",          ")",
                                             "<",          ">",
                                             ";",          ",",
                                             "=",          "\n",
                                             "\n#if A\n",  "\n#else\n",
                                             "\n#endif\n", "\"",
                                             "'",          "N",
                                             "/*",         "*/",
                                             "//",         "template",
                                             "struct",     "int f",
                                             "operator",   "namespace",
                                             "__global__", "\n#define M ",
                                             "M",          "[",
                                             "]",          "\\",
                                             "R",          "const",
                                             "1"};
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    Random random{seed};
    std::string text;
    for (std::uint64_t count = random.below(24); count-- > 0;)
      text.append(pieces[random.below(pieces.size())]).append(random.below(2), ' ');
    CAPTURE(text);
    REQUIRE(std::ranges::count(device_code_of(text, {}), '\n') == std::ranges::count(text, '\n'));
    REQUIRE_NOTHROW(yielding_to({.macros = {{"N", "8"}}}, text));
    REQUIRE_NOTHROW(signatures_in(text));
  }
}

TEST_CASE("options written for one vendor are translated for the other, and no setting is repeated") {
  using Words = std::vector<std::string>;
  const Words given{"-O2",         "-std=c++14",    "-ffast-math", "-D",       "N=1",         "-arch",
                    "sm_80",       "-mllvm",        "-amdgpu-x",   "-DNDEBUG", "-fmad=false", "-default-device",
                    "--fmad=true", "-maxrregcount", "32",          "-I",       "a b",         "--use_fast_math"};
  CHECK(translate_options(given, Language::hip).arguments ==
        Words{"-std=c++17", "-O2", "-ffast-math", "-mllvm", "-amdgpu-x", "-DNDEBUG", "-Ia b", "-ffast-math"});
  CHECK(translate_options(given, Language::cuda).arguments ==
        Words{"-std=c++17", "-DNDEBUG", "--fmad=true", "-maxrregcount=32", "-Ia b", "--use_fast_math"});
  CHECK(translate_options(given, Language::cpp).definitions == "#undef N\n#define N 1\n");
  CHECK(translate_options(Words{"--std=c++20"}, Language::hip).arguments == Words{"-std=c++20"});
  CHECK(is_harmless_option("-Xptxas=-O3,-v"));
  for (const char* each : {"-ccbin=sh", "-fplugin=a.so", "-D_A=$(b)", "-O3 -run"}) CHECK(!is_harmless_option(each));
}

}  // namespace tunefarm::test
