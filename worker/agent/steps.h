#pragma once

#include <span>

#include "worker/agent/executor_process.h"

// An executor's steps, with its deaths turned into rejections. Each throws as ExecutorProcess::ask does, and throws
// Error in place of a rejection that a full disk may have caused.
namespace tunefarm::worker {

template <class Result>
using OrRejection = std::variant<Result, Rejection>;

// A result has one kernel for each entry point.
OrRejection<executor::Compiled> compile(ExecutorProcess& process, const executor::Compile& request, Millis patience,
                                        const std::atomic<bool>& abandon);

// This and `evaluate` throw Error if the executor is killed from outside, which is no config's fault. The executor is
// killed after a rejection. Stronger inputs that the reference does not survive, and voters that end the executor,
// are marked in `request`, which is then repeated in a new executor.
OrRejection<executor::Prepared> prepare(ExecutorProcess& process, executor::Prepare& request, Millis patience,
                                        const std::atomic<bool>& abandon);

// A timing has at least one sample. The executor is killed after a rejection that may have damaged it.
Outcome evaluate(ExecutorProcess& process, const executor::Evaluate& request, Millis patience,
                 const std::atomic<bool>& abandon);

executor::Runnable make_runnable(const Program& program, const Bytes& object, std::span<const CompiledKernel> kernels);

// "compile_failed: LOG".
std::string explain(const Rejection& rejection);

}  // namespace tunefarm::worker
