// What the host executor and the kernels that it compiles agree on. Both include this, so it includes nothing.
#ifndef TUNEFARM_HOST_ABI
#define TUNEFARM_HOST_ABI

struct TunefarmIndex {
  unsigned x, y, z;
};

// One lane's part in a shuffle, a vote or __syncwarp. Sets of lanes are bit masks.
struct TunefarmExchange {
  unsigned thread;           // In the block.
  int site;                  // The same for lanes that are in the same call; it grows with the line.
  unsigned long long mask;   // The lanes that the call names; 0 if it names none.
  unsigned long long needs;  // The lanes whose absence suggests that the warp has yet to come together.
  unsigned source;           // The lane to read.
  unsigned long long value;

  unsigned long long received;  // The source's value; the lane's own if the source takes no part.
  unsigned long long active;    // The lanes that take part.
  unsigned long long ballot;    // Those of them whose value is not 0.
};

// The block that is running.
struct TunefarmBlock {
  TunefarmIndex index, extent, grid;
  const TunefarmIndex* next;  // The threads that have not started.
  const TunefarmIndex* end;
  const void* const* arguments;  // Each of the manifest's, in one packed buffer.
  void* scheduler;
  // These run other threads before they return.
  void (*barrier)(void* scheduler);
  void (*exchange)(void* scheduler, TunefarmExchange* call);
};

// What an exported name stands for.
struct TunefarmKernel {
  static constexpr unsigned shared_capacity = 65536;
  static constexpr unsigned shared_guard = 256;

  // Takes threads from the block and runs each to its end, until none is left to start.
  void (*run_threads)(TunefarmBlock* block);
  unsigned char* dynamic_shared;  // Room for the capacity and the guard.
  unsigned warp_size;
};

// What the exported name of a __constant__ variable stands for.
struct TunefarmConstant {
  void* address;
  unsigned long long size;
};

#endif
