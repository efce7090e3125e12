#pragma once

#include <memory>

#include "spec/solver/solver.h"

// The fields of a problem that say how large its tensors are.
namespace tunefarm {

// The problem of a user's primitive. A field that counts elements is an integer however it is spelled, so 1e2 is 100.
// Throws InputError where it has a fraction, or where the fields are not the primitive's.
Problem make_problem(const Primitive& primitive, Scope fields);

// Problems that differ from `tuned` only in their sizes, and on which kernels tend to go wrong: 1, primes that are
// smaller than a tile, and odd sizes just past a tile and past many. Where the solver or the config admits no such
// size, the most awkward that it does admit stands in, such as an odd multiple of 64. None if no size can change.
std::vector<Problem> awkward_problems(const std::shared_ptr<const Solver>& solver, const Problem& tuned,
                                      const Target& target, std::string_view config);

// The fields that all the problems share, as "dtype=fp32 taps=9". A probe vouches only for problems with these.
std::string fixed_fields(const Problem& tuned, std::span<const Problem> others);
bool has_fixed_fields(const Problem& problem, std::string_view fixed);

}  // namespace tunefarm
