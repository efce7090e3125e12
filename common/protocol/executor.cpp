#include "common/protocol/executor.h"

#include "common/protocol/domain_json.h"

namespace tunefarm::executor {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PythonPlan, code, target, fields, environment, compile_timeout)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compile, target, source, variant, python)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Runnable, object, symbols, launches, workspace_bytes, macros, constants, command)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Agreement::Voter, config, program, failure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Agreement, voters, tolerance, patience)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prepare, device, tensors, reference, seed, checks, fatal_inputs, python, agreement)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Evaluate, program, tolerance, timing_mode, race, scrutiny)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenPrograms, prefix, driver, fin, fin_compiler, variables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenDevice, visible_as, arch, compute_units, user_db)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenInstall, programs, environment, devices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenSurvey, solvers, dynamic_only)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenSearch, solver, limits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenRun, solver, config, verify)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DriveMiopen, install, device, problem, patience, cache, task)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenSurveyed, offers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenFound, config)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenKernels, db, names)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenTimed, timing, workspace_bytes, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, toolchain, devices, why_no_devices, miopen, why_no_compiler)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compiled, object, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prepared, reference_time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measured, timing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rejected, rejection)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trouble, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReferenceRun, inputs, patience, voter)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Alive, next)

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
