// The owner's controls. A page loads as a visitor's; its parts marked data-owned are then fetched again with the token.

const edition = new URL(import.meta.url).search;
const [{ TOKEN, bearing, settleAll }, { call, ended }] =
  await Promise.all(["page", "changes"].map((name) => import(`./${name}.js${edition}`)));

const secret = localStorage.getItem(TOKEN);
const byId = (id) => document.getElementById(id);
const view = new URLSearchParams(location.search).get("view") || "default";
const toast = Object.assign(document.createElement("div"), { className: "toast", hidden: true });
toast.setAttribute("role", "status");
let queue = Promise.resolve();
let unfinished = 0;

async function refresh(selector) {
  if (!document.querySelector(selector)) return;
  const reply = await fetch(location.href, { headers: bearing(secret) });
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const focused = document.activeElement?.id;
  if (!reply.ok && page.querySelector("main > .empty")) say(page.querySelector("main .empty p").textContent, { bad: true });
  for (const part of page.querySelectorAll(selector)) byId(part.id)?.replaceWith(part);
  settleAll();
  if (focused) byId(focused)?.focus();
}

export function say(message, { bad = false, undo } = {}) {
  const button = (text, act) => Object.assign(document.createElement("button"), { className: "button", textContent: text, onclick: act });
  toast.replaceChildren(Object.assign(document.createElement("span"), { textContent: message }));
  if (undo) toast.append(button("Undo", undo));
  toast.append(button("Close", () => (toast.hidden = true)));
  toast.classList.toggle("bad", bad);
  toast.hidden = false;
}

// One at a time and in order, however fast they are typed. Resolves to the images' ids, or to null after saying why not.
export function send(change) {
  unfinished += 1;
  return (queue = queue.then(async () => {
    try {
      const job = await call("/api/corrections", { method: "POST", secret, body: { view, ...change } });
      await ended(job);
      return job.ids;
    } catch (error) {
      say(error.message.replace(/^\w+: /, ""), { bad: true });
      return null;
    } finally {
      unfinished -= 1;
    }
  }));
}
export const allSent = () => queue;
addEventListener("beforeunload", (event) => unfinished && event.preventDefault());

// The listed class that was typed: by its path, its own name, or any part that only one has.
export function chosenClass(input) {
  const folded = (text) => text.toLowerCase().replace(/\s*[>›]\s*/g, ">").trim();
  const typed = folded(input.value);
  const tests = [(path) => path === typed, (path) => path.endsWith(`>${typed}`), (path) => path.includes(typed)];
  const found = tests.map((test) => [...input.list.options].filter(({ value }) => test(folded(value)))).find(({ length }) => length);
  if (found?.length === 1) return { id: found[0].dataset.id, path: found[0].value.replaceAll(" > ", " › ") };
  input.setCustomValidity(found ? "Several classes fit: choose one from the list." : "No class has this name: choose one from the list.");
  input.reportValidity();
  input.addEventListener("input", () => input.setCustomValidity(""), { once: true });
  return null;
}

async function correct(control, change) {
  const id = control.closest("[data-id]")?.dataset.id;
  const images = control.closest("#selection") ? selecting.selected() : { ids: [id] };
  if (images.ids?.length === 0) return say("Select some images first.", { bad: true });
  await apply({ ...images, ...change });
}

async function apply(change) {
  say("Saving…");
  const ids = await send(change);
  if (!ids) return;
  const images = ids.length === 1 ? "1 image" : `${ids.length.toLocaleString("en")} images`;
  await refresh("[data-live]").catch(() => {});
  selecting?.restore();
  const { search, ...named } = change;
  if (change.undo) say(`Undone for ${images}.`);
  else say(`Corrected ${images}.`, { undo: ids.length ? () => apply({ ...named, ids, undo: true }) : null });
}

document.addEventListener("click", ({ target }) => {
  const control = target.closest("[data-change]");
  if (control) correct(control, JSON.parse(control.dataset.change));
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-correct]")) return;
  event.preventDefault();
  const input = event.target.querySelector("input");
  const value = input.list ? chosenClass(input)?.id : input.value;
  if (value) correct(event.target, { [event.submitter.name]: [value] });
});

let selecting;
export async function start() {
  if (!(await call("/api/token", { secret })).is_owner) return;
  const style = Object.assign(document.createElement("link"), { rel: "stylesheet", href: `/static/correcting.css${edition}` });
  await new Promise((loaded) => document.head.append(Object.assign(style, { onload: loaded, onerror: loaded })));
  document.body.append(toast);
  // Before its button is there, so that no click on that is lost.
  if (byId("tools")) selecting = await import(`./selecting.js${edition}`);
  await refresh("[data-owned]");
  byId("to-review")?.removeAttribute("hidden");
  if (document.querySelector(".cards")) await import(`./reviewing.js${edition}`);
}
