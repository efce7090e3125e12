#include <fcntl.h>

#include <set>

#include "common/base/process.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "miopen/logs/commands.h"
#include "miopen/logs/problem_list.h"
#include "spec/problem/conv_keys.h"
#include "tests/support/test.h"

using namespace tunefarm;
using namespace tunefarm::test;

namespace {

std::string keys_of(std::string_view command) {
  std::vector<std::string> keys;
  for (const ConvProblem& conv : read_conv_command(shell_words(command), {})) keys.push_back(find_key(conv));
  return join(keys, " ");
}

std::string refusal_of(std::string_view command) {
  return message_of<InputError>([&] { keys_of(command); });
}

std::set<std::string> keys_in_db(const std::string& name) {
  const ScratchFolder folder;
  const Descriptor plain{folder.path() / "plain", O_WRONLY | O_CREAT};
  const Command unpack{.arguments = {"bzip2", "-dcf", shared_data("miopen/db") / name}, .output = plain.get()};
  REQUIRE(Process{unpack}.wait().ok());
  std::set<std::string> keys;
  for_each_line(folder.path() / "plain", [&](std::string_view line, long) { keys.emplace(split(line, '=')[0]); });
  return keys;
}

bool samples_are_absent() { return skipped_without(shared_data("miopen")); }

ConvProblem random_conv(Random& random) {
  const auto between = [&](std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(random.below(most - least + 1));
  };
  ConvProblem conv{.n = between(1, 4), .groups = between(1, 3), .spatial_dim = between(2, 3)};
  conv.c = conv.groups * between(1, 5);
  conv.k = conv.groups * between(1, 5);
  conv.direction = static_cast<Direction>(between(0, 2));
  for (std::size_t i = conv.first_axis(); i < 3; ++i) {
    conv.axes.at(i) = {between(1, 30), between(1, 5), between(0, 3), between(1, 3), between(1, 2)};
  }
  for (ConvTensor* tensor : {&conv.x, &conv.w, &conv.y}) {
    tensor->layout = static_cast<Layout>(conv.spatial_dim == 2 ? between(0, 2) : between(3, 4));
  }
  return conv;
}

std::string command_for(const ConvProblem& conv) {
  std::string command = fmt::format("conv -n {} -c {} -k {} -g {} -_ {} -F {} -I {} -f {} -O {}", conv.n, conv.c,
                                    conv.k, conv.groups, conv.spatial_dim, 1 << static_cast<int>(conv.direction),
                                    name_of(conv.x.layout), name_of(conv.w.layout), name_of(conv.y.layout));
  for (std::size_t i = 0; i < 3; ++i) {
    const ConvAxis& axis = conv.axes.at(i);
    command += fmt::format(" --in_{0} {1} --fil_{0} {2} --pad_{0} {3} --conv_stride_{0} {4} --dilation_{0} {5}",
                           "dhw"[i], axis.in, axis.filter, axis.pad, axis.stride, axis.dilation);
  }
  return command;
}

}  // namespace

TEST_CASE("commands give the find keys that AMD's databases hold") {
  const std::string shape = " -n 128 -c 1024 -H 14 -W 14 -k 2048 -y 1 -x 1 -u 2 -v 2";
  CHECK(keys_of("conv" + shape) ==
        "1024-14-14-1x1-2048-7-7-128-0x0-2x2-1x1-0-NCHW-FP32-F 2048-7-7-1x1-1024-14-14-128-0x0-2x2-1x1-0-NCHW-FP32-B "
        "2048-7-7-1x1-1024-14-14-128-0x0-2x2-1x1-0-NCHW-FP32-W");
  CHECK(keys_of("convfp16" + shape + " -I NHWC -f NHWC -O NHWC -F 1") ==
        "1024-14-14-1x1-2048-7-7-128-0x0-2x2-1x1-0-NHWC-NHWC-NHWC-FP16-F");
  CHECK(keys_of("conv -n 32 -c 512 -H 28 -W 28 -k 512 -p 1 -q 1 -g 32 -F 4") ==
        "512-28-28-3x3-512-28-28-32-1x1-1x1-1x1-0-NCHW-FP32-W_g32");
  CHECK(keys_of("conv --spatial_dim 3 -n 1 -c 1 --in_d 1 -H 161 -W 700 -k 32 --fil_d 1 -y 5 -x 20 -u 2 -v 2 -F 1") ==
        "1-1-161-700-1x5x20-32-1-79-341-1-0x0x0-1x2x2-1x1x1-0-NCDHW-FP32-F");
  CHECK(keys_of("conv -F 1.") == "3-32-32-3x3-32-30-30-100-0x0-1x1-1x1-0-NCHW-FP32-F");
}

TEST_CASE("a transposed convolution has the keys of its mirror") {
  const std::string transposed = "conv -m trans -n 128 -c 2048 -H 7 -W 7 -k 1024 -y 1 -x 1 -u 2 -v 2 -Y 1 -X 1 -I NHWC";
  const std::string mirror = "conv -n 128 -c 1024 -H 14 -W 14 -k 2048 -y 1 -x 1 -u 2 -v 2 -O NHWC";
  CHECK(keys_of(transposed + " -F 1 -U fp8") == keys_of(mirror + " -F 2 -T fp8"));
  CHECK(keys_of(transposed + " -F 2 -U fp8") == keys_of(mirror + " -F 1 -T fp8"));
  CHECK(keys_of(transposed + " -F 4 -U fp8") == keys_of(mirror + " -F 4 -T fp8"));
}

TEST_CASE("types, layouts and casts move with their tensors") {
  CHECK_CONTAINS(keys_of("convint8 -F 1 -O NHWC -U fp16 -R bf8"), "-0-NCHW-NCHW-NHWC-INT8-F_ciFP16_cwBF8");
  CHECK_CONTAINS(keys_of("convint8 -F 2 -O NHWC -U fp16 -c 4 -g 2"), "-0-NHWC-NCHW-NCHW-INT8-B_g2_coFP16");
  CHECK(keys_of("convfp16 -F 1 -n 2 -c 8 -Z 1 -L 4") == "2-32-32-3x3-8-30-30-2-0x0-1x1-1x1-0-NCHWc-NCHWc-NCHWc-FP16-F");
}

TEST_CASE("the first layout in whose order all strides fall is in the key") {
  CHECK_CONTAINS(keys_of("conv -F 1 -y 1 -x 1 -I NHWC -f NHWC -O NHWC"), "-0-NHWC-NHWC-NHWC-FP32");
  CHECK_CONTAINS(keys_of("conv -F 1 -y 1 -x 1 -I NHWC -O NHWC"), "-0-NHWC-NHWC-NHWC-FP32");
  CHECK_CONTAINS(keys_of("conv -F 1 -I NHWC -O NHWC"), "-0-NHWC-NCHW-NHWC-FP32");
  CHECK_CONTAINS(keys_of("conv -F 1 -H 1 -W 1 -y 1 -x 1 -f NHWC"), "-0-NHWC-NHWC-NHWC-FP32");
  CHECK_CONTAINS(keys_of("conv -F 1 -n 1 -f CHWN"), "-0-NCHW-CHWN-NCHW-FP32");
}

TEST_CASE("a layout that MIOpen names otherwise stays in the key, and solvers see the usual name") {
  const std::string key = "4-3-32-32-3x3x1-4-1-30-32-2-0x0x0-1x1x1-1x1x1-0-NDHWC-NDHCW-NDHWC-FP16-F_g4";
  CHECK(keys_of("convfp16 -n 2 -_ 3 -! 3 -x 1 -c 4 -k 4 -g 4 -I NDHWC -f NDHWC -O NDHWC -F 1") == key);
  CHECK(Problem::from_key(key).key == key);
  CHECK(Problem::from_key(key).fields.at("w_layout") == Value{"NDHWC"});
  CHECK_CONTAINS(refusal_of("conv -I NHCW"), "nor the same memory as one");
}

TEST_CASE("a command is written only if MIOpenDriver would look up its key") {
  const auto command_for_key = [](std::string_view key) { return join(write_conv_command(from_find_key(key)), " "); };
  // The driver gives strides, so it would name the first filter NCDHW. It aborts on the second, and refuses the third.
  for (const std::string_view key :
       {"4-3-3-3-1x1x1-4-3-3-3-2-0x0x0-1x1x1-1x1x1-0-NDHWC-NDHWC-NDHWC-FP32-F_g4",
        "1-6-1-1x1-2-6-1-7-0x0-1x1-1x1-0-NHCW-NCHW-CHWN-FP32-F", "4-8-8-1x1-4-8-8-1-0x0-1x1-1x1-0-NCHW-INT8-B"}) {
    CHECK_CONTAINS(message_of<InputError>([&] { command_for_key(key); }), "no command of MIOpenDriver");
  }
  const std::string key = "8-1-1-1x1-16-1-1-4-0x0-1x1-1x1-0-NHWC-NHWC-NHWC-FP32-B";
  CHECK(keys_of(command_for_key(key)) == key);
}

TEST_CASE("a pad mode replaces the pads unless the filter is dilated") {
  CHECK(keys_of("conv -z same -y 5 -x 4 -v 2 -p 9") == keys_of("conv -y 5 -x 4 -v 2 -p 2 -q 1"));
  CHECK(keys_of("conv -z valid -p 1 -q 1") == keys_of("conv"));
  CHECK(keys_of("conv -z valid -p 1 -l 2") == keys_of("conv -p 1 -l 2"));
}

TEST_CASE("a faulty command is refused with its fix") {
  CHECK_CONTAINS(refusal_of("conv -n 12x8"), "-n/--batchsize is '12x8'; write a whole number from 1");
  CHECK_CONTAINS(refusal_of("conv -n 1.5"), "is '1.5'");
  CHECK_CONTAINS(refusal_of("conv -u 0"), "--conv_stride_h is '0'");
  CHECK_CONTAINS(refusal_of("conv -F 8"), "from 0 to 7");
  CHECK_CONTAINS(refusal_of("conv -c 3 -n"), "-n has no value");
  CHECK_CONTAINS(refusal_of("conv -t -n 4"), "-t has no value");
  CHECK_CONTAINS(refusal_of("conv -n 4 4"), "'4' stands where a flag should");
  CHECK_CONTAINS(refusal_of("conv --batch_size 4"), "did you mean '--batchsize'?");
  CHECK_CONTAINS(refusal_of("conv --batchsize=4"), "write --batchsize, a space and the value");
  CHECK_CONTAINS(refusal_of("conv -n4"), "write -n, a space and the value");
  CHECK_CONTAINS(refusal_of("convfp61 -n 4"), "is not an operation");
  CHECK_CONTAINS(refusal_of("conv -g 2"), "must divide both channel counts, 3 and 32");
  CHECK_CONTAINS(refusal_of("conv -I NDHWC"), "not a layout for a 2-D convolution");
  CHECK_CONTAINS(refusal_of("conv -m trans -Y 1"), "from 0 to 0");
  CHECK_CONTAINS(refusal_of("conv -m trans -p 40"), "leaves no output");
  CHECK_CONTAINS(refusal_of("conv -n 2000000000 -H 2000000000"), "the limit is 2^48");
}

TEST_CASE("a key gives its fields in forward terms") {
  const Problem problem = Problem::from_key("8-4-5-3x2-6-7-11-2-1x0-2x2-1x2-0-NHWC-NCHW-CHWN-INT32INT8FP8-B_g2_cxTF32");
  std::vector<std::string> fields;
  for (const auto& [name, value] : problem.fields) fields.push_back(name + "=" + value.text());
  CHECK(problem.primitive == "conv");
  CHECK(join(fields, " ") ==
        "c=6 dilation_d=1 dilation_h=1 dilation_w=2 direction=B fil_d=1 fil_h=3 fil_w=2 groups=2 in_d=1 in_h=7 in_w=11 "
        "k=8 n=2 out_d=1 out_h=4 out_w=5 pad_d=0 pad_h=1 pad_w=0 spatial_dim=2 stride_d=1 stride_h=2 stride_w=2 "
        "suffix=_cxTF32 w_layout=NCHW w_type=i8 x_layout=CHWN x_type=fp8 y_layout=NHWC y_type=i32");
  CHECK(Problem::from_key("rowsum rows=5 type=fp16").fields == Scope{{"rows", 5}, {"type", "fp16"}});
}

TEST_CASE("a key that MIOpen would not write is refused") {
  const auto refusal = [](std::string_view key) { return message_of<InputError>([&] { Problem::from_key(key); }); };
  CHECK_CONTAINS(refusal("3-32-32-3x3-32-31-30-100-0x0-1x1-1x1-0-NCHW-FP32-F"), "output length of 30, not 31");
  CHECK_CONTAINS(refusal("3-32-32-3x3-32-30-30-100-0x0-0x1-1x1-0-NCHW-FP32-F"), "stride in height is 0");
  CHECK_CONTAINS(refusal("3-32-32-3x3-32-30-30-100-0x0-1x1-1x1-0-NCHW-FP32-F_g0"), "group count is 0");
  CHECK_CONTAINS(refusal("3-32-32-3x3-32-30-30-100-0x0-1x1-1x1-0-NHWC-FP32-F"), "writes it as 3-32");
  CHECK_CONTAINS(refusal("3-32-32-3x3-32-30-30-100-0x0-1x1-1x1-0-NCHW-FP32"), "it has 14 fields");
  CHECK_CONTAINS(refusal("1-1-5-5-1x1x1-1-1-5-5-1-0x0-1x1x1-1x1x1-0-NCHW-FP32-F"), "'0x0' should be 3 numbers");
  CHECK_CONTAINS(refusal(""), "is not a problem's key");
}

TEST_CASE("random convolutions survive their keys and their commands") {
  Random random{7};
  for (int i = 0; i < 2000; ++i) {
    ConvProblem conv = random_conv(random);
    const std::string command = command_for(conv);
    CAPTURE(command);
    name_layouts_by_strides(conv);
    infer_layouts(conv);
    REQUIRE(read_conv_command(shell_words(command), {}) == std::vector{conv});

    for (ConvTensor* tensor : {&conv.x, &conv.w, &conv.y}) tensor->type = static_cast<ConvType>(random.below(8));
    if (random.below(4) == 0) conv.suffix = "_ciFP8_cxTF32";
    REQUIRE(from_find_key(find_key(conv)) == conv);
    const ConvProblem smallest = from_perf_key(perf_key(conv));
    REQUIRE(perf_key(smallest) == perf_key(conv));
    REQUIRE(smallest.axes[1].in <= conv.axes[1].in);
  }
}

TEST_CASE("a damaged key is refused or read as what it says") {
  Random random{8};
  constexpr std::string_view characters = "0123456789-x_gFBW";
  for (int i = 0; i < 3000; ++i) {
    std::string key = find_key(random_conv(random));
    key.replace(random.below(key.size()), random.below(3), random.below(3), characters[random.below(17)]);
    std::string read_as;
    const std::string refusal = message_of<InputError>([&] { read_as = find_key(from_find_key(key)); });
    CAPTURE(key, refusal);
    REQUIRE((read_as == key || contains(refusal, "is not a find key")));
  }
}

TEST_CASE("every key in the shipped find-dbs is read and written back") {
  if (samples_are_absent()) return;
  std::size_t count = 0;
  for (const char* name : {"gfx942130.HIP.fdb.txt.bz2", "gfx90a68.HIP.fdb.txt.bz2", "gfx900_56.OpenCL.fdb.txt.bz2",
                           "usr_gfx90a68.HIP.fdb.txt", "old_gfx90a68.HIP.fdb.txt", "gfx803_36.cd.pdb.txt"}) {
    for (const std::string& key : keys_in_db(name)) count += Problem::from_key(key).key == key ? 1 : 0;
  }
  CHECK(count == 9600 + 10109 + 1711 + 4 + 4 + 926);
}

TEST_CASE("the shipped find keys map onto the shipped perf keys") {
  if (samples_are_absent()) return;
  std::set<std::string> mapped;
  for (const std::string& key : keys_in_db("gfx942130.HIP.fdb.txt.bz2")) mapped.insert(perf_key(from_find_key(key)));
  const auto is_mapped = [&](const std::string& key) { return mapped.contains(perf_key(from_perf_key(key))); };
  CHECK(std::ranges::count_if(keys_in_db("gfx942130.db.txt.bz2"), is_mapped) == 9393);
}

TEST_CASE("real command lists give the known numbers of keys") {
  if (samples_are_absent()) return;
  const std::set<std::string> shipped = keys_in_db("gfx90a68.HIP.fdb.txt.bz2");
  for (const auto& [name, keys, found] : {std::tuple{"resnet50.txt", 61, 59},
                                          {"vgg16.txt", 36, 26},
                                          {"resnet50_pytorch.txt", 180, 180},
                                          {"conv_configs_NHWC.txt", 5, 3},
                                          {"Resnet50_v1.5_FP16_BS256.txt", 131, 72}}) {
    CAPTURE(name);
    ProblemList list{{}, {}};
    list.add_file(shared_data("miopen/commands") / name);
    const auto is_shipped = [&](const WeightedProblem& entry) { return shipped.contains(entry.problem.key); };
    CHECK(std::ssize(list.problems()) == keys);
    CHECK(std::ranges::count_if(list.problems(), is_shipped) == found);
  }
}
