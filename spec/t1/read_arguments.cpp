#include <algorithm>
#include <cmath>

#include "common/base/text.h"
#include "spec/solver/sources.h"
#include "spec/solver/tensors.h"
#include "spec/t1/parts.h"

namespace tunefarm::t1 {
namespace {

enum class Memory { scalar, vector, symbol, local };
constexpr auto memory_names = names("Scalar", "Vector", "Symbol", "Local");

enum class Access { read_only, write_only, read_write };
constexpr auto access_names = names("ReadOnly", "WriteOnly", "ReadWrite");

enum class Fill { constant, random, generator, binary_raw };
constexpr auto fill_names = names("Constant", "Random", "Generator", "BinaryRaw");

enum class Method { side_by_side, absolute_difference, relative };
constexpr auto method_names = names("SideBySideComparison", "AbsoluteDifference", "SideBySideRelativeComparison");

// An element is `components` values of `type`.
struct ElementType {
  DataType type = DataType::u8;
  std::int64_t components = 1;
};

std::int64_t positive_integer(const Entry& entry, const Expression& expression, const Scope& scope) {
  const std::int64_t value = expression.integer(scope, 1);
  if (value > std::int64_t{1} << 40) entry.fail("the most is 2^40");
  return value;
}

ElementType read_type(const Entry& argument) {
  using enum DataType;
  static const std::map<std::string, ElementType> types = [] {
    std::map<std::string, ElementType> all{{"bool", {u8}},    {"int8", {i8}},    {"uint8", {u8}},
                                           {"int16", {i16}},  {"uint16", {u16}}, {"int32", {i32}},
                                           {"uint32", {u32}}, {"int64", {i64}},  {"uint64", {u64}}};
    for (const auto& [name, type] : {std::pair{"half", fp16}, {"float", fp32}, {"double", fp64}}) {
      all[name] = {type};
      for (const int width : {2, 4, 8, 16}) all[fmt::format("{}{}", name, width)] = {type, width};
    }
    return all;
  }();
  std::vector<std::string_view> known;
  for (const auto& [name, type] : types) known.push_back(name);
  known.emplace_back("custom");
  const auto found = types.find(std::string{known[argument.at("Type").choice(known)]});
  if (found != types.end()) return found->second;
  const Entry bytes = argument.at("TypeSize");
  constexpr std::int64_t largest_element = 1 << 20;
  const std::int64_t size = bytes.expression().integer({}, 1);
  if (size > largest_element) bytes.fail("the most is 2^20");
  return {u8, size};
}

Fill fill_of(const Entry& entry) { return static_cast<Fill>(entry.at("FillType").choice(fill_names)); }

std::string npy_file(DataType type, std::string_view elements) {
  const std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},)}}\n",
                                         name_of(type).front(), size_of(type), elements.size() / size_of(type));
  return fmt::format("\x93NUMPY\x01{0}{1}{0}{2}{3}", '\0', static_cast<char>(header.size()), header, elements);
}

class ArgumentsReader {
 public:
  ArgumentsReader(const Entry& kernel, Dialect dialect, const SpaceSpec& space, const Scope& problem_size,
                  fs::path folder)
      : kernel_{kernel}, dialect_{dialect}, problem_size_{problem_size}, folder_{std::move(folder)} {
    for (const Param& param : space.params) values_[param.axis.name] = param.axis.values;
  }

  ArgumentsSpec read() && {
    for (const Entry& reference : kernel_.list("ReferenceArguments")) {
      const Entry target = reference.at("TargetName");
      if (!references_.emplace(target.string(), reference).second) target.fail("it has a reference already");
    }
    verifies_ = !references_.empty();
    for (const Entry& entry : kernel_.list("Arguments")) spec_.arguments.push_back(read_argument(entry));
    if (!references_.empty()) refuse_target(references_.begin()->second.at("TargetName"));
    if (!has_output_) kernel_.at("Arguments").fail("none is an output; give one the AccessType WriteOnly or ReadWrite");
    if (!verifies_) spec_.verification.push_back({"verify", "false", kernel_});
    if (bounds_) {
      spec_.verification.push_back(
          {"tolerance",
           fmt::format("{{ absolute = {}, relative = {} }}", toml_value(bounds_->first), toml_value(bounds_->second)),
           kernel_.at("ReferenceArguments")});
    }
    return std::move(spec_);
  }

 private:
  [[noreturn]] void refuse_target(const Entry& target) const {
    std::vector<std::string> vectors;
    for (const Argument& argument : spec_.arguments) {
      if (!argument.is_scalar) vectors.push_back(argument.name);
    }
    target.fail(
        fmt::format("no Vector argument is called {:?}; {}", target.string(), suggest(target.string(), vectors)));
  }

  Argument read_argument(const Entry& entry) {
    const auto memory = static_cast<Memory>(entry.at("MemoryType").choice(memory_names));
    const bool has_locals = is_opencl(kernel_);
    if (memory == Memory::local && !has_locals)
      entry.at("MemoryType").fail("CUDA and HIP have no Local arguments; give the bytes as SharedMemory");
    if (memory == Memory::symbol && has_locals)
      entry.at("MemoryType").fail("OpenCL has no Symbol arguments; pass this one as a Vector");
    const ElementType element = read_type(entry);
    if (memory == Memory::local) {
      const std::int64_t bytes = element.components * static_cast<std::int64_t>(size_of(element.type));
      return {.entry = entry,
              .is_scalar = true,
              .local_bytes = fmt::format("{} * int({})", bytes, entry.at("Size").expression().text())};
    }
    const std::optional<Entry> name = entry.find("Name");
    const std::optional<Entry> place = entry.find("MemType");
    const bool is_constant =
        memory == Memory::symbol || (!has_locals && place && to_lower(place->string()) == "constant");
    Argument argument{.entry = entry,
                      .name = name ? name->string() : "",
                      .type = element.type,
                      .is_scalar = memory == Memory::scalar && !is_constant,
                      .is_passed = memory != Memory::symbol,
                      .is_constant = is_constant,
                      .is_by_value = memory == Memory::scalar};
    if (argument.is_scalar) {
      if (element.components > 1 && !has_locals)
        entry.at("Type").fail("a Scalar is one number; pass this one as a Vector");
      argument.components = element.components;
      argument.value = number(entry.at("FillValue"), element.type);
      return argument;
    }
    argument.value = element.components * (memory != Memory::vector && !entry.find("Size") ? 1 : read_size(entry));
    argument.settings.push_back({"type", toml_string(name_of(element.type)), entry.at("Type")});
    if (is_constant) {
      argument.settings.push_back({"constant", toml_string(entry.at("Name").string()), entry.at("Name")});
      add_fill(argument, element);
    } else {
      add_role_and_data(argument, element);
    }
    return argument;
  }

  // 1 and 1.0 must give one problem.
  [[nodiscard]] Value number(const Entry& entry, DataType type) const {
    const Value value = entry.number(problem_size_);
    const Expression literal{value.text(), entry.origin()};
    encode_scalar(literal, literal.evaluate(Scope{}), type);  // Throws if it does not fit.
    return is_floating(type) ? Value{value.real()} : Value{value.integer()};
  }

  // A parameter stands for its whole list of values, so that one buffer fits every config.
  [[nodiscard]] std::int64_t read_size(const Entry& argument) const {
    const Entry size = argument.at("Size");
    const Expression expression = size.expression();
    Scope scope = problem_size_;
    std::map<std::string, std::vector<Value>> lists;
    for (const auto& [name, values] : values_) {
      scope.emplace(name, values.front());
      if (values.size() > 1) lists.emplace(name, values);
    }
    expression.check_names(strings_of(scope, &Scope::value_type::first));
    try {
      return positive_integer(size, expression.with_lists(lists), scope);
    } catch (const InputError& error) {
      if (std::ranges::none_of(expression.names(), [&](const auto& name) { return lists.contains(name); })) throw;
      throw InputError{"{}; here a parameter stands for all its values, as in max(name)", error.what()};
    }
  }

  void add_role_and_data(Argument& argument, const ElementType& element) {
    const Entry& entry = argument.entry;
    const std::optional<Entry> given = entry.find("AccessType");
    const Access access = given ? static_cast<Access>(given->choice(access_names)) : Access::read_write;
    const std::optional<Entry> mark = entry.find("Output");
    const bool is_result = access == Access::write_only || (mark && mark->number().truth());
    const auto reference = references_.extract(argument.name);
    if (verifies_ && is_result && !reference) {
      entry.fail("another output has a reference, so this one needs one too; add it to ReferenceArguments");
    }
    // Where outputs are verified, a buffer with no reference is verified to stay as it is.
    const bool is_written = verifies_ ? !reference.empty() : is_result || access == Access::read_write;
    const bool is_filled = !is_written || entry.find("FillType") || entry.find("FillValue");
    has_output_ |= is_written;
    if (is_written) argument.settings.push_back({"role", toml_string(is_filled ? "inout" : "output"), entry});
    if (is_filled) add_fill(argument, element);
    if (reference) add_expected(argument, element, reference.mapped());
  }

  void add_fill(Argument& argument, const ElementType& element) {
    const Entry& entry = argument.entry;
    const Fill fill = !entry.find("FillType") && entry.find("FillValue") ? Fill::constant : fill_of(entry);
    if (fill == Fill::random) {
      argument.settings.push_back({"range", random_range(argument), entry});
    } else if (fill == Fill::binary_raw) {
      argument.settings.push_back({"file", add_file(argument, read_raw(entry, argument)), entry.at("DataSource")});
    } else {
      const Entry source = entry.at(fill == Fill::constant ? "FillValue" : "DataSource");
      argument.settings.push_back({"fill", toml_string(formula(source, fill, argument, element).text()), source});
    }
  }

  [[nodiscard]] std::string random_range(const Argument& argument) const {
    if (verifies_) {
      argument.entry.at("FillType")
          .fail(
              "a reference can only be right for known inputs, and each tuner draws other random ones; use Generator "
              "or BinaryRaw");
    }
    if (dialect_ == Dialect::kernel_tuner) {
      // Uniform, with the mean and variance of Kernel Tuner's standard normal.
      if (is_floating(argument.type)) return toml_list({toml_value(-std::sqrt(3.0)), toml_value(std::sqrt(3.0))});
      return name_of(argument.type).starts_with('u') ? "[0, 1]" : "[-1, 1]";
    }
    const Value bound = number(argument.entry.at("FillValue"), argument.type);
    return bound.real() < 0 ? toml_list({bound.text(), "0"}) : toml_list({"0", bound.text()});
  }

  [[nodiscard]] Expression formula(const Entry& source, Fill fill, const Argument& argument,
                                   const ElementType& element) const {
    constexpr std::int64_t most_generated = 1 << 24;
    if (fill == Fill::constant) return Expression{number(source, argument.type).text(), source.origin()};
    if (element.components > 1) source.fail("a Generator gives one number for each element; use a plain Type");
    const Expression generator = source.expression();
    generator.check_names(std::vector<std::string>{"i"});
    if (!generator.names().empty() && argument.value.integer() > most_generated) {
      source.fail("a Generator can fill at most 2^24 elements; use Random or Constant, or a smaller Size");
    }
    return is_floating(argument.type) ? generator : Expression{"int(" + generator.text() + ")", source.origin()};
  }

  static std::size_t bytes_of(const Argument& argument) { return argument.value.integer() * size_of(argument.type); }

  // Data travels to the workers in the solver's bundle.
  void reserve(const Entry& entry, const Argument& argument) {
    data_bytes_ += bytes_of(argument);
    if (data_bytes_ <= largest_bundle) return;
    entry.fail(fmt::format("BinaryRaw data and references may total {} MiB; use smaller sizes", largest_bundle >> 20));
  }

  std::string read_raw(const Entry& entry, const Argument& argument) {
    reserve(entry, argument);
    const Entry source = entry.at("DataSource");
    const fs::path path = find_file(source, folder_);
    if (fs::file_size(path) != bytes_of(argument)) {
      source.fail(fmt::format("{} has {} bytes, but the argument's Size and Type call for {}; make them agree",
                              path.string(), fs::file_size(path), bytes_of(argument)));
    }
    return read_file(path, largest_bundle);
  }

  std::string compute(const Entry& reference, Fill fill, const Argument& argument, const ElementType& element) {
    reserve(reference, argument);
    const Expression values =
        formula(reference.at(fill == Fill::constant ? "FillValue" : "DataSource"), fill, argument, element);
    Tensor tensor{.type = argument.type, .size = argument.value.integer()};
    const Expression unused{"0"};
    add_data({.type = unused, .size = unused, .role = unused, .fill = values}, {}, tensor);
    if (tensor.content) return std::move(tensor.content->data);
    const Bytes each = encode_scalar(values, values.evaluate(Scope{}), argument.type);
    std::string all;
    while (all.size() < tensor.bytes()) all += each.data;
    return all;
  }

  // Returns its name, in TOML.
  std::string add_file(const Argument& argument, std::string_view elements) {
    const std::string name = fmt::format("{}{}.npy", data_prefix, spec_.files.size());
    spec_.files[name] = {npy_file(argument.type, elements)};
    return toml_string(name);
  }

  void add_expected(Argument& argument, const ElementType& element, const Entry& reference) {
    const Fill fill = fill_of(reference);
    if (fill == Fill::random) reference.at("FillType").fail("no kernel gives random numbers; use another FillType");
    const std::string elements =
        fill == Fill::binary_raw ? read_raw(reference, argument) : compute(reference, fill, argument, element);
    argument.settings.push_back({"expected", add_file(argument, elements), reference});
    if (is_floating(argument.type)) tighten_bounds(reference, argument.value.real());
  }

  // A primitive has one tolerance, so the strictest holds for all outputs.
  void tighten_bounds(const Entry& reference, double elements) {
    constexpr double ktt_threshold = 1e-4;
    const std::optional<Entry> given = reference.find("ValidationThreshold");
    const double threshold = given ? given->number().real() : ktt_threshold;
    if (threshold < 0) given->fail("a threshold cannot be negative");
    const std::optional<Entry> named = reference.find("ValidationMethod");
    const Method method = named ? static_cast<Method>(named->choice(method_names)) : Method::side_by_side;
    std::pair bounds{threshold, 0.0};
    // KTT bounds the sum of the differences. We check elements one by one, so each gets an equal share, which is
    // stricter.
    if (method == Method::absolute_difference) bounds = {threshold / elements, 0.0};
    if (method == Method::relative) bounds = {ktt_threshold, threshold};
    const auto [absolute, relative] = bounds_.value_or(bounds);
    bounds_ = {std::min(absolute, bounds.first), std::min(relative, bounds.second)};
  }

  const Entry& kernel_;
  Dialect dialect_;
  const Scope& problem_size_;
  fs::path folder_;
  std::map<std::string, std::vector<Value>> values_;  // Of each parameter.
  std::map<std::string, Entry> references_;           // By target, until that is read.
  bool verifies_ = false;
  bool has_output_ = false;
  std::size_t data_bytes_ = 0;
  std::optional<std::pair<double, double>> bounds_;  // Absolute and relative.
  ArgumentsSpec spec_;
};

}  // namespace

ArgumentsSpec read_arguments(const Entry& kernel, Dialect dialect, const SpaceSpec& space, const Scope& problem_size,
                             const fs::path& folder) {
  return ArgumentsReader{kernel, dialect, space, problem_size, folder}.read();
}

}  // namespace tunefarm::t1
