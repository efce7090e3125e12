#include "worker/verify/workspace.h"

namespace tunefarm::executor {
namespace {

constexpr std::string_view too_little_workspace = "the config needs more workspace than its solver declares";

}  // namespace

void Workspace::resize(std::size_t size) {
  if (buffer_ && buffer_->size() == size) return;
  buffer_.reset();
  require_memory(device_, "the workspace needs", static_cast<double>(GuardedBuffer::footprint(size)));
  buffer_ = std::make_unique<GuardedBuffer>(device_, size, DataType::u8, number_);
  buffer_->explain_faults(workspace_name, fmt::format(": {}", too_little_workspace));
}

void Workspace::reset(Poison poison) {
  buffer_->poison_bands(poison);
  if (buffer_->size() > 0) buffer_->fill(byte_of(poison));
}

std::optional<std::string> Workspace::take_damage() {
  std::optional<std::string> damage = buffer_->take_damage(workspace_name);
  if (damage) *damage += fmt::format(": {}", too_little_workspace);
  return damage;
}

}  // namespace tunefarm::executor
