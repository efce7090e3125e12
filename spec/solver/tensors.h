#pragma once

#include "spec/solver/solver.h"

// Tensors and scalars for one problem. Every error is an InputError with file, line and key.
namespace tunefarm {

// `value`, the result of `expression`, as a kernel reads it. Throws if it does not fit in `type`.
Bytes encode_scalar(const Expression& expression, Value value, DataType type);

// Throws unless the file's elements are of `type`.
void check_type(const DataFile& file, DataType type);

// Without `content` and `expected`.
Tensor evaluate_tensor(const TensorSpec& spec, const Scope& scope);

// Sets those two, where the manifest gives them and the tensor's role has a use for them.
void add_data(const TensorSpec& spec, const Scope& scope, Tensor& tensor);

}  // namespace tunefarm
