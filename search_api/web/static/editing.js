// "My directory": unlocks the page, and sets up its forms.

const edition = new URL(import.meta.url).search;
const [{ TOKEN, bearing, tokenChecked, warn }, { call, follow, interrupted, kept }, { given, setUpPasting }] =
  await Promise.all(["page", "changes", "pasting"].map((name) => import(`./${name}.js${edition}`)));

const [KEY, TITLE] = ["picdex-key:", "picdex-title:"];
const WRONG = "That token or key is wrong, or out of date.";
const byId = (id) => document.getElementById(id);
const view = new URLSearchParams(location.search).get("edit");
const editLink = (name) => `/my?${new URLSearchParams({ edit: name })}`;
let secret;

// A private directory's key comes after the #, which is sent to no server, and moves to this origin's storage.
const givenKey = new URLSearchParams(location.hash.slice(1)).get("key");
if (givenKey) history.replaceState(null, "", location.pathname + location.search);
addEventListener("hashchange", () => location.hash.startsWith("#key=") && location.reload());

function remember(link, key, title) {
  localStorage.setItem(KEY + link, key);
  localStorage.setItem(TITLE + link, title);
}

function onSubmit(form, handle) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handle(Object.fromEntries(new FormData(form)));
  });
}

// Hidden classes and private directories are in no page that a visitor can load, so they are fetched.
async function unlockWith(bearer) {
  const reply = bearer && (await fetch(location.href, { headers: bearing(bearer) }).catch(() => null));
  if (!reply || !(reply.ok || reply.status === 404)) return false;
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (page.querySelector("[data-locked]")) return false;
  secret = bearer;
  document.title = page.title;
  const typed = byId("create")?.contains(document.activeElement) && document.activeElement.name;
  if (byId("create")?.elements.lines.value || typed) kept("draft").set(Object.fromEntries(new FormData(byId("create"))));
  byId("content").replaceChildren(...document.querySelectorAll(".banner"), ...page.getElementById("content").children);
  if (byId("create")) setUpCreating(byId("create"));
  if (byId("edit")) setUpEditing(document.querySelector(".workbench").dataset.address);
  if (typed) byId("create").querySelector(`[name=${typed}]`)?.focus();
  return true;
}

// A token or key is stored only once it has worked, so a wrong one never replaces a good one.
async function offer(bearer) {
  if (!(await unlockWith(bearer))) return false;
  if ((await call("/api/token", { secret: bearer })).is_owner) localStorage.setItem(TOKEN, bearer);
  else remember(view, bearer, document.querySelector("h1").textContent);
  return true;
}

function setUpUnlocking(form) {
  onSubmit(form, async ({ token }) => {
    const pasted = URL.canParse(token.trim()) ? new URL(token.trim()) : null;
    const key = new URLSearchParams(pasted?.hash.slice(1)).get("key");
    const edit = pasted?.searchParams.get("edit");
    if (key && edit && edit !== view) return location.assign(`${editLink(edit)}#${new URLSearchParams({ key })}`);
    document.querySelector(".banner")?.remove();
    if (await offer(key ?? pasted?.searchParams.get("token") ?? token.trim())) return;
    Object.assign(form.querySelector("[role=alert]"), { hidden: false, textContent: WRONG });
  });
}

async function listOwn(section) {
  const links = Object.keys(localStorage).filter((name) => name.startsWith(`${KEY}~`)).map((name) => name.slice(KEY.length));
  const titleOf = (link) => localStorage.getItem(TITLE + link) ?? "Private directory";
  for (const link of links.sort((one, other) => titleOf(one).localeCompare(titleOf(other)))) {
    // It may have been deleted elsewhere, or still be in the making.
    if (!(await fetch(`/api/views/${link}`).catch(() => null))?.ok) continue;
    const row = section.querySelector("template").content.cloneNode(true);
    const [browse, edit] = row.querySelectorAll("a");
    Object.assign(browse, { href: `/?${new URLSearchParams({ view: link })}`, textContent: titleOf(link) });
    Object.assign(edit, { href: editLink(link), ariaLabel: `Edit ${titleOf(link)}` });
    section.querySelector("ul").append(row);
    section.hidden = false;
  }
}

async function finishCreating(start) {
  const job = await follow(byId("create"), start);
  if (!job) return;
  kept("draft").clear();
  location.assign(editLink(job.view));
}

function setUpCreating(form) {
  setUpPasting(form, secret);
  if (!secret) listOwn(byId("own"));
  onSubmit(form, ({ name, isPrivate }) =>
    finishCreating(async () => {
      const body = { name, ...given(form), private: Boolean(isPrivate) };
      const job = await call("/api/views", { method: "POST", secret, body });
      if (job.key) remember(job.view, job.key, name.trim());
      return job;
    }),
  );
}

async function finishEditing(place, start) {
  if (!(await follow(place, start))) return;
  if (place.id === "delete") {
    for (const prefix of [KEY, TITLE]) localStorage.removeItem(prefix + view);
    return location.replace("/my");
  }
  if (place.id === "revise" || place.id === "history") kept("draft").clear();
  // A change of access may end the link that this page was opened by.
  if (place.id === "access") return location.replace(`/my?edit=${place.closest("[data-address]").dataset.address.split("/").pop()}`);
  if (!(await unlockWith(secret))) return location.reload();
  byId("history")?.querySelector("button")?.focus({ preventScroll: true });
}

function setUpEditing(address) {
  const change = (place, method, path, body) => finishEditing(place, () => call(address + path, { method, secret, body }));

  for (const link of document.querySelectorAll("#access input")) {
    link.value = location.origin + link.dataset.address;
    link.addEventListener("focus", () => link.select());
  }
  byId("access")?.addEventListener("click", ({ target }) => {
    const { private: isPrivate, question } = target.dataset;
    if (isPrivate && (!question || confirm(question))) change(byId("access"), "PATCH", "", { private: isPrivate === "true" });
  });
  byId("history").querySelector("button")?.addEventListener("click", () => change(byId("history"), "POST", "/undo"));
  const revise = byId("revise");
  if (revise) {
    setUpPasting(revise, secret);
    onSubmit(revise, () => change(revise, "PUT", "/recipe", given(revise)));
  }
  setUpClassDialog(byId("edit"), (id, edit) => change(byId("edit"), "PATCH", `/categories/${id}`, edit));
  byId("ask-delete")?.addEventListener("click", () => byId("delete").showModal());
  onSubmit(byId("really-delete"), () => change(byId("delete"), "DELETE", ""));
}

function setUpClassDialog(dialog, send) {
  const field = (name) => dialog.querySelector(`[name=${name}]`);
  const parentOf = (row) => row.parentElement.closest("[data-id]");
  const pathOf = (row) => (parentOf(row) ? `${pathOf(parentOf(row))} › ` : "") + row.dataset.name;
  const isHidden = (row) => Boolean(row?.closest("[data-hidden]"));
  let edited;

  byId("classes")?.addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    edited = target.closest("[data-id]");
    const others = [...document.querySelectorAll("#classes [data-id]")].filter((row) => !edited.contains(row));
    const options = () => others.map((row) => new Option(pathOf(row) + (isHidden(row) ? " (hidden)" : ""), row.dataset.id));
    byId("edit-title").textContent = field("name").value = edited.dataset.name;
    field("into").replaceChildren(new Option("Choose a class", ""), ...options());
    field("parent").replaceChildren(new Option("The top level", ""), ...options());
    field("parent").value = parentOf(edited)?.dataset.id ?? "";
    dialog.querySelector("[data-action=hide]").hidden = "hidden" in edited.dataset;
    dialog.querySelector("[data-action=show]").hidden = !("hidden" in edited.dataset);
    dialog.querySelector("[role=alert]").hidden = byId("into-hidden").hidden = true;
    dialog.showModal();
    field("name").select();
  });
  dialog.addEventListener("change", ({ target }) => {
    if (!target.matches("select")) return;
    byId("into-hidden").hidden = !isHidden(byId(`class-${target.value}`));
    target.form.after(byId("into-hidden"));
  });
  for (const form of dialog.querySelectorAll("[data-action]")) {
    onSubmit(form, (fields) => send(edited.dataset.id, { action: form.dataset.action, ...fields }));
  }
}

function resume({ place: id, start }) {
  const place = byId(id);
  if (id === "create") return finishCreating(start);
  if (place?.matches("dialog")) place.showModal();
  if (place) finishEditing(place, start);
}

const unlock = byId("unlock");
setUpUnlocking(unlock);
if (byId("create")) setUpCreating(byId("create"));
// The server was restarted since this page was unlocked: the reloaded page asks for the new token, and has the text.
addEventListener("locked", () => secret && location.reload());
await tokenChecked;

const saved = [localStorage.getItem(TOKEN), localStorage.getItem(KEY + view)];
if (!(givenKey && (await offer(givenKey)))) {
  const isOpen = (await unlockWith(saved[0])) || (await unlockWith(saved[1]));
  unlock.hidden = isOpen;
  if (givenKey) warn(`The key in that link is wrong or out of date.${isOpen ? " The one that this browser had still works." : ""}`);
  else if (!isOpen && saved.some(Boolean) && !document.querySelector(".banner")) {
    warn("The token or key that this browser had is out of date. Open or paste a new link.");
  }
}
if (interrupted()) resume(interrupted());
document.body.dataset.ready = "";
