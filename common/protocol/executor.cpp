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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AskMiopen, device, problem, patience, question)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenAnswered, answer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, toolchain, devices, why_no_devices, why_no_compiler, why_searched_whole,
                                   passed_over)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compiled, object, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prepared, reference_time, running)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measured, timing, running)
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
std::string encode(const MiopenPrograms& programs) { return dump(programs); }
MiopenPrograms decode_programs(std::string_view text) { return decode<MiopenPrograms>(text); }
Request decode_request(std::string_view line) { return decode<Request>(line); }
Reply decode_reply(std::string_view line) { return decode<Reply>(line); }

}  // namespace tunefarm::executor
