#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

// What the test doubles of the HIP runtime and the CUDA driver share. A call that breaks the documented contract, or a
// resource that is still held at exit, prints "fake GPU: " and the reason and aborts the process.
//
// Work on the stream is put off until the stream is synchronized. Kernels are emulated by their symbol:
//   holding "scale"  (const float* x, float factor, float* y, long long n): y = factor * x, one element a thread
//   holding "weigh"  the same, with factor multiplied by the first float of the variable that was last looked up
//   holding "fault"  an illegal address
//   any other        writes nothing
// The device's clock advances by 1 ms / (threads in a block) for a kernel, and by 1000 ms for a fill.
//
//   FAKE_GPU_DEVICES  how many devices there are; 1 if unset
//   FAKE_GPU_TRACE    a file that gets the name of each call, one a line
//   FAKE_GPU_FAIL     "CALL STATUS": CALL, a function's name or a number counted from 1, returns STATUS
namespace tunefarm::test::fake {

inline constexpr int success = 0;
inline constexpr int cache_bytes = 8 << 20;
inline constexpr std::size_t memory_bytes = std::size_t{1} << 30;

void require(bool kept, const char* contract);

struct Launch {
  void* function;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  void* stream;
  void** parameters;
  void** extra;
  std::array<void*, 3> tags;  // The vendor's BUFFER_POINTER, BUFFER_SIZE and END.
};

class Gpu {
 public:
  Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  // Every call starts here. Returns the status to fail with, or `success`.
  int enter(const std::string& function);

  int init(unsigned flags);
  [[nodiscard]] int device_count() const { return devices_; }
  void check_device(int device) const;
  void select(int device);
  void retain_context() { ++contexts_; }
  void release_context();

  [[nodiscard]] std::size_t free_bytes() const;
  int allocate(void** address, std::size_t size);
  void free(void* address);
  void copy_in(void* to, const void* from, std::size_t size, void* stream);
  void copy_out(void* to, const void* from, std::size_t size, void* stream);
  void fill(void* to, unsigned char value, std::size_t size, void* stream);

  void* create_stream();
  void destroy_stream(void* stream);
  void enqueue(void* stream, std::function<void()> work);
  int synchronize(void* stream);

  void* create_event();
  void destroy_event(void* event);
  void record(void* event, void* stream);
  float elapsed(void* start, void* stop);

  int load(void** module, const void* image);
  void unload(void* module);
  int find_function(void** function, void* module, const char* name);
  // The size is the one in the code object's symbol table.
  int find_variable(void** address, std::size_t* size, void* module, const char* name);
  int launch(const Launch& launch);

 private:
  struct Event {
    bool complete = false;
    double time = 0;
  };
  struct Kernel {
    void* module;
    std::string name;
  };

  void* new_handle();
  void check_range(const void* address, std::size_t size) const;
  void scale(const std::string& arguments, std::size_t threads, float weight) const;
  void drain();

  int devices_ = 1;
  std::string trace_;
  std::string failing_call_;
  int failing_status_ = success;
  int calls_ = 0;
  std::size_t failed_releases_ = 0;
  int running_kernels_ = 0;
  bool initialised_ = false;
  bool selected_ = false;
  int contexts_ = 0;
  int fault_ = success;
  double clock_ = 0;
  std::deque<char> handles_;  // Never reused, so a stale one is always noticed.
  std::map<const char*, std::size_t, std::greater<>> allocations_;
  std::set<void*> streams_;
  std::deque<std::function<void()>> queue_;
  std::map<void*, Event> events_;
  std::map<void*, std::string> modules_;
  std::map<void*, Kernel> kernels_;
  std::multimap<void*, void*> variables_;  // By module.
  const float* last_variable_ = nullptr;
};

Gpu& gpu();

// The body of a runtime's function. `action` returns a status or nothing.
template <class Status, class Action>
Status answer(const char* function, const Action& action) {
  if (const int status = gpu().enter(function); status != success) return static_cast<Status>(status);
  if constexpr (std::is_void_v<decltype(action())>) {
    action();
    return static_cast<Status>(success);
  } else {
    return static_cast<Status>(action());
  }
}

}  // namespace tunefarm::test::fake
