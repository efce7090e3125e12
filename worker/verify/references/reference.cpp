#include "worker/verify/references/reference.h"

namespace tunefarm::executor {

OpenReference open_agreement, open_kernel_reference, open_conv_on_cpu, open_python_reference, open_file_reference;

std::unique_ptr<Reference> open_reference(const Prepare& request, const ReferenceContext& context) {
  for (OpenReference* open :
       {open_agreement, open_kernel_reference, open_conv_on_cpu, open_python_reference, open_file_reference}) {
    if (auto reference = open(request, context)) return reference;
  }
  return nullptr;
}

}  // namespace tunefarm::executor
