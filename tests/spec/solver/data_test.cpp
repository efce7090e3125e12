#include <set>

#include "common/base/random.h"
#include "spec/solver/npy.h"
#include "tests/spec/solver/example.h"
#include "worker/verify/elements.h"

namespace tunefarm {
namespace {

using test::Example;

constexpr std::string_view small = "rowsum rows=2 cols=32";

std::string npy_with(std::string header, std::string_view elements, char version = 1) {
  header += "   \n";
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size() % 256);
  length[1] = static_cast<char>(header.size() / 256);
  return std::string{"\x93NUMPY"} + version + '\0' + length + header + std::string{elements};
}

std::string npy(std::string_view dtype, std::string_view shape, std::string_view elements, char version = 1) {
  return npy_with(fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", dtype, shape), elements,
                  version);
}

Example& give_x(Example& example, const std::string& keys) {
  return example.edit("\"rows * cols\"", "'rows * cols', " + keys);
}

// Reads x from a file and checks y against another, for the small problem.
Example& use_files(Example& example) {
  return give_x(example, "file = 'data/x.npy'")
      .edit("\"output\"", "'output', expected = 'y.npy'")
      .edit("reference =", "# =")
      .write("data/x.npy", npy("<f4", "(2, 32)", std::string(256, 'x')))
      .write("y.npy", npy("<f4", "(2,)", "yyyyYYYY"));
}

std::vector<double> numbers_in(const Tensor& tensor) {
  REQUIRE(tensor.content.value().data.size() == tensor.bytes());
  std::vector<double> numbers(tensor.size);
  executor::decode(tensor.type, std::as_bytes(std::span{tensor.content->data}), numbers);
  return numbers;
}

Tensor filled(std::string_view type, std::string_view fill, std::string_view problem = small) {
  Example example;
  give_x(example, fmt::format("fill = \"{}\"", fill)).edit("fp32", type);
  return example.on(problem).tensors_with_data().at(0);
}

TEST_CASE("npy files of each version and type give their elements") {
  using enum DataType;
  const std::map<std::string, DataType> types{{"<f2", fp16}, {"<V2", bf16}, {"<f4", fp32}, {"<f8", fp64}, {"|b1", u8},
                                              {"|i1", i8},   {"|u1", u8},   {"<i2", i16},  {"<u2", u16},  {"<i4", i32},
                                              {"<u4", u32},  {"<i8", i64},  {"<u8", u64}};
  for (const auto& [dtype, type] : types) {
    for (char version = 1; version <= 3; ++version) {
      const std::string elements(6 * size_of(type), '\n');
      const std::string file = npy(dtype, "(2, 1, 3)", elements, version);
      CHECK(parse_npy(file).type == type);
      CHECK(parse_npy(file).elements == elements);
    }
  }
  CHECK(parse_npy(npy("<i2", "()", "ab")).elements == "ab");
  const std::string reordered = R"({"shape":(2,),"fortran_order":False,"descr":"|u1"})";
  CHECK(parse_npy(npy_with(reordered + std::string(400, ' '), "ab")).elements == "ab");
}

TEST_CASE("an npy file that could be misread is refused") {
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"", "not a .npy file"},
      {"PK\x03\x04", "not a .npy file"},
      {npy("<f4", "(1,)", "abcd", 4), "version 4.0"},
      {npy(">f4", "(1,)", "abcd"), "big-endian"},
      {npy("|O", "(1,)", "abcd"), "Python objects"},
      {npy("<c8", "(1,)", "abcdefgh"), "\"<c8\""},
      {npy("<U1", "(1,)", "abcd"), "\"<U1\""},
      {npy("<f4", "(1,)", "abc"), "truncated"},
      {npy("<f4", "(1,)", "abcde"), "too long"},
      {npy("<f4", "(-1,)", "abcd"), "damaged"},
      {npy("<f4", "(4294967296, 4294967296)", ""), "damaged"},
      {npy("<f4", "(1,), 'shape': (1,)", "abcd"), "damaged"},
      {npy_with("{'descr': '<f4', 'shape': (1,)}", "abcd"), "damaged"},
      {npy_with("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 2)}", "abcd"), "Fortran order"},
      {npy_with("{'descr': [('a', '<i2'), ('b', '<i2')], 'fortran_order': False, 'shape': (1,)}", "abcd"), "records"},
  };
  for (const auto& refusal : refusals) {
    CHECK_CONTAINS(test::message_of<InputError>([&] { (void)parse_npy(refusal.first); }), refusal.second);
  }
}

TEST_CASE("an npy file that is cut or has a changed byte is refused, or gives the same elements") {
  const std::string file = npy("<i2", "(2, 2)", "abcdefgh");
  for (std::size_t size = 0; size < file.size(); ++size) CHECK_THROWS_AS(parse_npy(file.substr(0, size)), InputError);
  Random random{1};
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string changed = file;
    changed[random.below(file.size() - 8)] = static_cast<char>(random.next());
    try {
      const NpyArray array = parse_npy(changed);
      CHECK(array.elements == "abcdefgh");
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(refused > 2000);
}

TEST_CASE("inputs and expected outputs come from files, which travel in the bundle") {
  Example example;
  const Instance instance{load_solver(use_files(example).load()->bundle), Problem::from_key(small),
                          named_target("gfx90a")};
  CHECK(!instance.reference({}));
  std::vector<Tensor> without_data = Example{}.on(small).tensors();
  without_data.at(0).any_value = false;
  CHECK(instance.tensors() == without_data);
  const std::vector<Tensor> tensors = instance.tensors_with_data();
  CHECK(tensors.at(0).content == Bytes{std::string(256, 'x')});
  CHECK(!tensors.at(0).expected);
  CHECK(!tensors.at(1).content);
  CHECK(tensors.at(1).expected == Bytes{"yyyyYYYY"});
}

TEST_CASE("a data file must agree with its tensor") {
  Example example;
  use_files(example);
  CHECK_CONTAINS(test::message_of<InputError>([&] { (void)example.on("rowsum rows=2 cols=33").tensors(); }),
                 "rowsum.toml:10: primitive.tensors.x.file: 'data/x.npy': it has 64 elements, but the tensor has 66");
  CHECK_CONTAINS(test::message_of<InputError>([&] { (void)example.on("rowsum rows=1 cols=64").tensors(); }),
                 "rowsum.toml:11: primitive.tensors.y.expected: 'y.npy': it has 2 elements");
  example.edit("\"fp32\"", "'fp32 if rows == 2 else i32'");
  CHECK(example.on(small).tensors().size() == 2);
  CHECK_CONTAINS(test::message_of<InputError>([&] { (void)example.on("rowsum rows=1 cols=64").tensors(); }),
                 "holds fp32, but the tensor's type is i32");
  CHECK_CONTAINS(example.write("y.npy", npy("<f8", "(1,)", "yyyyYYYY")).error(), "y.expected: 'y.npy': it holds fp64");
  CHECK_CONTAINS(example.write("y.npy", "1,2").error(), ":11: primitive.tensors.y.expected: 'y.npy': it is not a .npy");
}

TEST_CASE("a solver's files may have 24 MiB in all") {
  Example example;
  const std::string large = npy("<f4", "(3200000,)", std::string(std::size_t{3200000} * 4, 'x'));
  CHECK(use_files(example).write("data/x.npy", large).load()->bundle.files.size() == 4);
  CHECK_CONTAINS(example.write("y.npy", large).error(), "y.expected: the solver's files are over the limit");
}

TEST_CASE("outputs are checked in exactly one way, or declared unchecked") {
  const auto error_after = [](std::string_view from, std::string_view to) {
    Example example;
    return use_files(example).edit(from, to).error();
  };
  CHECK_CONTAINS(error_after("# =", "reference ="), ":12: primitive.reference: an output has 'expected' too");
  CHECK_CONTAINS(error_after("# =", "verify = false #"), ":12: primitive.verify: a reference or 'expected' is given");
  CHECK_CONTAINS(error_after(", file = 'data/x.npy'", ""), ":10: primitive.tensors.x: random inputs");
  CHECK_CONTAINS(error_after("x.npy'", "x.npy', role = 'inout'"), ":10: primitive.tensors.x: another output");
  CHECK_CONTAINS(error_after("y.npy'", "y.npy', partial = true"), "y.expected: only a reference");

  Example unchecked;
  unchecked.edit("reference =", "verify = false #");
  CHECK(!unchecked.load()->primitive.verify);
  CHECK(!unchecked.on().reference({}));
  CHECK(unchecked.load()->verification_hash != Example{}.load()->verification_hash);
  CHECK(unchecked.edit(", role = \"output\"", "").on().tensors().size() == 2);
}

TEST_CASE("data changes what a trial verified, and a file's name does not") {
  Example example;
  const auto before = use_files(example).load();
  example.edit("y.npy", "z.npy").write("z.npy", npy("<f4", "(1, 2)", "yyyyYYYY", 2));
  CHECK(example.load()->verification_hash == before->verification_hash);

  std::set<Hash> seen{before->verification_hash};
  const auto is_new = [&](const Example& edited) { return seen.insert(edited.load()->verification_hash).second; };
  CHECK(is_new(example.write("z.npy", npy("<f4", "(2,)", "yyyyZZZZ"))));
  CHECK(is_new(example.write("data/x.npy", npy("<f4", "(64,)", std::string(256, 'w')))));
  CHECK(is_new(example.edit("file = 'data/x.npy'", "fill = 'i'")));
  CHECK(is_new(example.edit("fill = 'i'", "fill = 'i + 1'")));
  CHECK(example.load()->content_hash == before->content_hash);
}

TEST_CASE("only an input with no range, fill or file may be given any value") {
  const auto any_value = [](const std::string& keys) {
    Example example;
    return give_x(example, keys).on(small).tensors().at(0).any_value;
  };
  CHECK(any_value("role = 'input'"));
  CHECK(!any_value("range = [-1, 1]"));
  CHECK(!any_value("fill = 'i'"));
}

TEST_CASE("an output's order may be free as a whole or in runs, which changes what a trial verified") {
  const auto free_in = [](Example& example, const std::string& value) -> Example& {
    return example.edit("\"output\"", "'output', any_order = " + value);
  };
  const Hash usual = Example{}.load()->verification_hash;
  for (const auto& [value, length] : {std::pair{"true", 512}, {"'rows // 4'", 128}, {"false", 0}}) {
    Example example;
    CHECK(free_in(example, value).on().tensors().at(1).any_order == length);
    CHECK((example.load()->verification_hash == usual) == (length == 0));
  }
  Example uneven;
  CHECK_CONTAINS(test::message_of([&] { (void)free_in(uneven, "5").on().tensors(); }),
                 "runs of 5 elements do not divide the tensor's 512");
  Example input;
  CHECK_CONTAINS(give_x(input, "any_order = true").error(), "x.any_order: an input is not checked");
}

TEST_CASE("a fill is computed for each element, in every type") {
  for (const std::string_view type : enum_names(DataType{})) {
    CAPTURE(type);
    const std::vector<double> numbers = numbers_in(filled(type, "i % cols % 8 * rows"));
    for (std::size_t i = 0; i < numbers.size(); ++i) CHECK(numbers[i] == static_cast<double>(i % 8 * 2));
  }
  CHECK(numbers_in(filled("i8", "-128 + i")).at(1) == -127);
  CHECK(filled("i64", "2 ** 62 + i").content->data.substr(8, 8) == std::string{"\1\0\0\0\0\0\0\x40", 8});
}

TEST_CASE("a fill gives every finite 16-bit float exactly, and rounds ties to even") {
  const auto check = [](std::string_view type, int fraction_bits, int bias, int finite) {
    const std::string problem = fmt::format("rowsum rows=1 cols={}", finite - 1);
    const auto bits_at = [&](std::string_view offset) {
      return filled(type,
                    fmt::format("(i % {0} + ({0} if i >= {0} else 0) + {1}) * 2.0 ** (max(i // {0}, 1) - {2})",
                                1 << fraction_bits, offset, bias + fraction_bits),
                    problem)
          .content.value()
          .data;
    };
    std::string exact;
    std::string even;
    for (int bits = 0; bits < finite - 1; ++bits) {
      exact += {static_cast<char>(bits), static_cast<char>(bits >> 8)};
      const int rounded = bits + bits % 2;
      even += {static_cast<char>(rounded), static_cast<char>(rounded >> 8)};
    }
    CHECK((bits_at("0") == exact));
    CHECK((bits_at("0.49") == exact));
    CHECK((bits_at("0.5") == even));
  };
  check("fp16", 10, 15, 0x7C00);
  check("bf16", 7, 127, 0x7F80);
  CHECK(numbers_in(filled("fp16", "-65519 + 0 * i")).at(0) == -65504);
}

TEST_CASE("a constant fill is a range of one value, of any size") {
  const Tensor tensor = filled("fp32", "1 / rows", "rowsum rows=4 cols=1000000000");
  CHECK(tensor.low == 0.25);
  CHECK(tensor.high == 0.25);
  CHECK(!tensor.content);
}

TEST_CASE("a fill that does not fit is refused") {
  const auto error = [](auto... arguments) {
    return test::message_of<InputError>([&] { (void)filled(arguments...); });
  };
  CHECK_CONTAINS(error("u8", "i * 8"), "rowsum.toml:10: primitive.tensors.x.fill");
  CHECK_CONTAINS(error("u8", "i * 8"), "at i = 32, 256 does not fit in u8");
  CHECK_CONTAINS(error("i32", "i / 2"), "0.5 does not fit in i32");
  CHECK_CONTAINS(error("u32", "-1"), "-1 does not fit in u32");
  CHECK_CONTAINS(error("fp16", "65520 + 0 * i"), "does not fit in fp16");
  CHECK_CONTAINS(error("fp32", "'one'"), "one does not fit");
  CHECK_CONTAINS(error("i64", "2 ** 53 + 1"), "2^53");
  CHECK_CONTAINS(error("fp32", "i", "rowsum rows=1 cols=16777217"), "at most 2^24");
}

TEST_CASE("a constant tensor is bound in the programs that mention its symbol") {
  Example example;
  example.write("plain.hip", "").edit("rowsum.hip", "plain.hip").write("rowsum.hip", "__constant__ float table[64];");
  const auto unbound = example.load();
  const Hash unbound_key = build_key(example.program(), {}, {});
  give_x(example, "constant = 'table'");
  CHECK(example.program().constants == std::vector<ConstantBinding>{{"table", "x"}});
  CHECK(example.program().variant.constants == std::vector<std::string>{"table"});
  CHECK(example.on().reference({})->constants.empty());
  CHECK(build_key(example.program(), {}, {}) != unbound_key);
  CHECK(example.load()->content_hash != unbound->content_hash);
  CHECK(example.load()->verification_hash == unbound->verification_hash);

  example.edit("'table'", "'lib::table'").write("plain.hip", "namespace lib { __constant__ float table[64]; }");
  CHECK(example.on().reference({})->constants == std::vector<ConstantBinding>{{"lib::table", "x"}});
  example.edit("tensors.y", "tensors.z = { type = 'i8', size = 1, constant = 'lib::table' }\ntensors.y");
  CHECK_CONTAINS(example.error(), ":11: primitive.tensors.z.constant: another tensor");
}

}  // namespace
}  // namespace tunefarm
