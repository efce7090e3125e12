// The type and the mode of an activation. A solver outside this folder includes "builtin:activ/activ.h".
#pragma once

#include "builtin:elements.h"

namespace activ {

using T = elements::DTYPE;

enum class Mode { passthru, logistic, tanh, relu, softplus, abs, power, clipped_relu, leaky_relu, elu, clamp };
constexpr Mode mode = Mode::MODE;

// A function and its derivative at one point. The compiler drops whichever is not used.
template <class Real>
struct Tangent {
  Real value, slope;
};

}  // namespace activ
