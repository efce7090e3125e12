#pragma once

#include <dnnl.hpp>

#include <map>
#include <vector>

// oneDNN's primitives on the caller's FP32 memory, with version 2 or 3.
namespace tunefarm::test::onednn {

using Dims = dnnl::memory::dims;
using Shape = dnnl::memory::desc;

inline const dnnl::engine& cpu() {
  static const dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  return engine;
}

inline Shape describe(const Dims& dims, bool channels_last = false) {
  using enum dnnl::memory::format_tag;
  return {dims, dnnl::memory::data_type::f32, channels_last ? ndhwc : ncdhw};
}

// An empty operand gets its size here, and one that the primitive does not take is skipped.
inline void run(const dnnl::primitive_desc& description, const std::map<int, std::vector<float>*>& operands) {
  std::unordered_map<int, dnnl::memory> arguments;
  for (const auto& [role, values] : operands) {
    const Shape shape = description.query_md(dnnl::query::exec_arg_md, role);
    if (shape.is_zero()) continue;
    if (values->empty()) values->resize((shape.get_size() + 3) / 4);
    arguments.emplace(role, dnnl::memory{shape, cpu(), values->data()});
  }
  dnnl::stream stream{cpu()};
  dnnl::primitive{description}.execute(stream, arguments);
  stream.wait();
}

struct BatchNorm {
  dnnl::prop_kind direction;
  Shape shape;
  float epsilon;
  dnnl::normalization_flags flags;
};

struct Pooling {
  dnnl::algorithm mode;
  Shape x, y;
  Dims stride, window, pad;
};

struct Eltwise {
  dnnl::algorithm kind;
  float alpha = 0;
  float beta = 0;
};

#if DNNL_VERSION_MAJOR >= 3

// For the operations that take the same arguments in both versions.
template <class Operation>
auto forward_of(const auto&... arguments) {
  return typename Operation::primitive_desc{cpu(), arguments...};
}
template <class Operation>
auto backward_of(const auto& forward, const auto&... arguments) {
  return typename Operation::primitive_desc{cpu(), arguments..., forward};
}

inline dnnl::batch_normalization_forward::primitive_desc forward(const BatchNorm& b) {
  return {cpu(), b.direction, b.shape, b.shape, b.epsilon, b.flags};
}
inline dnnl::batch_normalization_backward::primitive_desc backward(const BatchNorm& b) {
  return {cpu(), dnnl::prop_kind::backward, b.shape, b.shape, b.shape, b.epsilon, b.flags, forward(b)};
}
inline dnnl::pooling_forward::primitive_desc forward(const Pooling& p) {
  return {cpu(), dnnl::prop_kind::forward_training, p.mode, p.x, p.y, p.stride, p.window, Dims(3), p.pad, p.pad};
}
inline dnnl::pooling_backward::primitive_desc backward(const Pooling& p) {
  return {cpu(), p.mode, p.x, p.y, p.stride, p.window, Dims(3), p.pad, p.pad, forward(p)};
}
inline dnnl::eltwise_forward::primitive_desc forward(const Eltwise& e, const Shape& shape) {
  return {cpu(), dnnl::prop_kind::forward_training, e.kind, shape, shape, e.alpha, e.beta};
}
inline dnnl::eltwise_backward::primitive_desc backward(const Eltwise& e, const Shape& shape) {
  return {cpu(), e.kind, shape, shape, shape, e.alpha, e.beta, forward(e, shape)};
}

#else

template <class Operation>
auto forward_of(const auto&... arguments) {
  return typename Operation::primitive_desc{typename Operation::desc{arguments...}, cpu()};
}
template <class Operation>
auto backward_of(const auto& forward, const auto&... arguments) {
  return typename Operation::primitive_desc{typename Operation::desc{arguments...}, cpu(), forward};
}

inline dnnl::batch_normalization_forward::primitive_desc forward(const BatchNorm& b) {
  return {{b.direction, b.shape, b.epsilon, b.flags}, cpu()};
}
inline dnnl::batch_normalization_backward::primitive_desc backward(const BatchNorm& b) {
  return {{dnnl::prop_kind::backward, b.shape, b.shape, b.epsilon, b.flags}, cpu(), forward(b)};
}
inline dnnl::pooling_forward::primitive_desc forward(const Pooling& p) {
  return {{dnnl::prop_kind::forward_training, p.mode, p.x, p.y, p.stride, p.window, p.pad, p.pad}, cpu()};
}
inline dnnl::pooling_backward::primitive_desc backward(const Pooling& p) {
  return {{p.mode, p.x, p.y, p.stride, p.window, p.pad, p.pad}, cpu(), forward(p)};
}
inline dnnl::eltwise_forward::primitive_desc forward(const Eltwise& e, const Shape& shape) {
  return {{dnnl::prop_kind::forward_training, e.kind, shape, e.alpha, e.beta}, cpu()};
}
inline dnnl::eltwise_backward::primitive_desc backward(const Eltwise& e, const Shape& shape) {
  return {{e.kind, shape, shape, e.alpha, e.beta}, cpu(), forward(e, shape)};
}

#endif

}  // namespace tunefarm::test::onednn
