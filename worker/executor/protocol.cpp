#include "worker/executor/protocol.h"

#include "common/json.h"

namespace tunefarm {
TUNEFARM_JSON(Checks, exact_pass, other_inputs, builtin, fields)
}  // namespace tunefarm

namespace tunefarm::executor {

TUNEFARM_JSON(Compile, target, source, variants)
TUNEFARM_JSON(Runnable, object, symbols, launches, workspace_bytes, macros, constants, command)
TUNEFARM_JSON(Prepare, device, tensors, reference, seed, checks, fatal_inputs)
TUNEFARM_JSON(Evaluate, program, tolerance, timing_mode, race, scrutiny)
TUNEFARM_JSON(MiopenPrograms, prefix, driver, fin, fin_compiler, variables)
TUNEFARM_JSON(MiopenDevice, visible_as, arch, compute_units, user_db)
TUNEFARM_JSON(MiopenInstall, programs, environment, devices)
TUNEFARM_JSON(MiopenSurvey, solvers, dynamic_only)
TUNEFARM_JSON(MiopenSearch, solver, limits)
TUNEFARM_JSON(MiopenRun, solver, config, verify)
TUNEFARM_JSON(DriveMiopen, install, device, problem, patience, cache, task)
TUNEFARM_JSON(MiopenSurveyed, offers)
TUNEFARM_JSON(MiopenFound, config)
TUNEFARM_JSON(MiopenKernels, db, names)
TUNEFARM_JSON(MiopenTimed, timing, workspace_bytes, kernels)
TUNEFARM_JSON(Description, toolchain, devices, why_no_devices, miopen)
TUNEFARM_JSON(Compiled, object, kernels)
TUNEFARM_JSON(Prepared, reference_time)
TUNEFARM_JSON(Measured, timing)
TUNEFARM_JSON(Rejected, rejection)
TUNEFARM_JSON(Trouble, message)
TUNEFARM_JSON(ReferenceRun, inputs, patience)
TUNEFARM_JSON(Alive, next)

namespace {

template <class Message>
Message decode(std::string_view line) {
  try {
    return parse_json(line).get<Message>();
  } catch (const Json::exception& error) {
    throw InputError{"malformed message: {}", error.what()};
  }
}

}  // namespace

std::string encode(const Request& request) { return dump(request); }
std::string encode(const Reply& reply) { return dump(reply); }
Request decode_request(std::string_view line) { return decode<Request>(line); }
Reply decode_reply(std::string_view line) { return decode<Reply>(line); }

}  // namespace tunefarm::executor
