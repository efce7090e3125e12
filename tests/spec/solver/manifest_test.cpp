#include "spec/solver/manifest.h"

#include "common/base/text.h"
#include "tests/spec/solver/example.h"

namespace tunefarm {
namespace {

using test::Example;
using test::number_in;

std::uint64_t count(const Instance& instance) { return instance.space().count(UINT64_MAX, UINT64_MAX).value(); }

TEST_CASE("the RowSum manifest comes to a space, tensors and launches") {
  const Instance instance = Example{}.on();
  REQUIRE(!instance.obstacle());
  CHECK(count(instance) == 15);
  CHECK(serialize(instance.default_config().value()) == "64,1");
  CHECK(instance.tensors() == std::vector<Tensor>{{.name = "x", .size = 524288, .any_value = true},
                                                  {.name = "y", .size = 512, .role = Role::output, .any_value = true}});
  CHECK(instance.reference({}).value().launches.at(0).grid == Extent{8, 1, 1});
  for (const char* invalid : {"256,8", "48,1", "64", ""}) CHECK(!instance.parse_config(invalid));

  const Program program = instance.program(instance.parse_config("128,4").value());
  CHECK(program.variant.macros == std::vector<Macro>{{"BLOCK", "128"}, {"UNROLL", "4"}});
  CHECK(program.launches.at(0).block == Extent{128, 1, 1});
  CHECK(program.launches.at(0).arguments.at(1).buffer == "y");
  CHECK(number_in<std::int64_t>(program.launches.at(0).arguments.at(3)) == 1024);
}

TEST_CASE("a reference gets a config's macros only if it shares a file with a kernel") {
  Example example;
  const auto macros = [&] { return example.on().reference({}).value().variant.macros; };
  example.add("macros.T = \"'float'\"");
  CHECK(macros() == std::vector<Macro>{{"BLOCK", "64"}, {"UNROLL", "1"}, {"T", "float"}});
  example.edit("<= cols", "== 256").edit("reference = {", "reference = { macros.T = \"'double'\",");
  CHECK(macros() == std::vector<Macro>{{"T", "double"}, {"BLOCK", "32"}, {"UNROLL", "8"}});
  example.write("plain.hip", "").edit("rowsum.hip", "plain.hip");
  CHECK(macros() == std::vector<Macro>{{"T", "double"}});
}

TEST_CASE("an obstacle says why a solver does not apply") {
  Example example;
  CHECK_CONTAINS(example.on("rowsum rows=1 cols=8").obstacle().value(), "\"cols >= 32\"");
  CHECK_CONTAINS(example.on("colsum rows=1 cols=64").obstacle().value(), "rowsum, not colsum");
  CHECK_CONTAINS(example.on("rowsum rows=1 cols=64 dtype=fp16").obstacle().value(), "the fields rows, cols");
  CHECK_CONTAINS(example.edit("<= cols", "> cols").on("rowsum rows=1 cols=9999").obstacle().value(),
                 "no config is valid: none meets \"");
}

TEST_CASE("a derived name may have no value where the solver does not apply") {
  Example example;
  example.add("derived.share = 'rows // (cols // 32) // (cols - 40)'");
  CHECK_CONTAINS(example.on("rowsum rows=1 cols=8").obstacle().value(), "cols >= 32");
  CHECK_CONTAINS(test::message_of([&] { (void)example.on("rowsum rows=1 cols=40"); }), "rowsum.toml:2: derived.share");
}

TEST_CASE("spare values are searched only when no main config is valid") {
  Example example;
  example.edit("cols >= 32", "True").edit("128, 256]", "128, 256]\nspare = [4, 8]");
  CHECK(count(example.on()) == 15);
  CHECK(example.on().parse_config("8,1"));
  const Instance tiny = example.on("rowsum rows=1 cols=8");
  CHECK(count(tiny) == 3);
  CHECK(!tiny.default_config());
}

TEST_CASE("parameters may be strings, floats and list expressions") {
  Example example;
  example.edit("[1, 2, 4, 8]", "'[2 ** i for i in range(3)]'").edit("[[kernels]]", R"([[params]]
name = "T"
values = ["float", "unsigned int", "it's"]
default = "unsigned int"
[[params]]
name = "SCALE"
values = [0.5, 2.0]
default = "UNROLL * 2"
[[kernels]])");
  CHECK(serialize(example.on().default_config().value()) == "64,1,unsigned int,2.0");
  CHECK(example.edit("default = \"unsigned int", "default = \"it's").on().default_config().value()[2].text() == "it's");
}

TEST_CASE("scalar arguments take the type that is asked for, if they fit") {
  const Program program = Example{}.args(R"x(["i32(-rows)", "u32(2 ** 31)", "f32(1 / 4)", 0.5, 7])x").program();
  const std::vector<Argument>& arguments = program.launches.at(0).arguments;
  CHECK(number_in<std::int32_t>(arguments.at(0)) == -512);
  CHECK(number_in<std::uint32_t>(arguments.at(1)) == 0x80000000);
  CHECK(number_in<float>(arguments.at(2)) == 0.25F);
  CHECK(number_in<double>(arguments.at(3)) == 0.5);
  CHECK(program.variant.entries.at(0).parameters.at(4).scalar == DataType::i64);
  for (const std::string misfit : {"i32(2 ** 31)", "u64(-1)", "i64(0.5)", "i8(128)", "u8(-1)", "i16(-32769)",
                                   "u16(65536)", "f32(1e39)", "'text'"}) {
    CHECK_CONTAINS(test::message_of([&] { (void)Example{}.args("[\"" + misfit + "\"]").program(); }), "kernels.args");
  }
}

TEST_CASE("scalar arguments may be narrow, or truth values") {
  const Program program =
      Example{}.args(R"x(["i8(-128)", "u8(255)", "i16(-2)", "u16(65535)", "bool(rows)", "bool(0)"])x").program();
  const std::vector<Argument>& arguments = program.launches.at(0).arguments;
  CHECK(number_in<std::int8_t>(arguments.at(0)) == -128);
  CHECK(number_in<std::uint8_t>(arguments.at(1)) == 255);
  CHECK(number_in<std::int16_t>(arguments.at(2)) == -2);
  CHECK(number_in<std::uint16_t>(arguments.at(3)) == 65535);
  CHECK(number_in<std::uint8_t>(arguments.at(4)) == 1);
  CHECK(number_in<std::uint8_t>(arguments.at(5)) == 0);
}

TEST_CASE("efficiency, cost and work follow the problem and the config") {
  const Config config{128, 4};
  CHECK(!Example{}.on().efficiency());
  CHECK(!Example{}.on().cost(config));
  CHECK(Example{}.program().work == 1);

  Example example;
  example.add(
      "efficiency = 'cols / 2048'\nwork = 'UNROLL / 2 - 1'\ncost = { tiles = 'rows', steps = 'cols // BLOCK' }");
  CHECK(example.on().efficiency() == 0.5);
  CHECK(example.on().cost(config) == CostShape{512, 8});
  CHECK(example.on().program({32, 8}).work == 3);
  CHECK_CONTAINS(test::message_of([&] { (void)example.on("rowsum rows=1 cols=4096").efficiency(); }), ":2: efficiency");
  CHECK_CONTAINS(test::message_of([&] { (void)example.on().program({32, 2}); }), ":3: work");
  CHECK_CONTAINS(test::message_of([&] { (void)example.on("rowsum rows=1 cols=64").cost(config); }), ":4: cost.steps");
}

TEST_CASE("a solver is tunable if some parameter has a choice") {
  Example example;
  CHECK(example.edit("[32, 64, 128, 256]", "[64]").load()->tunable());
  CHECK(!example.edit("[1, 2, 4, 8]", "[1]").load()->tunable());
  CHECK(example.edit("values = [1]", "values = [1]\nspare = [2]").load()->tunable());
}

TEST_CASE("a renamed solver keeps its hashes, as does one with new estimates") {
  Example example;
  const auto before = example.load();
  example.edit("RowSum", "SumOfRows").add("former_ids = ['RowSum']\nefficiency = 1\ncost = { tiles = 1, steps = 1 }");
  CHECK(example.load()->former_ids == std::vector<std::string>{"RowSum"});
  CHECK(example.load()->content_hash == before->content_hash);
  CHECK(example.load()->verification_hash == before->verification_hash);
}

TEST_CASE("every id that a built-in solver has had finds it") {
  for (const auto& solver : builtin_solvers()) {
    std::vector<std::string> ids = solver->former_ids;
    ids.push_back(solver->id);
    for (const std::string& id : ids) CHECK(find_builtin_solver(id) == solver);
  }
  CHECK(find_builtin_solver("RowSum") == nullptr);
}

TEST_CASE("types, roles, ranges, macros and tolerances follow the problem") {
  Example example;
  example.add("macros.Z = 'BLOCK * 2'\nmacros.A = 'device.warp_size'\ntolerance.relative = 1e-3\noptions = ['-O1']")
      .edit(R"("cols"])", "'cols', 'dtype']\ntolerance = { relative = 1, reduction_length = 'cols' }")
      .edit(R"(type = "fp32")", "type = 'dtype', range = [0, 'rows'], role = 'inout if rows > 1 else input'");
  const Instance instance = example.on("rowsum rows=9 cols=64 dtype=i8");
  CHECK(instance.tensors().at(0) == Tensor{"x", DataType::i8, 576, Role::inout, 0, 9});
  CHECK(instance.tolerance().relative == 1e-3);
  CHECK(instance.tolerance().reduction_length == 64);
  const Program program = instance.program({32, 1});
  CHECK(program.variant.macros == std::vector<Macro>{{"BLOCK", "32"}, {"UNROLL", "1"}, {"Z", "64"}, {"A", "64"}});
  CHECK(program.source.options == std::vector<std::string>{"-O1"});
  CHECK_THROWS_AS(example.on("rowsum rows=200 cols=64 dtype=i8").tensors(), InputError);
  CHECK_THROWS_AS(example.on("rowsum rows=9 cols=64 dtype=fp7").tensors(), InputError);
}

TEST_CASE("kernels run in order, share a workspace and a guarded header, and may be left out") {
  Example example;
  example.write("both.h", "#pragma once\nint defined_once;\n")
      .write("rowsum.hip", "#include \"both.h\"\nint second = first;")
      .write("first.hip", "#include \"both.h\"\nint first = defined_once;")
      .add("workspace = 'rows * 4'")
      .edit("[[kernels]]", R"([[kernels]]
file = "first.hip"
name = "first"
block = [1]
grid = [1, 2, 3]
shared_bytes = "BLOCK * 4"
args = ["workspace"]
when = "UNROLL > 1"
[[kernels]])");
  const Program both = example.on().program({32, 2});
  REQUIRE(both.launches.size() == 2);
  CHECK(both.launches[0] == Launch{{1, 2, 3}, {1, 1, 1}, 128, {{"workspace"}}});
  CHECK(both.workspace_bytes == 2048);
  CHECK(example.program().launches.size() == 1);
  CHECK(example.program().source == both.source);
  CHECK(example.compile().status.ok());
}

TEST_CASE("a mistake in a manifest names its line and key") {
  struct Mistake {
    std::string from, to, place, cause;
  };
  const std::vector<Mistake> mistakes{
      {"format = 1", "format = 2", ":1: format", "only format = 1"},
      {"id = \"RowSum\"", "", ":1", "'id' is missing"},
      {"\"RowSum\"", "RowSum", ":2", "not valid TOML"},
      {"RowSum", "Row:Sum", ":2: id", "letters"},
      {"constraints", "constrains", ":5: constrains", "did you mean 'constraints'?"},
      {"[\"cols >= 32\"]", "\"cols >= 32\"", ":4: applicable", "write a list"},
      {"cols >= 32", "BLOCK >= 32", ":4: applicable", "the parameter 'BLOCK'"},
      {"BLOCK * UNROLL", "BLOK * UNROLL", ":5: constraints", "did you mean 'BLOCK'?"},
      {"<= cols", "<= device.warpsize", ":5: constraints", "'device.warp_size'"},
      {"id =", "workspace = 'BLOCK'\nid =", ":2: workspace", "the parameter 'BLOCK'"},
      {"id =", "macros.BLOCK = 1\nid =", ":2: macros.BLOCK", "already a macro"},
      {"id =", "derived.a = 'b'\nderived.b = 1\nid =", ":2: derived.a", "'b' is not known"},
      {"\"cols\"]", "\"cols\", \"rows\"]", ":9: primitive.fields", "already in use"},
      {"fp32", "fp33", ":10: primitive.tensors.x.type", "did you mean"},
      {"\"fp32\"", "\"'float'\"", ":10: primitive.tensors.x.type", "not one of"},
      {", role = \"output\"", "", ":10: primitive.tensors", "no output"},
      {"reference =", "# =", ":7: primitive", "'reference' is missing"},
      {"rowsum.hip", "absent.hip", ":12: primitive.reference.file", "no file 'absent.hip'"},
      {"rowsum.hip", "/rowsum.hip", ":12: primitive.reference.file", "relative"},
      {"name = \"UNROLL\"", "name = \"cols\"", ":20: params.name", "already in use"},
      {"[1, 2, 4, 8]", "[1,\n2,\n2.0]", ":23: params.values", "listed twice"},
      {"[1, 2, 4, 8]", "[1]\nspare = [1]", ":22: params.spare", "listed twice"},
      {"[1, 2, 4, 8]", "[]", ":21: params.values", "at least one"},
      {"[1, 2, 4, 8]", "['a,b']", ":21: params.values", "perf config"},
      {"[1, 2, 4, 8]", "['a ']", ":21: params.values", "perf config"},
      {"[1, 2, 4, 8]", "[nan]", ":21: params.values", "finite"},
      {"default = 1", "default = 3", ":22: params.default", "not among the values"},
      {"[\"BLOCK\"]", "[1, 1, 1, 1]", ":27: kernels.block", "three sizes"},
      {"\"cols\"]   #", "\"workspace\"] #", ":29: kernels.args", "no workspace"},
      {"id =", "former_ids = ['RowSum']\nid =", ":2: former_ids", "given twice"},
      {"id =", "former_ids = ['a b']\nid =", ":2: former_ids", "letters"},
      {"id =", "dynamic = 'yes'\nid =", ":2: dynamic", "true or false"},
      {"id =", "efficiency = '1 / BLOCK'\nid =", ":2: efficiency", "the parameter 'BLOCK'"},
      {"id =", "cost.tiles = 1\nid =", ":2: cost", "'steps' is missing"},
      {"\"fp32\"", "'fp32', file = 'x.npy'", ":10: primitive.tensors.x.file", "no file 'x.npy'"},
      {"\"fp32\"", "'fp32', file = 'x.npy', fill = 1", ":10: primitive.tensors.x.file", "only one of"},
      {"\"fp32\"", "'fp32', range = [0, 1], fill = 1", ":10: primitive.tensors.x.fill", "only one of"},
      {"\"fp32\"", "'fp32', fill = 'BLOCK'", ":10: primitive.tensors.x.fill", "'BLOCK' is not known"},
      {"tensors.x = {", "derived.i = 1\ntensors.x = { fill = 'i',", ":11: primitive.tensors.x.fill", "rename"},
      {"\"fp32\"", "'fp32', expected = 'x.npy'", ":10: primitive.tensors.x.expected", "an input is not checked"},
      {"\"fp32\"", "'fp32', constant = 'absent'", ":10: primitive.tensors.x.constant", "no source mentions"},
      {"\"fp32\"", "'fp32', constant = 'x[0]'", ":10: primitive.tensors.x.constant", "write the name"},
      {"\"output\"", "'output', fill = 0", ":11: primitive.tensors.y.fill", "inout"},
      {"\"output\"", "'output', constant = 'y'", ":11: primitive.tensors.y.constant", "must be input"},
      {"reference =", "depends_on = ['UNROL']\nreference =", ":12: primitive.depends_on", "did you mean 'UNROLL'?"},
      {"reference =", "depends_on = ['UNROLL'] #", ":12: primitive.depends_on", "add a reference"},
      {"ceil_div(rows, 64)", "UNROLL", ":12: primitive.reference.grid", "'UNROLL' is not known"},
      {"\"cols\"]   #", "\"xx\"] #", ":29: kernels.args", "did you mean 'x'?"},
  };
  for (const Mistake& mistake : mistakes) {
    const std::string message = Example{}.edit(mistake.from, mistake.to).error();
    CHECK_CONTAINS(message, "rowsum.toml" + mistake.place + ":");
    CHECK_CONTAINS(message, mistake.cause);
  }
}

TEST_CASE("files that are no manifest are refused") {
  Example example;
  CHECK_CONTAINS(example.write("rowsum.toml", "format=1\nid='A'\nalgorithm='a'\nprimitive='cnv'").error(), "'conv'?");
  CHECK_CONTAINS(example.write("rowsum.toml", std::string(2 << 20, '#')).error(), "larger than the limit");
  CHECK_CONTAINS(example.write("rowsum.toml", join(std::vector<std::string>(200000, "a"), ".") + "=1").error(), "dots");
  CHECK_CONTAINS(example.write("rowsum.toml", "\xFF\xFE\x01").error(), "not valid TOML");
  fs::remove(example.path());
  CHECK_CONTAINS(example.error(), "rowsum.toml: there is no such file");
}

TEST_CASE("a compiler's messages name the user's own file and line") {
  Example example;
  example.write("lib/a.h", "\xEF\xBB\xBF#pragma once\r\n#include \"b.h\"\r\nint a = wrong_in_a;\r\n")
      .write("lib/b.h", "#ifndef B\n#define B\n#include \"a.h\"\nint b = wrong_in_b; /* */\n#endif")
      .write("rowsum.hip", R"(#include "stddef.h"
  #  include "lib/a.h" /* a comment
#include "lib/a.h" */
#if 0
#include "lib/b.h"
#endif
#include "./lib/a.h"
size_t c = wrong_in_main;
)");
  const std::string log = example.compile().output;
  for (const char* place : {"lib/a.h:3:9: error", "lib/b.h:4:9: error", "rowsum.hip:8:12: error"})
    CHECK_CONTAINS(log, place);
  CHECK(std::ranges::count(words(log), "error:") == 3);
  CHECK(!test::contains(example.program().source.text.data, example.path().parent_path().string()));
}

TEST_CASE("includes that cannot end or cannot travel are refused") {
  Example example;
  CHECK_CONTAINS(example.write("rowsum.hip", "\n#include \"rowsum.hip\"").error(), "rowsum.hip:2: #include");
  CHECK_CONTAINS(example.write("rowsum.hip", fmt::format("#include \"{}\"", example.path().string())).error(),
                 "relative");
  for (int i = 0; i < 40; ++i) {
    example.write(fmt::format("{}.h", i), fmt::format("#include \"{0}.h\"\n#include \"{0}.h\"", i + 1));
  }
  CHECK_CONTAINS(example.write("rowsum.hip", "#include \"0.h\"").error(), "over the limit");
}

TEST_CASE("the content hash follows source, options and launch, and nothing else") {
  const std::shared_ptr<const Solver> plain = Example{}.load();
  const auto keeps_content = [&](const Example& example) {
    return example.load()->content_hash == plain->content_hash;
  };
  CHECK(Example{}.load()->bundle.hash() == plain->bundle.hash());
  CHECK(keeps_content(Example{}.edit("format = 1\n", "\xEF\xBB\xBF# note\r\n  format=1\r\n")));
  CHECK(keeps_content(Example{}.edit("\n", "\r\n", "rowsum.hip")));
  CHECK(keeps_content(Example{}.edit("[\"BLOCK\"]", "[\" BLOCK \"]")));
  CHECK(keeps_content(Example{}.edit("4, 8]", "4, 8, 16]").edit("default = 1", "default = 2")));
  CHECK(keeps_content(Example{}.add("derived.most = 'cols // 2'").edit("<= cols", "<= most")));

  CHECK(!keeps_content(Example{}.edit("half /= 2", "half >>= 1", "rowsum.hip")));
  CHECK(!keeps_content(Example{}.add("options = ['-ffast-math']")));
  CHECK(!keeps_content(Example{}.add("macros.A = 1")));
  CHECK(!keeps_content(Example{}.add("work = 'UNROLL'")));
  CHECK(!keeps_content(Example{}.add("conventions = 'kernel_tuner'")));
  CHECK(!keeps_content(Example{}.edit("grid = [\"rows\"]", "grid = [\"rows + 1\"]")));
  CHECK(!keeps_content(Example{}.edit("* UNROLL", "* STEP").edit("\"UNROLL\"", "\"STEP\"")));
  CHECK(!keeps_content(Example{}.edit("\"UNROLL\"", "'BLOCK'").edit("\"BLOCK\"", "'UNROLL'")));

  Example derived;
  const Hash before = derived.add("derived.a = 1\nderived.b = 'a'\nmacros.B = 'b'").load()->content_hash;
  CHECK(derived.edit("a = 1", "a = 2").load()->content_hash != before);

  const std::shared_ptr<const Solver> tolerant = Example{}.add("tolerance.absolute = 1").load();
  CHECK(tolerant->content_hash == plain->content_hash);
  CHECK(tolerant->verification_hash != plain->verification_hash);
  CHECK(tolerant->bundle.hash() != plain->bundle.hash());
  CHECK(Example{}.edit("rows * cols", "2 * rows * cols").load()->verification_hash != plain->verification_hash);
}

TEST_CASE("a bundle alone gives the same solver") {
  std::vector<std::shared_ptr<const Solver>> solvers = builtin_solvers();
  REQUIRE(!solvers.empty());
  solvers.push_back(Example{}.write("lib/a.h", "").edit("\n", "\n#include \"lib/a.h\"\n", "rowsum.hip").load());
  for (const auto& solver : solvers) {
    const std::shared_ptr<const Solver> copy = load_solver(solver->bundle);
    CHECK(copy->content_hash == solver->content_hash);
    CHECK(copy->verification_hash == solver->verification_hash);
    CHECK(copy->bundle.hash() == solver->bundle.hash());
  }
}

TEST_CASE("a bundle's own copy of a built-in primitive is the one that counts") {
  const std::shared_ptr<const Solver> solver = load_solver(test::source_path("solvers/conv/implicit_gemm.toml"));
  Bundle older = solver->bundle;
  older.files.at("builtin:conv/reference.hip").data += "// Another version.\n";
  CHECK(load_solver(older)->verification_hash != solver->verification_hash);
  CHECK(load_solver(older)->content_hash == solver->content_hash);
}

TEST_CASE("a solver gets the primitive's macros that its source mentions, unless it is dynamic") {
  Example example;
  example.write("rowsum.toml", R"(format = 1
id = "Mine"
algorithm = "direct"
primitive = "conv"
kernels = [{ file = "rowsum.hip", name = "mine", block = [1], grid = [1], args = [] }])");
  const auto macros = [&] { return example.load()->program.macros.size(); };
  CHECK(macros() == 0);
  example.write("rowsum.hip", "int width = CONV_IN_W, MY_CONV_N;");
  CHECK(macros() == 1);
  example.write("rowsum.hip", "#include \"builtin:conv/conv.h\"");
  CHECK(macros() == example.load()->primitive.macros.size());
  CHECK(example.add("dynamic = true").load()->dynamic);
  CHECK(macros() == 0);
}

}  // namespace
}  // namespace tunefarm
