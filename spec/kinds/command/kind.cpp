#include "spec/solver/reader.h"

// A program of the user's, which runs one config and prints a time and a verdict. See worker/kinds/command/.
namespace tunefarm {
namespace {

using namespace manifest;

std::vector<CommandSpec::Piece> read_argument(const Toml& value, const Names& names) {
  std::string_view rest = value.string();
  if (rest.find('\0') != std::string_view::npos) value.fail("an argument cannot hold a zero byte");
  std::vector<CommandSpec::Piece> pieces;
  std::string literal;
  while (!rest.empty()) {
    if (rest.starts_with("{{") || rest.starts_with("}}")) {
      literal += rest[0];
      rest.remove_prefix(2);
    } else if (rest[0] != '{' && rest[0] != '}') {
      literal += rest[0];
      rest.remove_prefix(1);
    } else {
      const std::size_t end = rest.find('}');
      if (end == 0 || end == std::string_view::npos) {
        value.fail(fmt::format("a '{0}' has no partner; write '{0}{0}' for the brace itself", rest[0]));
      }
      pieces.emplace_back(std::exchange(literal, {}));
      pieces.emplace_back(names.expression(std::string{rest.substr(1, end - 1)}, value));
      rest.remove_prefix(end + 1);
    }
  }
  pieces.emplace_back(std::move(literal));
  return pieces;
}

CommandSpec read_command(const Toml& table, const Names& names, const ManifestFile& place) {
  table.allow_keys({"args", "files"});
  const Toml& arguments = table.at("args");
  if (arguments.list().empty() || arguments.list().front().string().empty()) {
    arguments.fail("list the program, then its arguments");
  }
  CommandSpec command;
  for (const Toml& argument : arguments.list()) command.arguments.push_back(read_argument(argument, names));
  for (const Toml& path : table.list_under("files")) {
    const std::string name = place.name(path);
    // A worker writes each file under this name, in the folder where the command runs.
    if (*fs::path{name}.begin() == "..") path.fail("the file is outside the manifest's folder; move it inside");
    command.files[name] = Bytes{place.content(path)};
  }
  return command;
}

void read(const Toml& document, const ManifestFile& place, Solver& solver) {
  for (const std::string_view key : {"kernels", "macros", "options", "conventions", "tolerance", "exact"}) {
    if (const Toml* value = document.find(key)) value->fail("this does not go with [command]; remove one of them");
  }
  const Names names = read_primitive_and_space(document, {"command"}, place, solver);
  solver.command = read_command(document.at("command"), names, place);
  set_hashes(solver);
}

Program program_of(const Solver& solver, const Scope& scope) {
  const CommandSpec& spec = solver.command.value();
  CommandPlan command{.files = spec.files};
  for (const std::vector<CommandSpec::Piece>& pieces : spec.arguments) {
    std::string& argument = command.arguments.emplace_back();
    for (const CommandSpec::Piece& piece : pieces) {
      const auto* expression = std::get_if<Expression>(&piece);
      argument += expression != nullptr ? expression->evaluate(scope).text() : std::get<std::string>(piece);
    }
  }
  return {.command = std::move(command)};
}

}  // namespace

// The timeout is long, because a program may compile its own kernels first.
extern const SolverKind command_kind{.key = "command",
                                     .read = read,
                                     .program = program_of,
                                     .executor = "command",
                                     .runs_alone = true,
                                     .needs_trust = true,
                                     .run_timeout = std::chrono::minutes{10}};

}  // namespace tunefarm
