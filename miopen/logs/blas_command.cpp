#include "common/base/text.h"
#include "miopen/logs/commands.h"
#include "miopen/logs/line.h"
#include "spec/problem/builtin.h"

namespace tunefarm {
namespace {

// C = alpha op(A) op(B) + beta C, of column-major matrices.
struct BlasCall {
  std::string m, n, k;
  std::string batch = "1";
  std::string alpha = "1";
  std::string beta = "0";
  std::string trans_a = "N";
  std::string trans_b = "N";
  std::vector<std::string> types;  // Of the matrices.
};

std::optional<std::string_view> dtype_of(std::string_view type) {
  if (std::ranges::count(names("f32_r", "s", "float", "tf32"), type) > 0) return "fp32";
  if (std::ranges::count(names("f16_r", "h", "Half"), type) > 0) return "fp16";
  if (std::ranges::count(names("bf16_r", "BFloat16"), type) > 0) return "bf16";
  return std::nullopt;
}

// Nothing for a function other than a gemm.
std::optional<BlasCall> read_bench(std::span<const std::string> words) {
  const bool is_rocblas = words[0] == rocblas_bench;
  const auto value_of = [&](std::span<const std::string_view> flags, std::string otherwise) {
    for (std::size_t at = 1; at < words.size(); ++at) {
      std::string_view joined = words[at];
      if (std::ranges::count(flags, take_field(joined, '=')) == 0) continue;
      if (joined.empty() && at + 1 == words.size()) throw InputError{"{} has no value", words[at]};
      otherwise = joined.empty() ? words[at + 1] : joined;
    }
    return otherwise;
  };
  const std::string function = value_of(names("-f", "--function"), is_rocblas ? "" : "matmul");
  constexpr auto gemms = names("matmul", "gemm", "gemm_ex", "gemm_batched", "gemm_batched_ex", "gemm_strided_batched",
                               "gemm_strided_batched_ex");
  // Sizes are repeated for a group of products, or where two processes wrote into one line.
  const bool is_several = std::ranges::count(words, "-m") > 1 || std::ranges::count(words, "--grouped_gemm") > 0;
  if (std::ranges::count(gemms, function) == 0 || is_several) return std::nullopt;
  BlasCall call{.m = value_of(names("-m", "--sizem"), ""),
                .n = value_of(names("-n", "--sizen"), ""),
                .k = value_of(names("-k", "--sizek"), ""),
                .batch = value_of(names("--batch_count"), "1"),
                .alpha = value_of(names("--alpha"), "1"),
                .beta = value_of(names("--beta"), "0"),
                .trans_a = value_of(names("--transposeA", "--transA"), "N"),
                .trans_b = value_of(names("--transposeB", "--transB"), "N")};
  const std::string precision = value_of(names("-r", "--precision"), is_rocblas ? "f32_r" : "f16_r");
  for (const std::string_view flag : names("--a_type", "--b_type", "--c_type", "--d_type"))
    call.types.push_back(value_of({&flag, 1}, precision));
  return call;
}

// "GemmStridedBatchedTunableOp_Half_TN,tn_40_24_56_B_8_ld_56_56_40", and perhaps a result.
std::optional<BlasCall> read_tunable_op(std::string_view line) {
  const std::vector<std::string_view> operation = split(take_field(line, ','), '_');
  const std::vector<std::string_view> shape = split(trim(take_field(line, ',')), '_');
  if (!operation[0].starts_with("Gemm")) return std::nullopt;
  const bool is_batched = operation[0].starts_with("GemmStridedBatched");
  if (operation.size() < 3 || shape.size() < (is_batched ? 6U : 4U) || shape[0].size() != 2)
    throw InputError{"this is not as TunableOp writes it, such as GemmTunableOp_Half_TN,tn_40_24_56_ld_56_56_40"};
  return BlasCall{.m = std::string{shape[1]},
                  .n = std::string{shape[2]},
                  .k = std::string{shape[3]},
                  .batch = std::string{is_batched ? shape[5] : "1"},
                  .trans_a = {shape[0][0]},
                  .trans_b = {shape[0][1]},
                  .types = {std::string{operation[1]}}};
}

Value number_of(std::string_view name, const std::string& text) {
  const Value value = Value::parse(text);
  if (value.is_string()) throw InputError{"{} is '{}'; give a number", name, shorten(text, 40)};
  return value;
}

bool is_transposed(const std::string& letter) {
  const std::string upper = to_upper(letter);
  if (upper != "N" && upper != "T" && upper != "C")
    throw InputError{"a transpose is '{}'; write N or T", shorten(letter, 40)};
  return upper != "N";
}

}  // namespace

CommandProblems read_blas_call(std::string_view text, std::optional<std::int64_t> batch) {
  const bool is_bench = text.starts_with(rocblas_bench) || text.starts_with(hipblaslt_bench);
  const std::optional<BlasCall> call = is_bench ? read_bench(shell_words(text)) : read_tunable_op(text);
  if (!call) return {.obstacle = "that is no plain gemm"};
  const std::optional<std::string_view> dtype = dtype_of(call->types[0]);
  if (!dtype || !std::ranges::all_of(call->types, [&](const std::string& each) { return dtype_of(each) == dtype; }))
    return {.obstacle = "with mixed or other types"};
  // Read as row-major, each matrix is its transpose, and (A B)' = B' A'.
  Scope fields{{"batch", batch ? Value{*batch} : number_of("the batch count", call->batch)},
               {"m", number_of("n", call->n)},
               {"n", number_of("m", call->m)},
               {"k", number_of("k", call->k)},
               {"trans_a", is_transposed(call->trans_b)},
               {"trans_b", is_transposed(call->trans_a)},
               {"alpha", number_of("alpha", call->alpha)},
               {"beta", number_of("beta", call->beta)},
               {"dtype", *dtype}};
  // Applications make such calls, and the libraries log them.
  if (std::ranges::any_of(names("batch", "m", "n", "k"), [&](auto size) { return fields.find(size)->second == 0; }))
    return {.obstacle = "of empty matrices"};
  return {{make_builtin_problem("gemm", std::move(fields))}};
}

}  // namespace tunefarm
