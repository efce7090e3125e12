#include "search/advisor.h"

namespace tunefarm {

Thinkers::Thinkers(unsigned threads) {
  for (unsigned i = 0; i < threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) {
      while (auto task = tasks_.pop(stop)) (*task)();
    });
  }
}

std::future<Advice> Thinkers::run(std::function<Advice()> task) {
  std::packaged_task<Advice()> packaged{std::move(task)};
  std::future<Advice> result = packaged.get_future();
  if (threads_.empty()) {
    packaged();
  } else {
    tasks_.push(std::move(packaged));
  }
  return result;
}

Advisor::Advisor(std::function<std::unique_ptr<Model>()> make_model) : mind_{std::make_shared<Mind>()} {
  mind_->make = std::move(make_model);
}

bool Advisor::is_slow() const {
  constexpr Millis worth_waiting{250};
  return is_asked() && Clock::now() - asked_at_ > worth_waiting &&
         answer_.wait_for(Millis{0}) != std::future_status::ready;
}

void Advisor::ask(Thinkers& thinkers, Question question) {
  asked_at_ = Clock::now();
  answer_ = thinkers.run([mind = mind_, asked = std::move(question)]() mutable {
    if (!mind->model) mind->model = mind->make();
    if (asked.priors) mind->model->set_priors(std::move(*asked.priors));
    return mind->model->advise(asked.findings, asked.pending, asked.count);
  });
}

std::optional<Advice> Advisor::take_answer() {
  if (!is_asked() || answer_.wait_for(Millis{0}) != std::future_status::ready) return std::nullopt;
  return answer_.get();
}

}  // namespace tunefarm
