#include "worker/verify/references/reference.h"

namespace tunefarm::executor {
namespace {

// The outputs that the manifest's `expected` files hold.
class FileReference final : public Reference {
 public:
  explicit FileReference(std::span<const Tensor> tensors) : tensors_{tensors} {}

  [[nodiscard]] bool takes_any_inputs() const override { return false; }
  Run run(const Inputs& /*inputs*/, Poison /*poison*/, const std::function<void()>& /*starting*/) override {
    return {};
  }
  void read(std::size_t tensor, Memory& copy) const override {
    copy = copy_data(tensors_[tensor], *tensors_[tensor].expected);
  }

 private:
  std::span<const Tensor> tensors_;
};

}  // namespace

std::unique_ptr<Reference> open_file_reference(const Prepare& /*request*/, const ReferenceContext& context) {
  const auto lacks_file = [](const Tensor& tensor) { return tensor.role != Role::input && !tensor.expected; };
  return std::ranges::none_of(context.tensors, lacks_file) ? std::make_unique<FileReference>(context.tensors) : nullptr;
}

}  // namespace tunefarm::executor
