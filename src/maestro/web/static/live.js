// Keeping a served page up to date. The server says when any log changes.
const AT_END_PX = 8;
const RETRY_MS = 2000;
let events = null;
let isRefreshing = false;
let isDue = false;

function replacePage(page) {
  $("main").replaceWith($("main", page));
  document.title = page.title;
}

// Shows the notice of a slow page until the page itself has come.
async function awaitPage() {
  const { page } = await fetchPage(location.href, (notice) => $(".waiting").replaceWith(notice));
  $(".sections").replaceWith($(".sections", page));
  replacePage(page);
}

// Draws the page again, keeping what the reader has opened and where they are.
async function redraw() {
  const { page, ok } = await fetchPage(location.href);
  if (!ok) return;
  const place = currentPlace();
  if (scrollY > 0 && innerHeight + scrollY >= document.body.scrollHeight - AT_END_PX) place.y = Infinity;
  const lists = $$("aside > nav").map((list) => list.scrollTop);
  for (const slot of $$(".filled").filter((one) => fillings.has(one))) {
    const holder = page.getElementById(slot.parentElement.id);
    if (holder) $(":scope > .filled", holder)?.replaceWith(slot);
  }
  replacePage(page);
  $$("aside > nav").forEach((list, number) => (list.scrollTop = lists[number] ?? 0));
  for (const card of $$("section[data-src]")) fill(card);
  await returnTo({ ...place, y: Math.min(place.y, document.body.scrollHeight) });
}

async function refresh() {
  isDue = true;
  if (isRefreshing) return;
  // Redrawing would take away a selection, or the focus from a field or a chart.
  const isInUse = document.activeElement.matches(".filters *, [data-tip]") || !getSelection().isCollapsed;
  isRefreshing = true;
  try {
    if (isInUse) {
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    } else {
      isDue = false;
      const { state, task } = $("main").dataset;
      const answer = await fetch(`/state?id=${encodeURIComponent(task)}`);
      if (answer.ok && (await answer.text()) !== state) await redraw();
    }
  } catch {
    isDue = false; // the stream of events fails too, and says so
  }
  isRefreshing = false;
  if (isDue) refresh();
}

// A browser allows few connections to one server, so only a page in view keeps one.
function listen(wanted = !document.hidden) {
  events?.close();
  if (!wanted || !$("main").dataset.state) return;
  events = new EventSource("/events");
  events.onmessage = refresh;
  events.onopen = () => ($("#stale").hidden = true);
  events.onerror = () => setTimeout(() => ($("#stale").hidden = events.readyState === EventSource.OPEN), RETRY_MS);
}
