#include <map>

#include "common/base/text.h"
#include "spec/solver/reader.h"

namespace tunefarm {
namespace {

// Keeps white space only in strings and between words.
std::string without_layout(std::string_view text) {
  std::string kept;
  char quote = 0;
  bool after_space = false;
  for (const char c : text) {
    if (quote == 0 && trim({&c, 1}).empty()) {
      after_space = true;
      continue;
    }
    if (after_space && !kept.empty() && is_identifier_char(kept.back()) && is_identifier_char(c)) kept += ' ';
    after_space = false;
    kept += c;
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    }
  }
  return kept;
}

// An expression is hashed with the derived names that it needs, and no others: one that serves only a constraint or a
// default changes no hash.
class SpecHasher {
 public:
  explicit SpecHasher(const Primitive& primitive, std::span<const NamedExpression> more_derived = {}) {
    for (const NamedExpression& each : primitive.derived) unhashed_.emplace(each.name, &each.expression);
    for (const NamedExpression& each : more_derived) unhashed_.emplace(each.name, &each.expression);
    add(primitive.name);
  }

  [[nodiscard]] Hash finish() const { return hasher_.finish(); }
  [[nodiscard]] bool uses_warp_size() const { return uses_warp_size_; }

  template <class... Parts>
  void add(const Parts&... parts) {
    (put(parts), ...);
  }

  // A snapshot's entries have their versions in their names. A module may import any other, so all of those count.
  void add_python(const PythonCode& code, const std::vector<std::string>& entries) {
    if (std::ranges::all_of(entries, &std::string::empty)) return;
    add(entries);
    for (const auto& [name, content] : code.files) {
      if (!name.ends_with(".snapshot") && !is_sample(name)) add(name, content.data);
    }
  }

 private:
  void put(const std::string& text) { hasher_.add(text); }
  void put(DataType type) { hasher_.add(name_of(type)); }
  void put(Conventions conventions) { hasher_.add(name_of(conventions)); }
  void put(bool flag) { hasher_.add(flag ? "true" : "false"); }

  void put(const Expression& expression) {
    put(without_layout(expression.text()));
    for (const std::string& name : expression.names()) {
      uses_warp_size_ |= name == "device.warp_size";
      if (const auto derived = unhashed_.extract(name)) add(name, *derived.mapped());
    }
  }

  void put(const NamedExpression& macro) { add(macro.name, macro.expression); }
  void put(const ParamSpec& param) { add(param.name); }
  void put(const DataFile& file) { add(file.type, hash_of(file.elements.data).hex); }
  void put(const ConstantBinding& binding) { add(binding.symbol, binding.tensor); }
  void put(const ToleranceSpec& spec) { add(spec.absolute, spec.relative, spec.reduction_length, spec.exact); }
  void put(const ArgumentSpec& spec) {
    add(spec.is_local ? std::string{"local"} : spec.scalar ? std::string{} : spec.text, spec.scalar, spec.type);
  }

  // The symbol is left to the programs that bind it.
  void put(const TensorSpec& spec) {
    add(spec.name, spec.type, spec.size, spec.role, spec.range, spec.partial, spec.file, spec.expected, spec.fill);
    // Only where it is set, so that the stored hashes of all other tensors hold.
    if (spec.any_order) add(std::string{"any_order"}, *spec.any_order);
  }

  void put(const KernelSpec& spec) {
    add(spec.file, without_layout(spec.name), spec.block, spec.grid, spec.arguments, spec.shared_bytes, spec.when);
    if (spec.is_cooperative || !spec.cluster.empty()) add(spec.is_cooperative, spec.cluster);
  }

  void put(const ProgramSpec& spec) {
    add(spec.macros, spec.options, spec.kernels, spec.constants, spec.conventions);
    for (const auto& [file, text] : spec.sources) put(text.data);
  }

  void put(const CommandSpec::Piece& piece) {
    put(std::holds_alternative<Expression>(piece));
    std::visit([&](const auto& part) { put(part); }, piece);
  }

  void put(const CommandSpec& spec) {
    add(spec.arguments);
    for (const auto& [name, content] : spec.files) add(name, content.data);
  }

  template <class Part>
  void put(const std::optional<Part>& part) {
    put(part.has_value());
    if (part) put(*part);
  }

  template <class Part>
  void put(const std::vector<Part>& parts) {
    put(std::to_string(parts.size()));
    for (const Part& part : parts) put(part);
  }

  Hasher hasher_;
  std::map<std::string, const Expression*> unhashed_;
  bool uses_warp_size_ = false;
};

// CUDA's code takes a warp to have 32 lanes, unless the manifest fits it to the device.
void set_warp_size(const SpecHasher& hashed, ProgramSpec& program) {
  const auto is_cuda = [](const KernelSpec& each) { return each.file.ends_with(".cu") || each.file.ends_with(".cuh"); };
  if (!hashed.uses_warp_size() && std::ranges::any_of(program.kernels, is_cuda)) program.warp_size = 32;
}

}  // namespace

void manifest::set_hashes(Solver& solver) {
  Primitive& primitive = solver.primitive;
  SpecHasher definition{primitive};
  definition.add(primitive.fields, primitive.tensors, primitive.reference, primitive.depends_on, primitive.tolerance,
                 primitive.exact);
  // These are added only where there is Python, so that the stored hashes of all other solvers hold.
  if (solver.python)
    definition.add_python(*solver.python, {solver.python->inputs, solver.python->reference, solver.python->check});
  if (primitive.is_by_agreement) definition.add(std::string{"agreement"});
  primitive.hash = definition.finish();
  if (primitive.reference) set_warp_size(definition, *primitive.reference);

  SpecHasher content{primitive, solver.derived};
  content.add(solver.params, solver.workspace, solver.work, solver.program, solver.command);
  if (solver.python && !solver.python->function.empty()) {
    content.add_python(*solver.python, {solver.python->function});
    for (const ParamSpec& param : solver.params) content.add(param.is_boolean);
  }
  solver.content_hash = content.finish();
  set_warp_size(content, solver.program);

  SpecHasher verification{primitive, solver.derived};
  verification.add(primitive.hash.hex, solver.tolerance, solver.exact);
  if (solver.shares_file_with_reference())
    verification.add(solver.program.macros, solver.program.options, solver.program.conventions);
  solver.verification_hash = verification.finish();
}

}  // namespace tunefarm
