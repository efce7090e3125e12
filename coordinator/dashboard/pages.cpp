#include "coordinator/dashboard/pages.h"

namespace tunefarm::dashboard {

std::string with_navigation(const Page& page, std::string_view time, const Html& notice) {
  const Html head = Html::of(R"(<link rel="stylesheet" href="/style.css"><script defer src="/live.js"></script>)");
  const Html stamp = time.empty() ? Html{} : Html::of("{} {}", page.is_live ? "live ·" : "as of", time);
  return document(page.title, head,
                  Html::of(R"(<header><nav><b>tunefarm</b><a href="/">Campaigns</a><a href="/workers">Workers</a>)"
                           R"(<span id="stamp" data-time="{}">{}</span></nav>{}</header><main class="{}">{}</main>)",
                           time, stamp, notice, page.is_live ? "live" : "", page.body));
}

Html page_top(const std::vector<Html>& trail, const Html& title) {
  Html links;
  for (const Html& step : trail) links += step + " / ";
  return (links.empty() ? Html{} : Html::of(R"(<div class="trail">{}</div>)", links)) +
         Html::of("<h1>{}</h1>\n", title);
}

std::int64_t positive_parameter(const http::Request& request, std::string_view name) {
  const std::string text = request.parameter(name);
  const std::int64_t number = parse_number<std::int64_t>(text).value_or(0);
  if (number < 1) throw InputError{"the parameter '{}' must be a positive number, not '{}'", name, text};
  return number;
}

store::Progress requested_campaign(PageContext& context, const http::Request& request) {
  const CampaignId campaign{positive_parameter(request, "id")};
  if (!reading::has_campaign(context.tx, campaign)) throw NotFound{"there is no campaign {}", number_of(campaign)};
  return store::get_progress(context.tx, campaign);
}

Pager::Pager(const http::Request& request, std::int64_t total, std::int64_t size)
    : request_{request}, total_{total}, size_{size} {
  if (request.query.contains("page")) page_ = std::min(positive_parameter(request, "page") - 1, (total - 1) / size);
}

Html Pager::links() const {
  if (total_ <= size_) return {};
  std::string others;
  for (const auto& [name, value] : request_.query) {
    if (name != "page") others += fmt::format("{}={}&", percent_encoded(name), percent_encoded(value));
  }
  const std::int64_t last = (total_ - 1) / size_;
  const auto to = [&](std::int64_t page, std::string_view word) {
    if (page == page_ || page < 0 || page > last) return Html::of(R"(<span class="quiet">{}</span>)", word);
    return Html::of(R"(<a href="?{}page={}">{}</a>)", others, page + 1, word);
  };
  const auto [offset, count] = slice();
  return Html::of(R"(<div class="pager">{}{}<span>{}–{} of {}</span>{}{}</div>)", to(0, "First"),
                  to(page_ - 1, "Previous"), grouped(offset + 1), grouped(offset + count), grouped(total_),
                  to(page_ + 1, "Next"), to(last, "Last"));
}

}  // namespace tunefarm::dashboard
