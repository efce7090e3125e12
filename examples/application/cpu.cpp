#include <tunefarm/host.h>

#include "gemm.h"

void run_on_cpu(const tunefarm::api::Answer& answer, Matrices& matrices) {
  std::vector<char> workspace(answer.workspace_bytes);
  const std::vector<tunefarm_buffer> buffers{
      {"a", matrices.a.data()}, {"b", matrices.b.data()}, {"c", matrices.c.data()}, {"workspace", workspace.data()}};

  tunefarm_host_program* program = nullptr;
  tunefarm_status status = tunefarm_host_load(&answer, nullptr, 0, &program);
  if (status == TUNEFARM_OK) status = tunefarm_host_run(program, buffers.data(), buffers.size());
  tunefarm_host_unload(program);
  if (status != TUNEFARM_OK) throw std::runtime_error{tunefarm_host_last_error()};
}
