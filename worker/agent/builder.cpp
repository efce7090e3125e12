#include "worker/agent/builder.h"

#include <thread>

#include "common/base/log.h"
#include "spec/source/macros.h"
#include "worker/agent/steps.h"

namespace tunefarm::worker {
namespace {

constexpr Millis between_tries_for_a_lock{5};

}  // namespace

Builder::Builder(BackendChoice backend, fs::path scratch, Toolchain toolchain, BuildLocks locks, BuildMemory& memory,
                 TimeSheet& sheet, Outbox& outbox)
    : backend_{std::move(backend)},
      scratch_{std::move(scratch)},
      executor_{executor_command(backend_, scratch_)},
      toolchain_{std::move(toolchain)},
      locks_{std::move(locks)},
      memory_{memory},
      sheet_{sheet},
      outbox_{outbox} {}

void Builder::build(const HeldJob& held, std::span<Buildable* const> programs) {
  Needs needs;
  std::vector<std::pair<Buildable*, const Buildable*>> twins;
  for (Buildable* code : programs) {
    Hash key = code->pinned ? *code->pinned : key_of(held, *code, code->program);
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
  fetch(needs, held.job.kind != message::JobKind::compile);
  std::erase_if(needs, is_met);
  std::deque<Missing> missing;
  for (const Need& need : needs) {
    if (need.code->pinned) {
      need.code->rejection = {Fault::cannot_launch, "the store has no sound copy of its code"};
    } else {
      missing.push_back(plan_compile(held, need));
    }
  }
  make_all(held, std::move(missing));

  for (const auto& [twin, first] : twins) {
    twin->rejection = first->rejection;
    twin->build = first->build;
    twin->object = first->object;
  }
}

Hash Builder::key_of(const HeldJob& held, const Buildable& code, const Program& program) const {
  return build_key(program, held.job.target, code.compiled_by != nullptr ? Toolchain{} : toolchain_);
}

Builder::Missing Builder::plan_compile(const HeldJob& held, const Need& need) const {
  Program program = need.code->program;
  // A recording finds its rows by the macros.
  if (held.job.target.traits().runs_kernels()) program.variant = without_unread_macros(program);
  Hash key = key_of(held, *need.code, program);
  return {need, std::move(program.variant), std::move(key)};
}

void Builder::recall(const Needs& needs) {
  for (const Need& need : needs) {
    const auto build = memory_.builds.find(need.key);
    need.code->object = build ? memory_.objects.find(build->object) : nullptr;
    if (need.code->object) need.code->build = *build;
  }
}

void Builder::fetch(const Needs& needs, bool with_objects) {
  if (needs.empty()) return;
  message::FetchBuilds request;
  for (const Need& need : needs) request.keys.push_back(need.key);
  auto stored = outbox_.call<message::Builds>(std::move(request));
  std::map<Hash, std::shared_ptr<const Bytes>> objects;
  for (Build& build : stored.builds) {
    const auto need = std::ranges::find(needs, build.key, &Need::key);
    if (need == needs.end() || build.kernels.size() != need->code->program.variant.entries.size()) continue;
    if (with_objects) {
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

// What another is compiling is left for last, so jobs that want the same programs divide the work.
void Builder::make_all(const HeldJob& held, std::deque<Missing> waiting) {
  if (waiting.empty()) return;
  const TimeSheet::Entry entry{sheet_, TimeSheet::Work::compiling};
  // A holder that takes longer than a compile may is frozen or cut off.
  auto patience_ends = after(held.job.compile_timeout);
  for (std::size_t refused = 0; !waiting.empty(); waiting.pop_front()) {
    if (held.abandoned) throw Abandoned{};
    const std::optional<BuildLocks::Lock> lock = locks_.try_lock(waiting.front().compiled_key);
    if (lock || (refused >= waiting.size() && Clock::now() > patience_ends)) {
      make(held, waiting.front());
      refused = 0;
      patience_ends = after(held.job.compile_timeout);
    } else {
      waiting.push_back(std::move(waiting.front()));
      if (++refused % (waiting.size() - 1) == 0) std::this_thread::sleep_for(between_tries_for_a_lock);
    }
  }
}

// The store has the result on return, so whoever takes the lock next finds it there.
void Builder::make(const HeldJob& held, const Missing& missing) {
  Buildable& code = *missing.need.code;
  const bool is_to_run = held.job.kind != message::JobKind::compile;
  const bool has_own_key = missing.need.key != missing.compiled_key;
  fetch({{missing.compiled_key, &code}}, is_to_run || has_own_key);
  if (code.build && !has_own_key) return;
  if (!code.build) compile_one(held, missing);
  if (!code.build) return;
  // Records and applications know a build by the key of the whole program.
  std::vector builds{*code.build};
  code.build->key = missing.need.key;
  if (has_own_key) builds.push_back(*code.build);
  outbox_.call<message::Done>(message::StoreObject{compress(*code.object), std::move(builds)});
  if (is_to_run) remember(code);
}

void Builder::compile_one(const HeldJob& held, const Missing& missing) {
  Buildable& code = *missing.need.code;
  const auto failure = memory_.failures.find(missing.compiled_key);
  if (failure && failure->is_repeated) {
    code.rejection = failure->rejection;
    return;
  }
  executor::Compile request{held.job.target, code.program.source, missing.variant};
  if (code.python) request.python = *code.python;
  const auto start = Clock::now();
  auto result = compile(executor_for(code), request, held.job.compile_timeout, held.abandoned);
  code.spent += Clock::now() - start;
  if (auto* rejection = std::get_if<Rejection>(&result)) {
    if (rejection->fault == Fault::compile_failed)
      memory_.failures.insert(missing.compiled_key, std::make_shared<CompileFailure>(*rejection, failure != nullptr));
    code.rejection = std::move(*rejection);
    return;
  }
  auto& compiled = std::get<executor::Compiled>(result);
  code.object = std::make_shared<const Bytes>(std::move(compiled.object));
  code.build = Build{missing.compiled_key, hash_of(code.object->data), std::move(compiled.kernels)};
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
