#include "worker/agent/builder.h"

#include "common/base/log.h"
#include "worker/agent/policy.h"
#include "worker/agent/steps.h"

namespace tunefarm::worker {
namespace {

Hash source_key(const Source& source, const Target& target) {
  Hasher hasher;
  hasher.add(target.processor()).add(source.text.data);
  for (const std::string& option : source.options) hasher.add(option);
  return hasher.finish();
}

}  // namespace

Builder::Builder(BackendChoice backend, fs::path scratch, Toolchain toolchain, BuildMemory& memory, Outbox& outbox)
    : backend_{std::move(backend)},
      scratch_{std::move(scratch)},
      executor_{executor_command(backend_, scratch_)},
      toolchain_{std::move(toolchain)},
      memory_{memory},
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
    if (need.code->pinned) need.code->rejection = {Fault::cannot_launch, "the store has no sound copy of its code"};
  }
  std::erase_if(needs, [](const Need& need) { return need.code->pinned.has_value(); });
  compile_missing(held, needs);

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

void Builder::compile_missing(const HeldJob& held, const Needs& needs) {
  Needs batchable;
  std::vector<const Source*> sources;
  for (const Need& need : needs) {
    if (need.code->program.constants.empty()) {
      batchable.push_back(need);
      sources.push_back(&need.code->program.source);
    } else {
      // In a batch's namespaces a constant would lose the name that it is found by.
      compile_batch(held, {&need, 1});
    }
  }
  for (const std::vector<std::size_t>& positions : plan_batches(sources)) {
    Needs batch;
    for (const std::size_t position : positions) batch.push_back(batchable[position]);
    compile_batch(held, batch);
  }
}

void Builder::compile_batch(const HeldJob& held, std::span<const Need> batch) {
  const Hash source = source_key(batch[0].code->program.source, held.job.target);
  const bool try_together = batch.size() > 1 && !memory_.unbatchable_sources.find(source);
  if (try_together && !compile_together(held, batch)) return;
  for (const Need& need : batch) need.code->rejection = compile_together(held, {&need, 1});
  if (try_together && std::ranges::none_of(batch, [](const Need& need) { return need.code->rejection.has_value(); })) {
    memory_.unbatchable_sources.insert(source, std::make_shared<const std::monostate>());
  }
}

// Gives every program of the batch its build, or none of them.
std::optional<Rejection> Builder::compile_together(const HeldJob& held, std::span<const Need> batch) {
  executor::Compile request{.target = held.job.target, .source = batch[0].code->program.source};
  for (const Need& need : batch) request.variants.push_back(need.code->program.variant);
  if (batch[0].code->python) request.python = *batch[0].code->python;
  const auto start = Clock::now();
  auto result = compile(executor_for(*batch[0].code), request, held.job.compile_timeout, held.abandoned);
  const Millis share = Millis{Clock::now() - start} / static_cast<double>(batch.size());
  for (const Need& need : batch) need.code->spent += share;
  if (auto* rejection = std::get_if<Rejection>(&result)) return std::move(*rejection);

  auto& compiled = std::get<executor::Compiled>(result);
  const auto object = std::make_shared<const Bytes>(std::move(compiled.object));
  const Hash hash = hash_of(object->data);
  message::StoreObject store{.compressed = compress(*object)};
  for (std::size_t i = 0; i < batch.size(); ++i) {
    batch[i].code->build = store.builds.emplace_back(Build{batch[i].key, hash, std::move(compiled.kernels[i])});
    batch[i].code->object = object;
  }
  // Post first: once a build is remembered, another thread's report may name it.
  outbox_.post(std::move(store));
  if (held.job.kind != message::JobKind::compile) {
    for (const Need& need : batch) remember(*need.code);
  }
  return std::nullopt;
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
