#pragma once

#include <future>
#include <thread>

#include "common/base/queue.h"
#include "search/model/model.h"

// Models think beside the coordinator's message loop, never in it.
namespace tunefarm {

class Thinkers {
 public:
  // With no threads, each task runs in its caller.
  explicit Thinkers(unsigned threads);
  std::future<Advice> run(std::function<Advice()> task);

 private:
  Queue<std::packaged_task<Advice()>> tasks_;
  std::vector<std::jthread> threads_;
};

struct Question {
  std::vector<Finding> findings;
  std::vector<std::string> pending;
  std::size_t count = 0;
  std::optional<std::vector<Prior>> priors;  // Nothing to keep those of the last question.
};

// One search's model, which has at most one question at a time. It may be destroyed while the model thinks.
class Advisor {
 public:
  explicit Advisor(std::function<std::unique_ptr<Model>()> make_model);

  // Whether a question is out whose answer has not been taken.
  [[nodiscard]] bool is_asked() const { return answer_.valid(); }
  // Whether the model has been thinking for so long that a worker had better do something else.
  [[nodiscard]] bool is_slow() const;
  void ask(Thinkers& thinkers, Question question);
  // Never waits. Throws what the model threw.
  std::optional<Advice> take_answer();

 private:
  struct Mind {
    std::function<std::unique_ptr<Model>()> make;
    std::unique_ptr<Model> model;
  };

  std::shared_ptr<Mind> mind_;
  std::future<Advice> answer_;
  Clock::time_point asked_at_;
};

}  // namespace tunefarm
