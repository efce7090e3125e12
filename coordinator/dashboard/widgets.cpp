#include "coordinator/dashboard/widgets.h"

#include "common/domain/config_text.h"

namespace tunefarm::dashboard {
namespace {

std::string three_digits(double value) {
  return fmt::format("{:.{}f}", value, value < 0.9995 ? 3 : value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

std::string ratio_digits(double ratio) {
  return ratio < 0.01 ? fmt::format("{:.1g}", ratio) : fmt::format("{:.{}f}", ratio, ratio < 9.995 ? 2 : 1);
}

Html alignment(const HtmlTable::Column& column) {
  return column.align == HtmlTable::Align::right ? Html::of(R"( class="number")") : Html{};
}

}  // namespace

std::string grouped(std::int64_t number) { return fmt::format("{}", fmt::group_digits(std::uint64_t(number))); }

std::string kernel_time(Millis time) {
  const double ms = time.count();
  if (ms < 0.9995) return three_digits(ms * 1000) + " µs";
  return ms < 999.5 ? three_digits(ms) + " ms" : three_digits(ms / 1000) + " s";
}

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

Html dash() { return Html::of(R"(<span class="quiet">–</span>)"); }

Html time_or_dash(std::optional<Millis> time) { return time ? kernel_time(*time) : dash(); }

Html speed_up_or_dash(const std::optional<SpeedUp>& gain) {
  if (!gain) return dash();
  const double uncertainty = gain->uncertainty.value_or(0);
  const Tone tone = gain->value >= 1.005 ? Tone::good : gain->value + uncertainty < 0.995 ? Tone::bad : Tone::quiet;
  Html value = Html::of(R"(<span class="{}">{}</span>)", name_of(tone), ratio_digits(gain->value) + "×");
  if (uncertainty == 0) return value;
  return Html::of(R"({} <span class="quiet">±&nbsp;{}</span>)", value, ratio_digits(uncertainty));
}

Html code(std::string_view text) { return Html::of("<code>{}</code>", text); }

Html config_code(std::span<const std::string> params, std::string_view config) {
  return config.empty() && params.empty() ? Html{"no parameters"} : code(with_names(params, config));
}

Html problem_key(std::string_view key) { return Html::of(R"(<span class="key">{}</span>)", with_plain_values(key)); }

Html command_block(std::string_view command) { return Html::of(R"(<pre class="command">{}</pre>)", command); }

std::string date_of(std::string_view moment) {
  return fmt::format("{} {} UTC", moment.substr(0, 10), moment.substr(11, 5));
}

Html badge(std::string_view word, Tone tone) {
  std::string shown{word};
  std::ranges::replace(shown, '_', ' ');
  return Html::of(R"(<span class="badge {}">{}</span>)", name_of(tone), shown);
}

Html note(const Html& words) { return Html::of(R"(<p class="note">{}</p>)", words); }

Html warning(const Html& words) { return Html::of(R"(<div class="card warn">{}</div>)", words); }

Html with_detail(const Html& first, const Html& detail) { return Html::of("{}<small>{}</small>", first, detail); }

Html heading(const Html& words) { return Html::of("<h2>{}</h2>\n", words); }

Html tiles(const std::vector<Tile>& all) {
  Html each;
  for (const auto& [label, value, detail] : all) {
    each += Html::of(R"(<div class="tile"><small>{}</small><b>{}</b><small>{}</small></div>)", label, value, detail);
  }
  return Html::of("<div class=\"tiles\">{}</div>\n", each);
}

void HtmlTable::add_row(const std::vector<Html>& cells) {
  Html row;
  for (std::size_t i = 0; i < columns_.size(); ++i)
    row += Html::of(R"(<td data-title="{}"{}>{}</td>)", columns_[i].title.words(), alignment(columns_[i]), cells.at(i));
  rows_ += Html::of("<tr>{}</tr>\n", row);
}

Html HtmlTable::html() const {
  if (rows_.empty()) return {};
  Html titles;
  for (const Column& column : columns_) titles += Html::of("<th{}>{}</th>", alignment(column), column.title);
  return Html::of("<div class=\"sheet\"><table><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table></div>\n", titles,
                  rows_);
}

}  // namespace tunefarm::dashboard
