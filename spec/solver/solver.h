#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/base/files.h"
#include "common/domain/bundle.h"
#include "common/domain/plan.h"
#include "common/domain/target.h"
#include "spec/expression/expression.h"
#include "spec/kinds/kind.h"
#include "spec/problem/problem.h"
#include "spec/space/space.h"

namespace tunefarm {

struct NamedExpression {
  std::string name;
  Expression expression;
};

struct ArgumentSpec {
  std::string text;
  std::optional<Expression> scalar;  // Nothing if `text` names a buffer.
  std::optional<DataType> type;      // From i32(...) and the like; otherwise 64 bits.
  std::string by_value;              // For i32(*name): the tensor whose one element is passed.
  Place place = Place::start;
  std::size_t struct_bytes = 0;  // As in an Argument.
  bool is_local = false;         // For local(BYTES).
};

struct KernelSpec {
  std::string file;
  std::string name;
  std::vector<Expression> block;
  std::vector<Expression> grid;
  std::vector<ArgumentSpec> arguments;
  std::optional<Expression> shared_bytes;
  std::optional<Expression> when;  // The kernel is left out where this is false.
  std::vector<Expression> cluster;
  bool is_cooperative = false;
};

// A .npy file that a tensor names.
struct DataFile {
  std::string origin;  // For messages: the manifest's line and key, and the file's name.
  DataType type = DataType::fp32;
  Bytes elements;
};

// What `fill` calls the element's index.
inline constexpr std::string_view index_name = "i";

struct TensorSpec {
  std::string name;
  Expression type;
  Expression size;
  Expression role;
  std::optional<Expression> range;
  bool partial = false;
  std::optional<DataFile> file;
  std::optional<DataFile> expected;
  std::optional<Expression> fill;
  std::optional<std::string> constant;
  std::optional<Expression> any_order;  // The length of the runs whose order is free.
  bool is_left_to_inputs = false;       // It has no type and no size of its own.
};

struct ToleranceSpec {
  std::optional<Expression> absolute;
  std::optional<Expression> relative;
  std::optional<Expression> reduction_length;
  std::optional<Expression> exact;
};

enum class Conventions { tunefarm, kernel_tuner };
constexpr auto enum_names(Conventions /*tag*/) { return names("tunefarm", "kernel_tuner"); }

// What a solver and a reference have in common.
struct ProgramSpec {
  std::vector<NamedExpression> macros;
  std::vector<std::string> options;
  std::vector<KernelSpec> kernels;
  std::map<std::string, Bytes> sources;  // By KernelSpec::file, with local includes in place.
  std::vector<ConstantBinding> constants;
  Conventions conventions = Conventions::tunefarm;
  std::map<std::string, Hash> outside_files;  // The headers that it reads from the worker's disk, by path.
  std::vector<std::string> unseen;            // Includes that could not be followed, such as "the header x.h".
  std::optional<int> warp_size;               // As in Source.
  bool is_opencl = false;                     // Otherwise it is HIP or CUDA.
};

struct CommandSpec {
  using Piece = std::variant<std::string, Expression>;

  std::vector<std::vector<Piece>> arguments;  // Each is its pieces, joined.
  std::map<std::string, Bytes> files;
};

struct CostSpec {
  Expression tiles;
  Expression steps;
};

struct Primitive {
  std::string name;
  bool is_builtin = false;
  std::vector<std::string> fields;
  std::vector<NamedExpression> derived;  // Each may use those before it.
  std::vector<Expression> applicable;    // Where the tensors and the reference are defined.
  std::vector<NamedExpression> macros;   // A program whose source mentions one of these gets it.
  std::vector<TensorSpec> tensors;
  std::optional<ProgramSpec> reference;
  // Python functions, each as in PythonCode.
  std::string python_inputs;
  std::string python_reference;
  std::string python_check;
  std::vector<std::string> depends_on;  // The solver's parameters that the reference uses.
  bool verify = true;                   // If false, there is no reference and no expected output.
  bool is_by_agreement = false;         // The result that most configs give stands in for a reference.
  std::optional<Expression> exact;      // Where there is an exact pass; nowhere if absent.
  ToleranceSpec tolerance;
  Hash hash;  // Of the name, fields, tensors, reference and tolerance, with the derived names that they use.

  // Whether configs can be checked on any problem, and not just on one whose outputs are in files.
  [[nodiscard]] bool checks_any_problem() const {
    return reference || !python_reference.empty() || !python_check.empty();
  }

  // Equal for two that compute the same function.
  [[nodiscard]] Hash definition() const { return is_builtin ? hash_of(name) : hash; }
};

// The code of a solver and what it is checked against. Bundles that differ only in their lists of values share one.
struct SolverVersion {
  Hash content;
  Hash verification;
  auto operator<=>(const SolverVersion&) const = default;
};

struct ParamSpec {
  std::string name;
  std::vector<Value> values;
  std::vector<Value> spare;
  std::optional<Expression> default_value;  // Otherwise the first value.
  bool is_boolean = false;                  // Its values are 1 and 0, but were written as true and false.
};

inline constexpr std::string_view triton_algorithm = "triton";

// A parsed manifest. Immutable.
struct Solver {
  std::string id;
  std::vector<std::string> former_ids;
  std::string algorithm;
  std::string description;
  bool dynamic = false;  // One binary serves all shapes.
  Primitive primitive;
  std::vector<Expression> applicable;
  std::vector<NamedExpression> derived;  // Names for the other expressions. They cannot use parameters.
  std::vector<ParamSpec> params;
  std::vector<Expression> constraints;
  std::optional<Expression> workspace;
  ToleranceSpec tolerance;          // Laid over the primitive's.
  std::optional<Expression> exact;  // Where it takes part in the primitive's exact pass; everywhere if absent.
  std::optional<Expression> efficiency;
  std::optional<CostSpec> cost;
  std::optional<Expression> work;
  const SolverKind* kind = nullptr;
  ProgramSpec program;                 // Empty unless the kind is compiled.
  std::optional<CommandSpec> command;  // What a kind's own executor is given.
  std::optional<PythonCode> python;    // If its function or its primitive is in Python.
  Bundle bundle;
  fs::path home;  // The file that it was read from, if it was read from one.
  // Of source, options, launch and work, but not of the lists of values, so that widening a space keeps what is known.
  Hash content_hash;
  // Of the reference, the tensors with their data, and the tolerance.
  Hash verification_hash;

  [[nodiscard]] SolverVersion version() const { return {content_hash, verification_hash}; }

  [[nodiscard]] bool is_compiled_for(const Target& target) const {
    return kind->is_compiled || (kind->compiles_itself && target.traits().compiles_by_name());
  }
  // Whether the target's compiler, if it has one, reads the solver's kernels.
  [[nodiscard]] bool is_in_language_of(const Target& target) const {
    const Language language = target.traits().language;
    const bool has_kernels = kind->is_compiled || algorithm == triton_algorithm;
    return !has_kernels || language == Language::none || program.is_opencl == (language == Language::opencl);
  }
  // Whether it runs the user's code on the worker's CPU, which not every worker allows.
  [[nodiscard]] bool needs_trust() const { return kind->needs_trust || python.has_value(); }
  // Whether it depends on something that no hash covers, such as a command's installed packages or an include that
  // could not be followed. Its trials are then never reused.
  [[nodiscard]] bool is_opaque() const {
    const bool hides_packages = python && !python->function.empty() && python->packages.empty();
    return kind->needs_trust || hides_packages || !program.unseen.empty() ||
           (primitive.reference && !primitive.reference->unseen.empty());
  }

  // A reference that shares a file is compiled with the solver's options and one config's macros.
  [[nodiscard]] bool shares_file_with_reference() const {
    return primitive.reference && program.sources.contains(primitive.reference->kernels.front().file);
  }

  // Whether some parameter has more than one value.
  [[nodiscard]] bool tunable() const {
    return std::ranges::any_of(params,
                               [](const ParamSpec& param) { return param.values.size() + param.spare.size() > 1; });
  }
};

// Whether the times of such a solver are those of Triton's interpreter, which say nothing about speed.
inline bool is_interpreted(std::string_view algorithm, const Target& target) {
  return algorithm == triton_algorithm && target.traits().hardware == Hardware::cpu;
}

// A worker's toolchain with the solver's Python packages. They are what compiles a function, and a kernel's runtime.
Toolchain toolchain_for(const Solver& solver, Toolchain of_worker);

// None if the perf config is not one of the solver's.
std::vector<NamedValue> named_values(const Solver& solver, std::string_view perf_config);

}  // namespace tunefarm
