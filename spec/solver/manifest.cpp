#include "spec/solver/manifest.h"

#include <algorithm>

#include "common/base/text.h"
#include "spec/solver/reader.h"

namespace tunefarm {
namespace manifest {

void check_format(const Toml& document) {
  const Toml& format = document.at("format");
  if (format.integer() != 1) format.fail("this version of tunefarm reads only format = 1");
}

namespace {

// Ids and algorithms stand unquoted in MIOpen's files, between its separators.
std::string read_id(const Toml& value) {
  constexpr std::size_t longest = 128;
  constexpr std::string_view marks = "-+.<>";
  const std::string& id = value.string();
  if (id.size() > longest || !is_word_with(id, marks)) {
    value.fail(fmt::format("use 1 to {} letters, digits or any of _{}", longest, marks));
  }
  return id;
}

std::vector<std::string> read_former_ids(const Toml& list, const std::string& id) {
  std::vector<std::string> ids;
  for (const Toml& value : list.list()) {
    std::string former = read_id(value);
    if (former == id || contains(ids, former)) value.fail(fmt::format("'{}' is given twice; remove one", former));
    ids.push_back(std::move(former));
  }
  return ids;
}

void check_size(const std::vector<ParamSpec>& params) {
  std::vector<Axis> axes;
  for (const ParamSpec& param : params) {
    axes.push_back({param.name, std::vector<Value>(param.values.size() + param.spare.size())});
  }
  (void)Space{std::move(axes), {}, {}};
}

// What is the same for every config.
void read_problem_part(const Toml& document, Names& names, Solver& solver) {
  for (const Toml& table : document.list_under("params")) {
    table.allow_keys({"name", "values", "spare", "default"});
    names.define_param(table.at("name").string(), table.at("name"));
  }
  solver.derived = read_derived(document, names);
  solver.applicable = names.list(document, "applicable");
  solver.workspace = names.optional(document, "workspace");
  solver.tolerance = read_tolerance(document, names);
  solver.exact = names.optional(document, "exact");
  if (solver.exact && !solver.primitive.exact) {
    document.at("exact").fail("the primitive has no exact pass; set 'exact' in its table, or remove this");
  }
  solver.efficiency = names.optional(document, "efficiency");
  if (solver.workspace) names.add_workspace();
}

void read_config_part(const Toml& document, Names& names, Solver& solver) {
  for (const Toml& table : document.list_under("params")) {
    names.make_usable(solver.params.emplace_back(read_param(table, names)).name);
    table.with_origin([&] { check_size(solver.params); });
  }
  solver.constraints = names.list(document, "constraints");
  if (const Toml* cost = document.find("cost")) {
    cost->allow_keys({"tiles", "steps"});
    solver.cost = CostSpec{.tiles = names.expression(cost->at("tiles")), .steps = names.expression(cost->at("steps"))};
  }
  solver.work = names.optional(document, "work");
}

// `shown_name` is the manifest's name in messages.
std::shared_ptr<const Solver> read_solver(BundleBuilder files, const std::string& shown_name,
                                          const fs::path& home = {}) {
  const ManifestFile place{files, files.bundle().manifest_name};
  const std::string* text = files.find(place.file);
  if (text == nullptr) throw InputError{"{}: there is no such file", shown_name};
  const Toml document = Toml::parse(*text, shown_name);
  check_format(document);
  Solver solver{.id = read_id(document.at("id")), .algorithm = read_id(document.at("algorithm"))};
  solver.kind = &kind_of(document);
  if (!home.empty()) solver.home = fs::weakly_canonical(fs::absolute(home));
  solver.kind->read(document, place, solver);
  solver.bundle = files.bundle();
  return std::make_shared<const Solver>(std::move(solver));
}

// `name` is relative to solvers/FOLDER/, unless it has the built-in prefix.
std::optional<std::string> fetch_embedded(const fs::path& folder, const std::string& name) {
  const fs::path path =
      name.starts_with(builtin_prefix) ? "solvers" / fs::path{name.substr(builtin_prefix.size())} : folder / name;
  const auto found = embedded_solvers().find(path.lexically_normal().string());
  return found != embedded_solvers().end() ? std::optional<std::string>{found->second} : std::nullopt;
}

std::optional<std::string> fetch_beside(const fs::path& manifest, const std::string& name) {
  if (name.starts_with(builtin_prefix)) return fetch_embedded({}, name);
  const fs::path path = manifest.parent_path() / name;
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return std::nullopt;
  return read_file(path, name == manifest.filename() ? Toml::largest_file : largest_bundle);
}

std::vector<std::shared_ptr<const Solver>> read_builtin_solvers() {
  std::vector<std::shared_ptr<const Solver>> solvers;
  for (const auto& [name, content] : embedded_solvers()) {
    const fs::path path{name};
    if (!name.starts_with("solvers/") || path.extension() != ".toml" || path.stem() == "primitive") continue;
    const auto fetch = [&](const std::string& file) { return fetch_embedded(path.parent_path(), file); };
    solvers.push_back(read_solver({path.filename(), fetch}, path));
  }
  std::ranges::sort(solvers, {}, &Solver::id);
  return solvers;
}

}  // namespace

Names read_primitive_and_space(const Toml& document, std::vector<std::string_view> own_keys, const ManifestFile& place,
                               Solver& solver) {
  own_keys.insert(own_keys.end(),
                  {"format", "id", "algorithm", "description", "primitive", "applicable", "constraints", "derived",
                   "workspace", "params", "former_ids", "dynamic", "efficiency", "cost", "work", "python"});
  document.allow_keys(own_keys);
  if (const Toml* description = document.find("description")) solver.description = description->string();
  if (const Toml* ids = document.find("former_ids")) solver.former_ids = read_former_ids(*ids, solver.id);
  if (const Toml* dynamic = document.find("dynamic")) solver.dynamic = dynamic->boolean();
  Names names;
  solver.primitive = read_primitive(document.at("primitive"), solver.kind->is_checked, names, place);
  if (solver.kind->is_checked) solver.python = read_python(document, solver.kind->key, place);
  if (solver.primitive.is_by_agreement && (!solver.python || solver.python->function.empty()))
    document.at("primitive").at("agreement").fail("this is for a Python function; name a reference");
  read_problem_part(document, names, solver);
  read_config_part(document, names, solver);
  return names;
}

}  // namespace manifest

std::shared_ptr<const Solver> load_solver(const fs::path& manifest) {
  const auto fetch = [&](const std::string& name) { return manifest::fetch_beside(manifest, name); };
  return manifest::read_solver({manifest.filename(), fetch}, manifest, manifest);
}

std::shared_ptr<const Solver> load_solver_beside(const Bundle& made, const fs::path& home) {
  const auto fetch = [&](const std::string& name) {
    const auto found = made.files.find(name);
    return found != made.files.end() ? found->second.data
                                     : manifest::fetch_beside(home.parent_path() / made.manifest_name, name);
  };
  return manifest::read_solver({made.manifest_name, fetch}, made.manifest_name, home);
}

std::shared_ptr<const Solver> load_solver(const Bundle& bundle, const fs::path& home) {
  const auto fetch = [&](const std::string& name) {
    const auto found = bundle.files.find(name);
    return found != bundle.files.end() ? std::optional{found->second.data} : std::nullopt;
  };
  return manifest::read_solver({bundle.manifest_name, fetch}, bundle.manifest_name, home);
}

const std::vector<std::shared_ptr<const Solver>>& builtin_solvers() {
  static const std::vector<std::shared_ptr<const Solver>> solvers = manifest::read_builtin_solvers();
  return solvers;
}

bool has_builtin_code(const Solver& solver) {
  return solver.primitive.is_builtin && std::ranges::any_of(builtin_solvers(), [&](const auto& builtin) {
           return builtin->content_hash == solver.content_hash;
         });
}

std::shared_ptr<const Solver> find_builtin_solver(std::string_view id_or_former_id) {
  for (const std::shared_ptr<const Solver>& solver : builtin_solvers()) {
    if (solver->id == id_or_former_id || manifest::contains(solver->former_ids, id_or_former_id)) return solver;
  }
  return nullptr;
}

}  // namespace tunefarm
