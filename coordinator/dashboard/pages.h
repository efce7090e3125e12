#pragma once

#include "coordinator/dashboard/http.h"
#include "coordinator/dashboard/sections.h"
#include "coordinator/store/sql.h"

// The dashboard's pages. Each throws NotFound for an id that the store lacks, and InputError for a bad parameter.
namespace tunefarm::dashboard {

class NotFound : public Error {
 public:
  using Error::Error;
};

struct Page {
  std::string title;
  Html body;
  bool is_live = false;  // It refreshes itself, so it must not read more than one search's trials, or the newest.
};

Page overview_page(PageContext& context, const http::Request& request);
Page campaign_page(PageContext& context, const http::Request& request);
Page workers_page(PageContext& context, const http::Request& request);
Page problem_page(PageContext& context, const http::Request& request);
Page search_page(PageContext& context, const http::Request& request);
Page rejections_page(PageContext& context, const http::Request& request);
Page trial_page(PageContext& context, const http::Request& request);

// With the navigation around it. `time` is when the store was read, and `notice` goes above the page.
std::string with_navigation(const Page& page, std::string_view time, const Html& notice = {});

// The page's heading, under links to the pages above it.
Html page_top(const std::vector<Html>& trail, const Html& title);

std::int64_t positive_parameter(const http::Request& request, std::string_view name);
store::Progress requested_campaign(PageContext& context, const http::Request& request);
Html worker_tiles(PageContext& context, std::span<const reading::WorkerActivity> workers);

// The part of a list that the parameter `page` asks for. A page past the end is the last.
class Pager {
 public:
  Pager(const http::Request& request, std::int64_t total, std::int64_t size);

  [[nodiscard]] reading::Slice slice() const { return {page_ * size_, std::min(size_, total_ - page_ * size_)}; }
  template <class T>
  [[nodiscard]] std::span<const T> of(const std::vector<T>& all) const {
    return std::span{all}.subspan(slice().offset, slice().limit);
  }
  // Empty if all fits on one page.
  [[nodiscard]] Html links() const;

 private:
  const http::Request& request_;
  std::int64_t total_;
  std::int64_t size_;
  std::int64_t page_ = 0;  // From 0.
};

// In Prometheus's text format: the workers, the queue, and the campaigns that `status` lists.
std::string store_metrics(sql::Transaction& tx);

// The metrics that need no store.
std::string process_metrics(bool is_store_up, bool is_leading);

}  // namespace tunefarm::dashboard
