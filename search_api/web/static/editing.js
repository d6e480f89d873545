// "My directory": sends changes to the API, and follows their jobs.

const TOKEN = "picdex-token";
const byId = (id) => document.getElementById(id);
const view = new URLSearchParams(location.search).get("edit");
const KEY = `picdex-key:${view}`;
let secret = localStorage.getItem(TOKEN);

// A private directory's key comes after the #, which is sent to no server, and moves to this origin's storage.
const givenKey = new URLSearchParams(location.hash.slice(1)).get("key");
if (givenKey) history.replaceState(null, "", location.pathname + location.search);
addEventListener("hashchange", () => location.hash.startsWith("#key=") && location.reload());

// This page as the holder of a token or key sees it; null if the server does not answer.
async function pageFor(bearer) {
  const reply = await fetch(location.href, { headers: { Authorization: `Bearer ${bearer}` } }).catch(() => null);
  return reply && new DOMParser().parseFromString(await reply.text(), "text/html");
}

// Hidden classes and private directories are in no page that a visitor can load, so they are fetched.
async function unlockWith(storedAs, bearer) {
  const page = bearer && (await pageFor(bearer));
  if (!page || page.querySelector("[data-locked]")) return false;
  secret = bearer;
  localStorage.setItem(storedAs, bearer);
  if (byId("create")) {
    byId("directories").replaceWith(page.getElementById("directories") ?? "");
  } else {
    document.title = page.title;
    byId("content").replaceWith(page.getElementById("content"));
    if (byId("edit")) setUpEditing(document.querySelector(".workbench").dataset.address);
  }
  return true;
}

function setUpUnlocking(form) {
  onSubmit(form, async ({ token }) => {
    const given = decodeURIComponent(token.trim().split(/token=|#key=/).pop());
    form.hidden = await unlockWith(token.includes("#key=") ? KEY : TOKEN, given);
    form.querySelector("[role=alert]").hidden = form.hidden;
  });
}

function onSubmit(form, handle) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handle(Object.fromEntries(new FormData(form)));
  });
}

async function call(address, options) {
  const reply = await fetch(address, options).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  const content = await reply.json();
  if (reply.status === 401) {
    byId("unlock").hidden = false;
    throw new Error("The token is missing or out of date. Paste the link that picdex serve printed, at the top of this page.");
  }
  if (!reply.ok) throw new Error(content.detail);
  return content;
}

// Shows the change's progress or failure inside `place`, and resolves to whether it worked.
async function change(place, method, address, body) {
  const [status, alert] = [place.querySelector(".job"), place.querySelector("[role=alert]")];
  const [bar, stage] = status.children;
  const setBusy = (busy) => {
    status.hidden = !busy;
    for (const button of place.querySelectorAll("button")) button.disabled = busy;
  };
  alert.hidden = true;
  setBusy(true);
  try {
    const headers = { "Authorization": `Bearer ${secret}`, "Content-Type": "application/json" };
    let job = await call(address, { method, headers, body: JSON.stringify(body) });
    while (job.state === "waiting" || job.state === "running") {
      stage.textContent = `${job.stage || (job.state === "waiting" ? "Waiting for its turn" : "Starting")}…`;
      if (job.total) Object.assign(bar, { max: job.total, value: job.done });
      else bar.removeAttribute("value");
      await new Promise((resume) => setTimeout(resume, 250));
      job = await call(`/api/jobs/${job.id}`);
    }
    if (job.state === "failed") throw new Error(job.error);
    return true;
  } catch (error) {
    alert.textContent = error.message;
    alert.hidden = false;
    return false;
  } finally {
    setBusy(false);
  }
}

function setUpCreating(form) {
  const showHint = () => {
    const { hint, example } = form.querySelector("[name=kind]:checked").dataset;
    byId("hint").textContent = hint;
    form.elements.lines.placeholder = example;
  };
  showHint();
  form.addEventListener("change", showHint);
  onSubmit(form, async ({ name, kind, lines, isPrivate }) => {
    // Interests on a single line are a list, as people write one in a sentence.
    const isOneLine = kind === "terms" && !lines.trim().includes("\n");
    const items = lines.split(isOneLine ? /[,;，、]/ : /\r?\n/).filter((item) => item.trim());
    if (await change(form, "POST", "/api/views", { name: name.trim(), [kind]: items, private: Boolean(isPrivate) })) {
      location.assign(`/my?${new URLSearchParams({ edit: name.trim() })}`);
    }
  });
}

function setUpEditing(address) {
  const dialog = byId("edit");
  const field = (name) => dialog.querySelector(`[name=${name}]`);
  const parentOf = (row) => row.parentElement.closest("[data-id]");
  const pathOf = (row) => (parentOf(row) ? `${pathOf(parentOf(row))} › ` : "") + row.dataset.name;
  let edited;

  setUpUnlocking(byId("unlock"));
  for (const link of document.querySelectorAll("#access input")) link.value = location.origin + link.dataset.address;
  byId("access")?.addEventListener("click", async ({ target }) => {
    const { private: isPrivate, question } = target.dataset;
    if (!isPrivate || (question && !confirm(question))) return;
    if (await change(byId("access"), "PATCH", address, { private: isPrivate === "true" })) {
      location.replace(`/my?edit=${address.split("/").pop()}`);
    }
  });

  byId("classes")?.addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    edited = target.closest("[data-id]");
    const others = [...document.querySelectorAll("#classes [data-id]")].filter((row) => !edited.contains(row));
    const options = () => others.map((row) => new Option(pathOf(row), row.dataset.id));
    byId("edit-title").textContent = field("name").value = edited.dataset.name;
    field("into").replaceChildren(new Option("Choose a class", ""), ...options());
    field("parent").replaceChildren(new Option("The top level", ""), ...options());
    field("parent").value = parentOf(edited)?.dataset.id ?? "";
    dialog.querySelector("[data-action=hide]").hidden = "hidden" in edited.dataset;
    dialog.querySelector("[data-action=show]").hidden = !("hidden" in edited.dataset);
    dialog.querySelector("[role=alert]").hidden = true;
    dialog.showModal();
    field("name").select();
  });

  for (const form of dialog.querySelectorAll("[data-action]")) {
    onSubmit(form, async (fields) => {
      const edit = { action: form.dataset.action, ...fields };
      if (await change(dialog, "PATCH", `${address}/categories/${edited.dataset.id}`, edit)) location.reload();
    });
  }

  byId("ask-delete")?.addEventListener("click", () => byId("delete").showModal());
  onSubmit(byId("really-delete"), async () => {
    if (await change(byId("delete"), "DELETE", address)) location.replace("/my");
  });
}

const unlock = byId("unlock");
setUpUnlocking(unlock);
if (byId("create")) setUpCreating(byId("create"));
unlock.hidden =
  (await unlockWith(KEY, givenKey)) || (await unlockWith(TOKEN, secret)) || (await unlockWith(KEY, localStorage.getItem(KEY)));
