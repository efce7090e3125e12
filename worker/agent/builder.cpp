#include "worker/agent/builder.h"

#include "common/base/log.h"
#include "worker/agent/steps.h"

namespace tunefarm::worker {

Builder::Builder(BackendChoice backend, fs::path scratch, Toolchain toolchain, BuildMemory& memory, TimeSheet& sheet,
                 Outbox& outbox)
    : backend_{std::move(backend)},
      scratch_{std::move(scratch)},
      executor_{executor_command(backend_, scratch_)},
      toolchain_{std::move(toolchain)},
      memory_{memory},
      sheet_{sheet},
      outbox_{outbox} {}

void Builder::build(const HeldJob& held, std::span<Buildable* const> programs) {
  Needs needs;
  std::vector<std::pair<Buildable*, const Buildable*>> twins;
  for (Buildable* code : programs) {
    const Toolchain toolchain = code->compiled_by != nullptr ? Toolchain{} : toolchain_;
    Hash key = code->pinned ? *code->pinned : build_key(code->program, held.job.target, toolchain);
    if (const auto first = std::ranges::find(needs, key, &Need::key); first != needs.end()) {
      twins.emplace_back(code, first->code);
    } else {
      needs.push_back({std::move(key), code});
    }
  }

  const auto is_met = [](const Need& need) { return need.code->build.has_value(); };
  // A compile job is there to fill the store, and an export takes a winner's code from it, so for those only the store
  // can say what is done: it may have been pruned.
  if (held.job.kind == message::JobKind::benchmark) recall(needs);
  std::erase_if(needs, is_met);
  fetch(held, needs);
  std::erase_if(needs, is_met);
  for (const Need& need : needs) {
    if (need.code->pinned) {
      need.code->rejection = {Fault::cannot_launch, "the store has no sound copy of its code"};
    } else {
      compile_one(held, need);
    }
  }

  for (const auto& [twin, first] : twins) {
    twin->rejection = first->rejection;
    twin->build = first->build;
    twin->object = first->object;
  }
}

void Builder::recall(const Needs& needs) {
  for (const Need& need : needs) {
    const auto build = memory_.builds.find(need.key);
    need.code->object = build ? memory_.objects.find(build->object) : nullptr;
    if (need.code->object) need.code->build = *build;
  }
}

void Builder::fetch(const HeldJob& held, const Needs& needs) {
  if (needs.empty()) return;
  message::FetchBuilds request;
  for (const Need& need : needs) request.keys.push_back(need.key);
  auto stored = outbox_.call<message::Builds>(std::move(request));
  std::map<Hash, std::shared_ptr<const Bytes>> objects;
  for (Build& build : stored.builds) {
    const auto need = std::ranges::find(needs, build.key, &Need::key);
    if (need == needs.end() || build.kernels.size() != need->code->program.variant.entries.size()) continue;
    if (held.job.kind != message::JobKind::compile) {
      if (!objects.contains(build.object)) objects[build.object] = fetch_object(build.object);
      need->code->object = objects[build.object];
      if (!need->code->object) continue;
    }
    need->code->build = std::move(build);
    if (need->code->object) remember(*need->code);
  }
}

// Null if the store has no sound copy.
std::shared_ptr<const Bytes> Builder::fetch_object(const Hash& hash) {
  if (auto object = memory_.objects.find(hash)) return object;
  const auto reply = outbox_.call<message::CodeObject>(message::FetchObject{hash});
  if (!reply.compressed) return nullptr;
  try {
    auto object = std::make_shared<const Bytes>(decompress(*reply.compressed, largest_code_object));
    if (hash_of(object->data) != hash) throw Error{"it does not match its hash"};
    return object;
  } catch (const Error& error) {
    log::warn("compiling again in place of the stored code object {}: {}", hash.hex, error.what());
    return nullptr;
  }
}

void Builder::compile_one(const HeldJob& held, const Need& need) {
  Buildable& code = *need.code;
  executor::Compile request{held.job.target, code.program.source, code.program.variant};
  if (code.python) request.python = *code.python;
  const TimeSheet::Entry entry{sheet_, TimeSheet::Work::compiling};
  const auto start = Clock::now();
  auto result = compile(executor_for(code), request, held.job.compile_timeout, held.abandoned);
  code.spent += Clock::now() - start;
  if (auto* rejection = std::get_if<Rejection>(&result)) {
    code.rejection = std::move(*rejection);
    return;
  }
  auto& compiled = std::get<executor::Compiled>(result);
  code.object = std::make_shared<const Bytes>(std::move(compiled.object));
  code.build = Build{need.key, hash_of(code.object->data), std::move(compiled.kernels)};
  // Post first: once a build is remembered, another thread's report may name it.
  outbox_.post(message::StoreObject{compress(*code.object), {*code.build}});
  if (held.job.kind != message::JobKind::compile) remember(code);
}

ExecutorProcess& Builder::executor_for(const Buildable& code) {
  if (code.compiled_by == nullptr) return executor_;
  return own_executors_.try_emplace(code.compiled_by, executor_command(backend_, *code.compiled_by, scratch_))
      .first->second;
}

void Builder::remember(const Buildable& code) {
  memory_.objects.insert(code.build->object, code.object, code.object->data.size());
  memory_.builds.insert(code.build->key, std::make_shared<const Build>(*code.build));
}

}  // namespace tunefarm::worker
