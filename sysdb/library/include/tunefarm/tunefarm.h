/* libtunefarm: which kernel to launch for a problem, and how. The guide is guides/application.md.
 *
 * Any thread may call anything, except that a handle is closed only when no other call uses it. The library prints
 * nothing and reads no environment variable.
 *
 * Later versions may add members at the end of a struct, unless it is marked as fixed. So set `size` in those that you
 * pass in and zero the rest, and never copy or allocate those that you get by pointer. */
#ifndef TUNEFARM_H
#define TUNEFARM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tunefarm_status {
  TUNEFARM_OK = 0,
  TUNEFARM_NO_ANSWER = 1, /* Nothing can serve the problem within the limits given. */
  TUNEFARM_BAD_INPUT = 2, /* An argument, a problem or a manifest is at fault. */
  TUNEFARM_BAD_FILE = 3,  /* A DB is absent, foreign, damaged or of a newer format, or cannot be written. */
  TUNEFARM_FAILED = 4     /* Anything else, such as a lack of memory. */
} tunefarm_status;

/* Why this thread's last failed call failed. Valid until its next. */
const char* tunefarm_last_error(void);
/* Such as "0.1.0". */
const char* tunefarm_version(void);

/* ---- Opening ---- */

typedef struct tunefarm_library tunefarm_library;

typedef struct tunefarm_options {
  size_t size; /* sizeof(tunefarm_options) */

  /* .tfdb files, or folders of them. Of two for the same target, the earlier is asked first. */
  const char* const* system_dbs;
  size_t system_db_count;

  /* The device, as its runtime describes it. Each may be left out if the DBs are then for one target. */
  const char* arch;    /* "gfx90a:sramecc+:xnack-", "sm_90", "opencl", or "host" for a CPU. */
  const char* product; /* For OpenCL, CL_DEVICE_NAME. */
  int64_t compute_units;

  /* The manifests of your solvers as they are now. Records of other versions of their sources are then not used. */
  const char* const* manifests;
  size_t manifest_count;

  const char* user_db;     /* Where online tuning keeps its choices. Made when the first is saved. */
  const char* miss_log;    /* Where problems without a record are appended. */
  uint64_t miss_log_bytes; /* The size at which it stops growing; 0 for 16 MiB. */

  /* For OpenCL, CL_DRIVER_VERSION. An answer has a binary only if this very driver built it. */
  const char* driver;
} tunefarm_options;

tunefarm_status tunefarm_open(const tunefarm_options* options, tunefarm_library** library);
/* Ends the life of all that came from it. Close its tuners first. Null is allowed. */
void tunefarm_close(tunefarm_library* library);

/* ---- Looking up ---- */

typedef enum tunefarm_origin {
  TUNEFARM_FROM_USER_DB = 0,
  TUNEFARM_FROM_SYSTEM_DB = 1,
  TUNEFARM_FROM_SIBLING = 2, /* The record of another target with the same processor. */
  TUNEFARM_FROM_PREDICTION = 3,
  TUNEFARM_FROM_DEFAULT = 4
} tunefarm_origin;

/* "user", "system", "sibling", "prediction" or "default". */
const char* tunefarm_origin_name(tunefarm_origin origin);

/* Fixed. */
typedef struct tunefarm_argument {
  const char* buffer; /* A tensor's name or "workspace", whose address is passed; null for a scalar. */
  /* Its first `size` bytes are what the kernel reads. With a `buffer` it is 0, or else the kernel takes that tensor's
   * one element by value, as for i32(*name). */
  uint64_t scalar;
  uint32_t offset; /* Among the packed arguments. */
  uint32_t size;
} tunefarm_argument;

/* Fixed. Before the first launch, the tensor is copied to the start of the __constant__ variable. */
typedef struct tunefarm_constant {
  const char* symbol;
  const char* tensor;
} tunefarm_constant;

/* Fixed. What one call of clSetKernelArg takes. */
typedef struct tunefarm_slot {
  uint32_t offset; /* Among the packed arguments. */
  uint32_t size;
  int local; /* If not 0, `size` is that of a piece of local memory, and the value is null. */
} tunefarm_slot;

typedef struct tunefarm_kernel {
  const char* name;   /* As the manifest writes it. */
  const char* symbol; /* In the answer's code object; null if it has none. */
  uint32_t grid[3];   /* In blocks. */
  uint32_t block[3];
  size_t shared_bytes; /* Dynamic shared memory. On CUDA, allow the function that much: see launch.hpp. */
  const tunefarm_argument* arguments; /* A struct is there as its members, and its padding as bytes of 0. */
  size_t argument_count;
  size_t argument_bytes; /* When packed. */
  uint32_t cluster[3];   /* In blocks; all 1 if the launch has no clusters. */
  /* If not 0, the launch is cooperative. It then takes pointers to these offsets among the packed arguments. */
  int cooperative;
  const uint32_t* parameter_offsets;
  size_t parameter_count;
  const tunefarm_slot* slots; /* For OpenCL, one for each of the kernel's parameters. */
  size_t slot_count;
} tunefarm_kernel;

typedef enum tunefarm_value_kind {
  TUNEFARM_INTEGER = 0,
  TUNEFARM_REAL = 1,
  TUNEFARM_STRING = 2,
  TUNEFARM_BOOLEAN = 3
} tunefarm_value_kind;

/* Fixed. One of a config's values. */
typedef struct tunefarm_parameter {
  const char* name;
  const char* text; /* As the config spells it. */
  tunefarm_value_kind kind;
  int64_t integer; /* Of an integer or a boolean. */
  double real;     /* Of any but a string. */
} tunefarm_parameter;

/* Never changes, and lives as long as its library. */
typedef struct tunefarm_answer {
  const char* problem; /* The canonical key. */
  const char* solver;
  const char* config;
  const char* backend;   /* "hip", "cuda", "opencl" or "host". */
  const char* arch;      /* The processor that its code is for. */
  const char* code_hash; /* Equal for answers that share a code object; null if there is none. */
  tunefarm_origin origin;
  double time_ms; /* As measured or predicted; 0 for a default. */
  uint64_t workspace_bytes;
  const tunefarm_kernel* const* kernels; /* Launch all, in order, on one stream. A Python function has none. */
  size_t kernel_count;
  const tunefarm_constant* constants;
  size_t constant_count;
  const void* internal; /* The library's own. */
} tunefarm_answer;

/* The answer's config by name, in the solver's order. The parameters live as long as the library. */
tunefarm_status tunefarm_get_parameters(const tunefarm_answer* answer, const tunefarm_parameter** parameters,
                                        size_t* count);

#define TUNEFARM_ANY_WORKSPACE UINT64_MAX
/* A flag: only answers that have a code object. */
#define TUNEFARM_NEED_CODE 1u

/* `problem` is MIOpen's find key for conv, else "name field=value ...". A repeat takes no lock, allocates nothing, and
 * gives the same answer until online tuning settles the problem. */
tunefarm_status tunefarm_lookup(tunefarm_library* library, const char* problem, uint64_t workspace_limit,
                                uint64_t flags, const tunefarm_answer** answer);

/* Lookups so far, by where their answers came from. */
typedef struct tunefarm_counts {
  size_t size;     /* sizeof(tunefarm_counts) */
  uint64_t hits;   /* user_db + system_db */
  uint64_t misses; /* sibling + prediction + by_default + unanswered */
  uint64_t user_db;
  uint64_t system_db;
  uint64_t sibling;
  uint64_t prediction;
  uint64_t by_default;
  uint64_t unanswered;
  uint64_t unlogged;          /* Lines that the miss log did not take, because it is full or cannot be written. */
  uint64_t system_dbs_in_use; /* Those for the device or its siblings. At 0, no record will ever be found. */
} tunefarm_counts;

tunefarm_status tunefarm_get_counts(const tunefarm_library* library, tunefarm_counts* counts);

/* ---- Launching ---- */

/* For hipModuleLoadData, cuModuleLoadData or clCreateProgramWithBinary. It is read, checked and kept at the first call.
 * TUNEFARM_NO_ANSWER if the answer has none. */
tunefarm_status tunefarm_get_code(const tunefarm_answer* answer, const void** code, size_t* size);

/* Fixed. */
typedef struct tunefarm_buffer {
  const char* name;
  const void* address; /* As the device sees it, or a cl_mem; for a tensor that is passed by value, as the host does. */
} tunefarm_buffer;

/* Writes `kernel->argument_bytes` bytes, for HIP_LAUNCH_PARAM_BUFFER_POINTER or CU_LAUNCH_PARAM_BUFFER_POINTER. Buffers
 * that the kernel does not take are passed over. */
tunefarm_status tunefarm_pack_arguments(const tunefarm_kernel* kernel, const tunefarm_buffer* buffers,
                                        size_t buffer_count, void* packed, size_t capacity);

/* What the farm would give hiprtc, NVRTC, OpenCL or g++ first. Lives as long as its library. */
typedef struct tunefarm_source {
  const char* text; /* The whole translation unit, with its prelude and macros. */
  const char* const* options;
  size_t option_count;
  /* For NVRTC, one for each kernel: its lowered name is the kernel's symbol. Otherwise null. */
  const char* const* name_expressions;
} tunefarm_source;

tunefarm_status tunefarm_get_source(const tunefarm_answer* answer, const tunefarm_source** source);

/* The symbol of `answer->kernels[kernel]` in what hiprtc or g++ made of its source. It lives as long as the library. */
tunefarm_status tunefarm_find_symbol(const tunefarm_answer* answer, size_t kernel, const void* code, size_t size,
                                     const char** symbol);

/* ---- Online tuning ---- */

typedef struct tunefarm_tuner tunefarm_tuner;

typedef struct tunefarm_tuning {
  size_t size;         /* sizeof(tunefarm_tuning) */
  const char* problem; /* Any text, if `answers` is 0. */
  /* How many of the library's most promising answers are candidates. A record is the only one where there is one. */
  size_t answers;
  uint64_t workspace_limit; /* 0 allows none; see TUNEFARM_ANY_WORKSPACE. */
  uint64_t flags;
  /* The distinct names of your own candidates. Rename one when it changes, and the problem is tuned again. */
  const char* const* callables;
  size_t callable_count;
} tunefarm_tuning;

/* Lives as long as its tuner; its answer, as long as the library. */
typedef struct tunefarm_candidate {
  const tunefarm_answer* answer; /* Null for a callable. */
  size_t callable;               /* Its position in `callables`. */
} tunefarm_candidate;

/* Open one for each problem and keep it. It starts settled if the user DB has its choice. */
tunefarm_status tunefarm_tuner_open(tunefarm_library* library, const tunefarm_tuning* tuning, tunefarm_tuner** tuner);
void tunefarm_tuner_close(tunefarm_tuner* tuner);

/* What to run for this call. `*timed` is 1 while its time is wanted, and 0 once the tuner has settled.
 * TUNEFARM_NO_ANSWER if every candidate was rejected. */
tunefarm_status tunefarm_tuner_next(tunefarm_tuner* tuner, const tunefarm_candidate** candidate, int* timed);

/* The time of the region that you marked, by any clock; it may come late, or not at all. The call that settles the
 * tuner saves the choice. If that fails it says so, and the choice still holds in this process. */
tunefarm_status tunefarm_tuner_report(tunefarm_tuner* tuner, const tunefarm_candidate* candidate, double time_ms);

/* The candidate did not compile or run. This tuner does not offer it again, and if it was the choice, the user DB
 * loses that. */
tunefarm_status tunefarm_tuner_reject(tunefarm_tuner* tuner, const tunefarm_candidate* candidate);

#ifdef __cplusplus
}
#endif

#endif
