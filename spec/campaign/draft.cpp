#include "spec/campaign/draft.h"

#include "common/base/text.h"
#include "spec/campaign/toml_text.h"
#include "spec/solver/sources.h"
#include "spec/source/signature.h"

namespace tunefarm {
namespace {

using Variable = Signature::Variable;

bool has_word(const Variable& variable, std::string_view word) { return std::ranges::count(variable.type, word) > 0; }

// The type of a scalar or of a tensor's elements. A vector counts as its elements.
std::optional<DataType> type_of(const Variable& variable) {
  using enum DataType;
  const bool is_unsigned = has_word(variable, "unsigned");
  // clang-format off
  const std::initializer_list<std::pair<DataType, std::string_view>> spellings{
      {fp16, "half __half half2 __half2 _Float16"}, {fp32, "float float2 float4 float8 float16"}, {fp64, "double double2"},
      {bf16, "__nv_bfloat16 nv_bfloat16 __nv_bfloat162 hip_bfloat16 __hip_bfloat16"},
      {fp8_e4m3, "__nv_fp8_e4m3 __hip_fp8_e4m3"}, {fp8_e5m2, "__nv_fp8_e5m2 __hip_fp8_e5m2"},
      {u8, "uint8_t bool uchar"}, {i8, "int8_t"}, {u16, "uint16_t ushort"}, {i16, "int16_t"}, {i32, "int32_t int2 int4"},
      {u32, "uint32_t uint uint2 uint4"}, {u64, "uint64_t size_t ulong"}, {i64, "int64_t ptrdiff_t"},
      {is_unsigned ? u8 : i8, "char"}, {is_unsigned ? u16 : i16, "short"}, {is_unsigned ? u64 : i64, "long"},
      {is_unsigned ? u32 : i32, "int unsigned"}};
  // clang-format on
  for (const auto& [type, list] : spellings) {
    if (std::ranges::any_of(words(list), [&](std::string_view each) { return has_word(variable, each); })) return type;
  }
  return std::nullopt;
}

// 4 for a float4.
std::size_t width_of(const Variable& variable) {
  for (const std::string_view word : variable.type) {
    for (const std::string_view element : names("half", "float", "double", "int", "uint")) {
      const auto width =
          word.starts_with(element) ? parse_number<std::size_t>(word.substr(element.size())) : std::nullopt;
      if (width) return *width;
    }
  }
  return 1;
}

class Drafter {
 public:
  explicit Drafter(const Signature& kernel) : kernel_{kernel}, id_{split(kernel.name, ':').back()} {
    for (const Variable& each : kernel.template_parameters) add_param(each);
    for (const Variable& each : kernel.settings) add_param(each);
    for (const Variable& each : kernel.parameters) add_argument(each);
  }

  [[nodiscard]] const std::string& id() const { return id_; }

  [[nodiscard]] std::string manifest(const std::string& file) const {
    const std::vector<std::string> arguments = strings_of(kernel_.template_parameters, &Variable::name);
    return fmt::format(
        R"(# Replace each TODO. Sizes are expressions in the fields and the parameters.
format = 1
id = {id}
algorithm = "direct"
constraints = []

[primitive]
name = {primitive}
fields = {fields}
{tensors}# A plain kernel that gives the right outputs. With none, write verify = false in its place.
reference = {{ file = "TODO", name = "TODO", block = [1], grid = [1], args = {args} }}
{params}
[[kernels]]
file = {file}
name = {name}
block = ["TODO"]  # In threads.
grid = ["TODO"]  # In blocks.
{shared}args = {args}{remarks}
)",
        fmt::arg("id", toml_string(id_)), fmt::arg("primitive", toml_string(primitive())),
        fmt::arg("fields", toml_list(strings_of(fields(), toml_string))), fmt::arg("tensors", tensors_),
        fmt::arg("params", params_), fmt::arg("file", toml_string(file)),
        fmt::arg("name", toml_string(kernel_.name + (arguments.empty() ? "" : "<" + join(arguments, ", ") + ">"))),
        fmt::arg("shared", kernel_.has_dynamic_shared_memory ? "shared_bytes = \"TODO\"\n" : ""),
        fmt::arg("args", toml_list(arguments_)),
        fmt::arg("remarks", remarks_.empty() ? "" : "  # TODO: " + join(remarks_, "; ")));
  }

  [[nodiscard]] std::string campaign(const std::string& manifest) const {
    std::string problem = primitive();
    for (const std::string& field : fields()) problem += fmt::format(" {}=TODO", field);
    return fmt::format("solvers = [{}]\nproblems = [{}]\n", toml_string(manifest), toml_string(problem));
  }

 private:
  // Those names belong to the built-in primitives.
  [[nodiscard]] std::string primitive() const {
    return std::ranges::count(names("conv", "gemm", "bnorm", "pool", "activ"), id_) > 0 ? "my_" + id_ : id_;
  }
  [[nodiscard]] std::vector<std::string> fields() const {
    return fields_.empty() ? std::vector<std::string>{"size"} : fields_;
  }

  static bool is_type(const Variable& parameter) {
    return has_word(parameter, "class") || has_word(parameter, "typename");
  }

  void add_param(const Variable& param) {
    const std::string initial = param.initial.empty() && is_type(param) ? "float" : param.initial;
    const Value value = Value::parse(initial);
    const std::string listed = initial == "true" || initial == "false" ? initial : toml_value(value);
    params_ += fmt::format("\n[[params]]\nname = {}\nvalues = {}\n", toml_string(param.name),
                           initial.empty() ? "\"TODO\"  # A list, such as [64, 128, 256]."
                                           : fmt::format("[{}]  # Add the values to try.", listed));
    taken_.push_back(param.name);
  }

  void add_argument(Variable variable) {
    std::string name = variable.name.empty() ? fmt::format("argument_{}", arguments_.size() + 1) : variable.name;
    while (std::ranges::count(taken_, name) > 0) name += '_';
    taken_.push_back(name);
    for (const Variable& each : kernel_.template_parameters) {
      if (is_type(each)) std::ranges::replace(variable.type, each.name, each.initial.empty() ? "float" : each.initial);
    }
    const std::optional<DataType> type = type_of(variable);
    const std::string type_name{type ? name_of(*type) : "TODO"};
    const auto star = std::ranges::find(variable.type, "*");
    const auto is_qualified = [&](std::span<const std::string_view> words) {
      return std::find_first_of(variable.type.begin(), star, words.begin(), words.end()) != star;
    };
    if (is_qualified(names("__local", "local"))) {
      arguments_.push_back(toml_string("local(TODO)"));
      remarks_.push_back(fmt::format("give the bytes of {}", name));
    } else if (star != variable.type.end()) {
      const bool is_read_only = is_qualified(names("const", "__constant", "constant"));
      tensors_ += fmt::format("tensors.{} = {{ type = \"{}\", size = \"TODO\"{}\n", name, type_name,
                              is_read_only ? " }" : ", role = \"output\" }  # Or \"input\" or \"inout\".");
      arguments_.push_back(toml_string(name));
    } else if (!type) {
      arguments_.emplace_back("[\"TODO\"]");
      remarks_.push_back(fmt::format("list the members of {}", name));
    } else if (const std::size_t width = width_of(variable); is_floating(*type) || width > 1) {
      const bool is_renamed = is_floating(*type) && *type != DataType::bf16;
      const std::string one = toml_string(fmt::format("{}(TODO)", is_renamed ? "f" + type_name.substr(2) : type_name));
      arguments_.push_back(width > 1 ? toml_list(std::vector(width, one)) : one);
      remarks_.push_back(fmt::format("give {}", name));
    } else {
      fields_.push_back(name);
      arguments_.push_back(toml_string(fmt::format("{}({})", has_word(variable, "bool") ? "bool" : type_name, name)));
    }
  }

  const Signature& kernel_;
  std::string id_;
  std::vector<std::string> taken_{"and", "or", "not", "in", "i", "workspace", "device", "True", "False"};
  std::vector<std::string> fields_;
  std::vector<std::string> arguments_;  // In TOML.
  std::vector<std::string> remarks_;
  std::string tensors_;
  std::string params_;
};

}  // namespace

Draft draft_for_source(const fs::path& source, const std::optional<std::string>& kernel) {
  BundleBuilder files = BundleBuilder::for_folder(source.parent_path(), "");
  const std::vector<Signature> found = signatures_in(inline_includes(source.filename(), files));
  const std::vector<std::string> names = strings_of(found, &Signature::name);
  if (found.empty()) throw InputError{"{} defines no kernel that can be made out", source.string()};
  const auto chosen = std::ranges::find_if(found, [&](const Signature& each) {
    return !kernel || each.name == *kernel || each.name.ends_with("::" + *kernel);
  });
  if (chosen == found.end())
    throw InputError{"{} has no kernel called {}; {}", source.string(), *kernel, suggest(*kernel, names)};

  const Drafter drafter{*chosen};
  const std::string manifest = drafter.id() + ".toml";
  Draft draft{.campaign = source.parent_path() / (drafter.id() + "-campaign.toml"),
              .note = "replace each TODO in them"};
  draft.files = {{source.parent_path() / manifest, drafter.manifest(source.filename())},
                 {draft.campaign, drafter.campaign(manifest)}};
  if (!kernel && found.size() > 1)
    draft.note =
        fmt::format("this is for {}, and --kernel chooses among {}; {}", names[0], join(names, ", "), draft.note);
  return draft;
}

}  // namespace tunefarm
