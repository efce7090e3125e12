#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/bytes.h"
#include "common/domain/data_type.h"
#include "common/domain/target.h"

// A manifest evaluated for one problem, target and config, so that no expression is left. Executors see only these.
namespace tunefarm {

struct Macro {
  std::string name;
  std::string value;
  bool operator==(const Macro&) const = default;
};

// A struct is passed as its members. Those of one that the manifest has in a list have padding between them, as in C.
enum class Place {
  start,   // Of a kernel's parameter, unless it continues a struct that has no list.
  member,  // A later one of a list.
  padding  // One byte.
};
constexpr auto enum_names(Place /*tag*/) { return names("start", "member", "padding"); }

// One of the values that the manifest passes to a kernel.
struct Parameter {
  std::optional<DataType> scalar;  // Nothing for a pointer.
  std::string text;                // As written, for messages.
  Place place = Place::start;
  bool is_zero = false;          // The plain number 0, which may also be a null pointer.
  bool is_local = false;         // A pointer to local memory, whose size is what is passed.
  std::size_t struct_bytes = 0;  // As in an Argument.
  bool operator==(const Parameter&) const = default;
};

struct EntryPoint {
  std::string name;  // A C++ expression in the source's macros, such as "rmsnorm<T, BLOCK>".
  std::vector<Parameter> parameters;
  bool needs_struct_lists = false;  // Its launch must know where each of the kernel's parameters starts.
  bool operator==(const EntryPoint&) const = default;
};

// What differs between two configs of one source.
struct Variant {
  std::vector<Macro> macros;
  std::vector<EntryPoint> entries;
  std::vector<std::string> constants;  // The __constant__ symbols that are filled after loading.
  std::vector<std::string> borrowed;   // The macros of another kernel in the file. They replace nothing in the source.
  bool operator==(const Variant&) const = default;
};

struct Source {
  Bytes text;  // Local includes are already in place.
  std::vector<std::string> options;
  std::optional<int> warp_size;  // That it is written for. A CPU then has warps of this size.
  bool operator==(const Source&) const = default;
};

inline constexpr std::string_view workspace_name = "workspace";

struct Argument {
  std::string buffer;           // A tensor or the workspace; empty for a scalar.
  Bytes scalar;                 // As the kernel reads it.
  std::size_t value_bytes = 0;  // If not 0, the kernel takes the tensor's one element, of this size, by value.
  Place place = Place::start;
  std::size_t struct_bytes = 0;  // Of the list that it starts, if it does.
  bool is_local = false;         // The scalar is the size of a piece of local memory, in 64 bits.
  bool operator==(const Argument&) const = default;
};

using Extent = std::array<std::int64_t, 3>;

struct Launch {
  Extent grid{1, 1, 1};  // In blocks.
  Extent block{1, 1, 1};
  std::int64_t shared_bytes = 0;  // Dynamic shared memory, which in OpenCL is that of the local arguments.
  std::vector<Argument> arguments;
  Extent cluster{1, 1, 1};      // In blocks.
  bool is_cooperative = false;  // All its blocks run at once, and may wait for each other.
  bool operator==(const Launch&) const = default;

  [[nodiscard]] std::int64_t threads() const { return block[0] * block[1] * block[2]; }
};

// A tensor that is copied to the start of a __constant__ symbol.
struct ConstantBinding {
  std::string symbol;
  std::string tensor;
  bool operator==(const ConstantBinding&) const = default;
};

// A program that runs one config by itself, and prints a time and a verdict.
struct CommandPlan {
  std::vector<std::string> arguments;  // The first is the program.
  std::map<std::string, Bytes> files;  // By paths inside its working folder.
  bool operator==(const CommandPlan&) const = default;
};

// A solver's Python. An entry is "FILE:NAME", where the file is a module or a snapshot; it is empty if there is none.
struct PythonCode {
  std::map<std::string, Bytes> files;
  std::vector<std::string> packages;  // What the worker must have, as "numpy==2.1.0".
  std::string inputs;
  std::string reference;
  std::string check;
  std::string function;
  // The function launches Triton's kernels. They are compiled ahead for a GPU, and interpreted on a CPU.
  bool uses_triton = false;

  bool operator==(const PythonCode&) const = default;
};

struct Program {
  Source source;  // With no launches, the text is what the kind's own executor loads.
  Variant variant;
  std::vector<Launch> launches;  // One for each of the variant's entries, run in order.
  std::int64_t workspace_bytes = 0;
  double work = 1;                         // Times are divided by this.
  std::vector<ConstantBinding> constants;  // One for each of the variant's constants.
  std::optional<CommandPlan> command;      // If set, there are no launches and nothing to compile.
};

// Names a compiled program wherever it is cached or stored.
Hash build_key(const Program& program, const Target& target, const Toolchain& toolchain);

enum class Role { input, output, inout };
constexpr auto enum_names(Role /*tag*/) { return names("input", "output", "inout"); }

struct Tensor {
  std::string name;
  DataType type = DataType::fp32;
  std::int64_t size = 0;  // In elements. 0 until a Python `inputs` has given the tensor, with its type.
  Role role = Role::input;
  double low = -1;  // The plain inputs are uniform in [low, high].
  double high = 1;
  bool partial = false;           // Only the elements that the reference writes are compared.
  std::optional<Bytes> content;   // Raw elements, in place of random ones.
  std::optional<Bytes> expected;  // Raw elements, in place of a reference's.
  bool any_value = false;         // No range was stated, so the stronger inputs may leave [low, high].
  std::int64_t any_order = 0;     // If above 0, each run of so many elements of an output may be in any order.
  bool is_drawn = false;          // The content is a random draw from the range, which other draws may replace.
  // The share of its usual size by which an element may be off, where a kernel keeps values in fewer bits.
  double rounding = 0;
  bool operator==(const Tensor&) const = default;

  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(size) * size_of(type); }
};

// An element passes if |got - expected| <= absolute + relative * |expected|. A bound that is not given follows from
// the tensor's type and the reduction length.
struct Tolerance {
  std::optional<double> absolute;
  std::optional<double> relative;
  std::optional<std::int64_t> reduction_length;
  // How far an element may be off in the exact pass. Nothing if the solver takes no part in it.
  std::optional<double> exact = 0;
};

// What is checked of a problem besides each config's output on the plain inputs.
struct Checks {
  bool exact_pass = false;    // Configs also run on inputs of +1 and -1.
  bool other_inputs = false;  // The configs are finalists, so they get the stronger inputs whatever those cost.
  // If the primitive is built in: its name, and the problem's fields as text. Its reference is then spot-checked.
  std::string builtin;
  std::map<std::string, std::string> fields;
  std::size_t most_sets = SIZE_MAX;  // Of stronger inputs. The most telling come first.
};

// What a compiled kernel needs of a device, where the compiler tells.
struct Resources {
  int registers = 0;
  std::int64_t shared_bytes = 0;   // Static.
  std::int64_t scratch_bytes = 0;  // For each thread.
  int max_threads = 0;             // For each block; 0 if not known.
  bool operator==(const Resources&) const = default;
};

struct CompiledKernel {
  std::string symbol;
  Resources resources;
  bool operator==(const CompiledKernel&) const = default;
};

// Where a program's kernels are.
struct Build {
  Hash key;
  Hash object;
  std::vector<CompiledKernel> kernels;  // One for each entry point.

  [[nodiscard]] bool uses_scratch() const;
};

inline constexpr std::size_t largest_code_object = 32 << 20;

// Why `launch` cannot start on `target`, if it cannot.
std::optional<std::string> launch_obstacle(const Launch& launch, const Resources& resources, const Target& target);

}  // namespace tunefarm
