#include "search/advisor.h"

#include <unistd.h>

namespace tunefarm {

ModelThreads::ModelThreads(unsigned threads, bool yields) {
  for (unsigned i = 0; i < threads; ++i) {
    threads_.emplace_back([this, yields](const std::stop_token& stop) {
      if (yields) std::ignore = nice(19);  // On Linux, of this thread alone.
      while (auto task = tasks_.pop(stop)) (*task)();
    });
  }
}

std::future<Advice> ModelThreads::run(std::function<Advice()> task) {
  std::packaged_task<Advice()> packaged{std::move(task)};
  std::future<Advice> result = packaged.get_future();
  if (threads_.empty()) {
    packaged();
  } else {
    tasks_.push(std::move(packaged));
  }
  return result;
}

Advisor::Advisor(std::function<std::unique_ptr<Model>()> make_model)
    : model_{std::make_shared<LazyModel>(LazyModel{std::move(make_model), nullptr})} {}

bool Advisor::is_slow() const {
  constexpr Millis worth_waiting{250};
  return has_request() && Clock::now() - asked_at_ > worth_waiting &&
         answer_.wait_for(Millis{0}) != std::future_status::ready;
}

void Advisor::ask(ModelThreads& model_threads, AdviceRequest request) {
  asked_at_ = Clock::now();
  answer_ = model_threads.run([lazy = model_, asked = std::move(request)]() mutable {
    if (!lazy->model) lazy->model = lazy->make();
    if (asked.priors) lazy->model->set_priors(std::move(*asked.priors));
    return lazy->model->advise(asked.findings, asked.pending, asked.count);
  });
}

std::optional<Advice> Advisor::take_answer() {
  if (!has_request() || answer_.wait_for(Millis{0}) != std::future_status::ready) return std::nullopt;
  return answer_.get();
}

}  // namespace tunefarm
