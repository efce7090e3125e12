#include "coordinator/dashboard/sections.h"

namespace tunefarm::dashboard {

std::string_view stylesheet() {
  return R"css(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1c2430; --soft: #5d6878; --line: #e2e6ec;
  --accent: #2563c9; --before: #aab4c3; --good: #17794b; --warn: #9a6206; --bad: #bf3535; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161c; --card: #1a2029; --ink: #e2e7ee; --soft: #97a3b4; --line: #2b3441;
    --accent: #6ea8fe; --before: #5b6779; --good: #56c78f; --warn: #e3b04f; --bad: #f28080; }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.5 Inter, system-ui, sans-serif; }
a { color: var(--accent); text-decoration: none; }
a:hover { text-decoration: underline; }
header { background: var(--card); border-bottom: 1px solid var(--line); }
header nav, header p, main { max-width: 1180px; margin: 0 auto; padding: 12px 24px; }
header nav { display: flex; flex-wrap: wrap; gap: 4px 22px; align-items: baseline; }
header b { font-size: 16px; }
#stamp { margin-left: auto; }
header p { padding-top: 0; }
#stamp.stale { color: var(--warn); font-weight: 600; }
body:has(.stale) main { opacity: 0.6; }
main { padding-bottom: 48px; }
h1 { font-size: 22px; margin: 12px 0 14px; }
h2 { font-size: 16px; margin: 28px 0 10px; }
h3, figcaption { font-size: 14px; font-weight: 600; margin: 0 0 6px; }
h1, h2, h3, p, .tile, .card, .trail, td code, .key { overflow-wrap: anywhere; }
h1 .badge { margin: 0 4px; vertical-align: middle; }
h3 .badge, h3 > a { margin-right: 4px; }
p { margin: 8px 0; }
small, .note, .trail, #stamp { color: var(--soft); font-size: 12.5px; font-weight: 400; }
.trail { margin-top: 8px; }
code, pre { font: 12.5px/1.5 ui-monospace, "DejaVu Sans Mono", monospace; }
pre { margin: 8px 0 0; padding: 8px 12px; max-height: 26em; overflow: auto; white-space: pre-wrap;
  overflow-wrap: anywhere; background: var(--page); border-radius: 6px; }
pre.command { user-select: all; background: none; border: 1px dashed var(--line); }
.card, .tile, figure, .sheet { background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.card, .tile, figure { margin: 0; padding: 12px 16px; }
.card, .sheet, .tiles, .plots { margin: 12px 0; }
.card.warn { border-left: 3px solid var(--warn); color: inherit; }
.tiles, .plots { display: grid; gap: 12px; grid-template-columns: repeat(auto-fit, minmax(170px, 1fr)); }
.plots { grid-template-columns: repeat(auto-fit, minmax(min(100%, 420px), 1fr)); }
.tile b { display: block; font-size: 24px; font-weight: 600; line-height: 1.35; }
.sheet { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 7px 12px; text-align: left; }
th { color: var(--soft); font-size: 12.5px; font-weight: 500; white-space: nowrap; }
td { border-top: 1px solid var(--line); }
td small { display: block; }
td { overflow-wrap: anywhere; }
.number { text-align: right; white-space: nowrap; }
.good { color: var(--good); } .warn { color: var(--warn); } .bad { color: var(--bad); }
.busy { color: var(--accent); } .quiet { color: var(--soft); }
.badge { padding: 1px 8px; border-radius: 10px; font-size: 12px; font-weight: 500; white-space: nowrap;
  background: color-mix(in srgb, currentColor 13%, transparent); }
.chip { display: inline-block; margin: 1px 6px 1px 0; padding: 0 8px; background: var(--page); border-radius: 5px; }
form, .pager { display: flex; flex-wrap: wrap; gap: 12px; align-items: baseline; }
input, button { padding: 5px 12px; font: inherit; color: inherit; background: var(--card);
  border: 1px solid var(--line); border-radius: 6px; }
input { flex: 0 1 26em; min-width: 0; }
svg.plot { display: block; width: 100%; max-height: 300px; }
svg.bar { display: inline-block; vertical-align: middle; }
svg text { fill: var(--soft); font-size: 11.5px; }
svg text.label { fill: var(--ink); stroke: var(--card); stroke-width: 4px; paint-order: stroke; }
svg .grid { stroke: var(--line); } svg .axis { stroke: var(--before); }
svg .mark { stroke: var(--soft); stroke-dasharray: 4 4; }
svg .best { stroke: var(--accent); stroke-width: 2; fill: none; }
svg .dots { stroke: var(--before); stroke-width: 5; stroke-linecap: round; }
svg .before { fill: var(--before); } svg .after { fill: var(--accent); } svg .track { fill: var(--line); }
@media screen and (max-width: 960px) {
  header nav, header p, main { padding-inline: 12px; }
  thead { display: none; }
  table, tbody, td { display: block; }
  tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(140px, 1fr)); padding: 6px 0; }
  tr + tr { border-top: 1px solid var(--line); }
  td, td.number { padding: 4px 12px; border: 0; text-align: left; white-space: normal; overflow-wrap: anywhere; }
  td:has(.key, code) { grid-column: 1 / -1; }
  td:empty { display: none; }
  td::before { content: attr(data-title); display: block; color: var(--soft); font-size: 12.5px; }
  svg.bar { max-width: 100%; }
}
@media print { .card, figure, .tiles, tr { break-inside: avoid; } }
)css";
}

Html inline_stylesheet() {
  Html style;
  style.markup_ = fmt::format("<style>{}</style>", stylesheet());
  return style;
}

// Unlike a reload, this changes only what differs. So what is typed, focused, selected or scrolled to stays, and so
// does the last page when the server has gone.
std::string_view live_script() {
  return R"js(
// The cookie has the token now, and an address that is copied or shown on a screen should not.
const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

/** @type {(shown: Node, fresh: Node) => void} */
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!(shown instanceof Element && fresh instanceof Element) || shown.tagName !== fresh.tagName) {
    shown.parentNode.replaceChild(fresh, shown);
    return;
  }
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const {name, value} of fresh.attributes) shown.setAttribute(name, value);
  const [old, now] = [[...shown.childNodes], [...fresh.childNodes]];
  now.forEach((child, at) => (at < old.length ? update(old[at], child) : shown.append(child)));
  old.slice(now.length).forEach((child) => child.remove());
}

/** @type {(url: string, patience: number) => Promise<string>} */
async function ask(url, patience) {
  const response = await fetch(url, {signal: AbortSignal.timeout(patience)});
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

/** @type {() => Promise<void>} */
const sleep = () => new Promise((wake) => setTimeout(wake, 2000));

/** @type {() => Promise<void>} */
async function follow() {
  for (let due = 0; document.querySelector("main.live"); ) {
    try {
      const cue = await ask("/pause", 6000);
      if (cue === "gone") throw new Error(cue);
      if (cue === "crowded") await sleep();
      const started = performance.now();
      if (cue !== "last_look" && (document.hidden || started < due)) continue;
      update(document.body, new DOMParser().parseFromString(await ask(location.href, 15000), "text/html").body);
      // A page that is slow to make is asked for less often.
      due = started + 10 * Math.min(performance.now() - started, 3000);
    } catch {
      const stamp = document.querySelector("#stamp");
      stamp.className = "stale";
      stamp.textContent = "stale: no answer" + (stamp.dataset.time && " since " + stamp.dataset.time);
      await sleep();
    }
  }
}
follow();
)js";
}

}  // namespace tunefarm::dashboard
