// Sends changes to the API and follows their jobs, across a reload too.

// Every script has the same edition in its address, so that none is taken from an older cache.
const { bearing } = await import(`./page.js${new URL(import.meta.url).search}`);

// What this tab keeps for the present page, until it is closed.
export const kept = (name) => {
  const key = `picdex-${name}:${location.pathname}${location.search}`;
  return {
    get: () => JSON.parse(sessionStorage.getItem(key)),
    set: (value) => sessionStorage.setItem(key, JSON.stringify(value)),
    clear: () => sessionStorage.removeItem(key),
  };
};
const pending = kept("job");

export async function call(address, { method = "GET", secret, body } = {}) {
  const headers = { ...bearing(secret), "Content-Type": "application/json" };
  const reply = await fetch(address, { method, headers, body: JSON.stringify(body) }).catch(() => null);
  const content = await reply?.json().catch(() => null);
  if (!content) throw new Error("The server does not answer. Is it still running?");
  if (reply.ok) return content;
  const message = reply.status === 401 ? "The token is missing or out of date. Open or paste a new link." : content.detail;
  throw Object.assign(new Error(message.replace(/^(interests|tree|name): (?=[A-Z'"])/, "")), { status: reply.status });
}

// Resolves to the job once it is done, and fails if it does. `report` hears of it meanwhile.
export async function ended(job, report = () => {}) {
  for (let pause = 30; job.state === "waiting" || job.state === "running"; pause = Math.min(2 * pause, 400)) {
    report(job);
    await new Promise((resume) => setTimeout(resume, pause));
    job = await call(`/api/jobs/${job.id}`);
  }
  if (job.state === "failed") throw Object.assign(new Error(job.error), { status: job.state });
  return job;
}

// Shows the progress or failure of the job that `start` gives inside `place`. Resolves to the job if it worked.
export async function follow(place, start) {
  const [status, alert] = [place.querySelector(".job"), place.querySelector("[role=alert]")];
  const [bar, stage] = status.children;
  const setBusy = (busy) => {
    status.hidden = !busy;
    for (const button of place.querySelectorAll("button")) button.disabled = busy;
  };
  alert.hidden = true;
  setBusy(true);
  status.scrollIntoView({ block: "nearest" });
  try {
    const started = await start();
    pending.set({ id: started.id, place: place.id });
    const done = await ended(started, (job) => {
      stage.textContent = `${job.stage || (job.state === "waiting" ? "Waiting for its turn" : "Starting")}…`;
      if (job.total) Object.assign(bar, { max: job.total, value: job.done });
      else bar.removeAttribute("value");
    });
    pending.clear();
    return done;
  } catch (error) {
    // A reload breaks off the request as well, and the job must then be found again.
    if (error.status) pending.clear();
    if (error.status === 401) place.dispatchEvent(new Event("locked", { bubbles: true }));
    alert.textContent = error.message;
    alert.hidden = false;
    return null;
  } finally {
    setBusy(false);
  }
}

// The place and the job that this page was following before it was reloaded, if any.
export function interrupted() {
  const { id, place } = pending.get() ?? {};
  return id && { place, start: () => call(`/api/jobs/${id}`) };
}
