#include "cli/evidence.h"

#include "cli/out_folder.h"
#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

// A name may climb out of the manifest's folder, which is therefore put deep enough for all to stay inside `root`.
void write_bundle(const Bundle& bundle, fs::path root) {
  const auto inside = [](const std::string& name) { return fs::path{name}.lexically_normal().relative_path(); };
  std::ptrdiff_t depth = 0;
  for (const auto& [name, content] : bundle.files) depth = std::max(depth, std::ranges::count(inside(name), ".."));
  for (; depth > 0; --depth) root /= "_";
  fs::create_directories(root);
  for (const auto& [name, content] : bundle.files) {
    const fs::path path = (root / inside(name)).lexically_normal();
    fs::create_directories(path.parent_path());
    write_file(path, content.data);
  }
}

std::string options_text(const Program& program) {
  std::string text;
  for (const std::string& option : program.source.options) text += option + '\n';
  for (const auto& [name, value] : program.variant.macros) text += fmt::format("-D{}={}\n", name, value);
  return text;
}

}  // namespace

void prepare_evidence_folder(const fs::path& folder) {
  prepare_out_folder(folder, "--out");
  if (!fs::is_empty(folder)) throw InputError{"--out: the folder '{}' is not empty; name a new one", folder.string()};
}

void keep_evidence(const fs::path& folder, const worker::Repetition& repetition, const worker::Evidence& evidence) {
  write_bundle(repetition.solver->bundle, folder / "solver");
  if (evidence.program && repetition.solver->kind->is_compiled) {
    write_file(folder / "source.hip", evidence.program->source.text.data);
    write_file(folder / "options.txt", options_text(*evidence.program));
  }
  if (evidence.object) {
    write_file(folder / fmt::format("code.{}", repetition.job.target.traits().code_suffix), evidence.object->data);
  }
  log::info("kept the files in {}", folder.string());
  if (evidence.requests.empty()) return;
  write_file(folder / "requests.jsonl", evidence.requests);
  std::vector<std::string> quoted;
  std::ranges::transform(evidence.executor, std::back_inserter(quoted), shell_quoted);
  // gdb's `run` takes the arguments anew when it is given a redirection.
  const std::string run = fmt::format("run {} < requests.jsonl", join(std::span{quoted}.subspan(1), " "));
  write_file(folder / "replay", fmt::format("#!/bin/sh\n"
                                            "cd \"$(dirname \"$0\")\" || exit\n"
                                            "[ \"$1\" = --gdb ] && exec gdb -ex {} {}\n"
                                            "exec {} < requests.jsonl\n",
                                            shell_quoted(run), quoted.front(), join(quoted, " ")));
  fs::permissions(folder / "replay", fs::perms::owner_exec, fs::perm_options::add);
  log::info("{} sends the executor the same requests; with --gdb, under the debugger", (folder / "replay").string());
}

}  // namespace tunefarm
