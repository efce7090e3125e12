#pragma once

#include <future>
#include <thread>

#include "common/base/queue.h"
#include "search/model/model.h"

// Threads on which models run, so that they never block the coordinator's message loop.
namespace tunefarm {

class ModelThreads {
 public:
  // With no threads, each task runs in its caller. Threads that yield take a core only when little else wants it.
  explicit ModelThreads(unsigned threads, bool yields = false);
  std::future<Advice> run(std::function<Advice()> task);

 private:
  Queue<std::packaged_task<Advice()>> tasks_;
  std::vector<std::jthread> threads_;
};

struct AdviceRequest {
  std::vector<Finding> findings;
  std::vector<std::string> pending;
  std::size_t count = 0;
  std::optional<std::vector<Prior>> priors;  // If absent, the model keeps its priors.
};

// Runs one search's model, one request at a time. It may be destroyed while the model is running.
class Advisor {
 public:
  explicit Advisor(std::function<std::unique_ptr<Model>()> make_model);

  // Whether a request was made whose answer has not been taken.
  [[nodiscard]] bool has_request() const { return answer_.valid(); }
  // Whether the model has run for so long that a waiting worker should get other work.
  [[nodiscard]] bool is_slow() const;
  void ask(ModelThreads& model_threads, AdviceRequest request);
  // Never waits. Throws what the model threw.
  std::optional<Advice> take_answer();

 private:
  struct LazyModel {
    std::function<std::unique_ptr<Model>()> make;
    std::unique_ptr<Model> model;
  };

  std::shared_ptr<LazyModel> model_;
  std::future<Advice> answer_;
  Clock::time_point asked_at_;
};

}  // namespace tunefarm
