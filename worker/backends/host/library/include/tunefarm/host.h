/* libtunefarm-host: runs the answers of a `host` system DB on the CPU, as the farm did. Like a GPU's runtime, it trusts
 * the code and the buffers: a fault in a kernel ends the process. */
#ifndef TUNEFARM_HOST_H
#define TUNEFARM_HOST_H

#include <tunefarm/tunefarm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An answer, loaded. For one thread at a time; each thread may load its own. It must not outlive the library. */
typedef struct tunefarm_host_program tunefarm_host_program;

/* Why this thread's last failed call of this header failed. */
const char* tunefarm_host_last_error(void);

/* `code` is what g++ made of the answer's source, or null for the answer's own code object. */
tunefarm_status tunefarm_host_load(const tunefarm_answer* answer, const void* code, size_t size,
                                   tunefarm_host_program** program);
void tunefarm_host_unload(tunefarm_host_program* program);

/* Copies a tensor to one of the answer's constants. */
tunefarm_status tunefarm_host_set_constant(tunefarm_host_program* program, const char* symbol, const void* data,
                                           size_t size);

/* Runs all its kernels on the calling thread. Align buffers to 16 bytes or more. */
tunefarm_status tunefarm_host_run(tunefarm_host_program* program, const tunefarm_buffer* buffers, size_t buffer_count);

#ifdef __cplusplus
}
#endif

#endif
