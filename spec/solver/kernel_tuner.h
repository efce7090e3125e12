#pragma once

#include <span>

#include "spec/solver/reader.h"

// What kernels written for Kernel Tuner rely on. Private to this folder.
namespace tunefarm::kernel_tuner {

// The keys of a kernel that stand in place of `grid`.
inline constexpr auto problem_size_keys = names("problem_size", "grid_div_x", "grid_div_y", "grid_div_z");

// Sets the kernel's block and grid from its table, with Kernel Tuner's defaults and its other way to give a grid.
void read_launch(const Toml& table, const manifest::Names& names, KernelSpec& kernel);

// Throws InputError if `param` is an unroll factor with a value that is not a count.
void check_param(const Toml& table, const ParamSpec& param);

// Adds the macros that describe the launch of its one kernel, except those that the program has already.
void define_macros(Program& program);

// Turns the macro of each unroll factor into a constant, or at 0 removes it with its pragmas. Line numbers are kept.
void declare_unroll_factors(const Solver& solver, Program& program);

}  // namespace tunefarm::kernel_tuner
