"use strict";
// Keys, tabs, folding and live updates. All HTML comes from the templates, already escaped.
const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const offline = document.body.classList.contains("offline");
const POLL_MS = 2000;
let shown = ""; // the query of the page on screen

function remembered(theme) {
  try {
    if (theme) localStorage.setItem("theme", theme);
    return localStorage.getItem("theme");
  } catch {
    return theme; // a file opened from disk may have no storage
  }
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const now = document.documentElement.dataset.theme || system;
  document.documentElement.dataset.theme = remembered(now === "dark" ? "light" : "dark");
}

async function fetchText(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response.text();
}

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

// Fills a sub-agent's fold or the failures tab when it is first opened.
async function fill(holder) {
  const slot = $(":scope > .filled", holder);
  if (!slot || slot.dataset.done) return;
  slot.dataset.done = "yes";
  if (offline) {
    slot.append($(`#${holder.dataset.copy} > .steps`).cloneNode(true));
  } else {
    if (!slot.firstChild) slot.textContent = "Reading…";
    try {
      slot.replaceChildren(...parse(await fetchText(holder.dataset.src)).body.childNodes);
    } catch (error) {
      slot.textContent = `This could not be loaded: ${error.message}.`;
      delete slot.dataset.done;
    }
  }
  for (const copy of $$("[id]", slot)) copy.removeAttribute("id");
}

function selectTab(tab) {
  for (const one of $$("[role=tab]")) {
    one.setAttribute("aria-selected", one === tab);
    document.getElementById(one.getAttribute("aria-controls")).hidden = one !== tab;
  }
  fill(document.getElementById(tab.getAttribute("aria-controls")));
}

function mark(item, scroll = true) {
  $(".here")?.classList.remove("here");
  item.classList.add("here");
  item.tabIndex = -1;
  item.focus({ preventScroll: true });
  if (scroll) item.scrollIntoView({ block: item.offsetHeight > innerHeight - 90 ? "start" : "nearest" });
}

function move(by) {
  const items = $$("[data-nav]").filter((item) => item.checkVisibility());
  const at = items.indexOf($(".here"));
  const next = at < 0 ? items.find((item) => item.getBoundingClientRect().bottom > 64) : items[at + by];
  if (next) mark(next);
  else if (at >= 0) $(by > 0 ? "a[rel=next]" : "a[rel=prev]")?.click();
}

function openMarked() {
  const item = $(".here");
  if (!item) return;
  if (!item.matches(".step")) return $("a", item)?.click();
  const folds = $$(":scope > details:not(.aside)", item);
  const open = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = open;
}

// Shows what the address's fragment names: a tab, an agent, a step, a file or some calls.
function reveal() {
  const id = location.hash.slice(1);
  const tab = document.getElementById(`tab-${id}`);
  if (tab) selectTab(tab);
  const target = document.getElementById(offline && id.startsWith("c-") ? "calls" : id);
  if (offline && (target?.closest("[data-view]") || !id || !$("[data-view][hidden]"))) {
    const view = target?.closest("[data-view]") || $("[data-view]");
    for (const one of $$("[data-view]")) one.hidden = one !== view;
    for (const row of $$("[data-node]")) row.ariaCurrent = row.dataset.node === view.id ? "true" : null;
    for (const row of $$("[data-in]")) row.hidden = !row.dataset.in.split(" ").includes(id);
  }
  if (!target) return;
  if (target.matches("details")) target.open = true;
  const item = target.closest("[data-nav]");
  if (item) mark(item, false);
  if (item) target.scrollIntoView();
  else if (target.matches("[data-view]")) showReading();
}

function showReading() {
  const top = $("#reading").getBoundingClientRect().top;
  if (top < 0 || top > innerHeight - 200) $("#reading").scrollIntoView();
}

// Loads a page in place, keeping what the reader has opened and where they are.
async function swap(url, live) {
  const fresh = parse(await fetchText(url));
  if (live && url !== location.href) return;
  const place = (fold) => `${fold.closest("[id]").id} ${fold.className} ${fold.dataset.copy}`;
  const opened = new Map(live ? $$("main details[open]").map((fold) => [place(fold), fold]) : []);
  const [tab, here] = [$("[role=tab][aria-selected=true]")?.id, $$("[data-nav]").indexOf($(".here"))];
  const scrolled = $$("#tree, [role=tabpanel]").map((one) => [one.id, one.scrollTop]);
  const atEnd = scrollY > 0 && innerHeight + scrollY >= document.body.scrollHeight - 8;
  const [y, typing] = [scrollY, document.activeElement.matches("input")];
  $("main").replaceWith($("main", fresh));
  document.title = fresh.title;
  for (const fold of $$("main details")) {
    const before = opened.get(place(fold));
    if (before?.matches(".delegate")) $(".filled", fold).append(...$(".filled", before).childNodes);
    if (before) fold.open = true;
  }
  if (tab) selectTab(document.getElementById(tab));
  for (const [id, top] of scrolled) document.getElementById(id).scrollTop = top;
  scrollTo(0, live && atEnd ? document.body.scrollHeight : y);
  if (live && !typing && $$("[data-nav]")[here]) mark($$("[data-nav]")[here], false);
}

async function follow(link) {
  try {
    await swap(link.href, false);
  } catch {
    return location.assign(link.href);
  }
  history.pushState(null, "", link.href);
  shown = location.search;
  $("#tree [aria-current] a")?.focus({ preventScroll: true });
  showReading();
  const steps = $$("#reading [data-nav]");
  if (link.rel && steps.length) mark(steps.at(link.rel === "prev" ? -1 : 0));
}

async function poll() {
  const { state, task } = $("main").dataset;
  const busy = document.hidden || document.activeElement.matches(".filters *") || !getSelection().isCollapsed;
  try {
    if (!busy && (await fetchText(`/state?id=${encodeURIComponent(task)}`)) !== state) {
      await swap(location.href, true);
    }
    $("#stale").hidden = true;
    setTimeout(poll, POLL_MS);
  } catch {
    $("#stale").hidden = false;
    setTimeout(poll, 5 * POLL_MS);
  }
}

function findNext(words) {
  const hits = $$(".step[id]").filter((step) => step.textContent.toLowerCase().includes(words.toLowerCase()));
  const next = hits[(hits.indexOf($(".here")) + 1) % hits.length];
  if (!words || !next) return $("#search").select();
  history.replaceState(null, "", `#${next.id}`);
  reveal();
  $("#search").focus({ preventScroll: true });
}

addEventListener("click", (event) => {
  const [tab, link] = [event.target.closest("[role=tab]"), event.target.closest("a[data-soft]")];
  if (tab) selectTab(tab);
  if (event.target.closest("#theme")) switchTheme();
  if (link && !offline && !(event.metaKey || event.ctrlKey || event.shiftKey)) {
    event.preventDefault();
    follow({ href: link.getAttribute("href"), rel: link.getAttribute("rel") });
  }
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") return document.activeElement.blur();
  if (event.target.matches("input, select") || event.metaKey || event.ctrlKey || event.altKey) return;
  const actions = { j: () => move(1), k: () => move(-1), o: openMarked, "/": () => $("#search").select() };
  const action = event.key === "Enter" && event.target.matches(".here") ? openMarked : actions[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
});

addEventListener("toggle", (event) => event.target.open && fill(event.target), true);
addEventListener("change", (event) => event.target.matches(".filters select") && event.target.form.submit());
addEventListener("hashchange", reveal);
if (remembered()) document.documentElement.dataset.theme = remembered();
if (offline) {
  $("[role=search]").addEventListener("submit", (event) => {
    event.preventDefault();
    findNext($("#search").value);
  });
} else {
  const address = new URL(location.href);
  address.searchParams.delete("token"); // the cookie has it now, so links can be passed around
  history.replaceState(null, "", address);
  shown = location.search;
  addEventListener("popstate", () => shown !== location.search && location.reload());
  if ($("main").dataset.state) setTimeout(poll, POLL_MS);
}
reveal();
