// Small comforts on every page. Searching and browsing work without them.

export const TOKEN = "picdex-token";
const OFFERED = "picdex-offered-token";

// The token moves from the printed link to this origin's storage, so that a copied address never carries it.
const address = new URL(location);
if (address.searchParams.has("token")) {
  sessionStorage.setItem(OFFERED, address.searchParams.get("token"));
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

export function warn(message) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad banner", textContent: message });
  notice.setAttribute("role", "alert");
  document.querySelector(".banner")?.remove();
  document.querySelector("main").prepend(notice);
}

// A header cannot hold other signs, and no token has them.
export const bearing = (secret) => (secret ? { Authorization: `Bearer ${secret.replace(/[^ -~]/g, "?")}` } : {});

// It replaces the stored token only once the server has accepted it. If the page is left first, the next one asks.
async function checkOfferedToken() {
  const offered = sessionStorage.getItem(OFFERED);
  const reply = offered && (await fetch("/api/token", { headers: bearing(offered) }));
  if (!reply) return;
  if (reply.ok && (await reply.json()).is_owner) localStorage.setItem(TOKEN, offered);
  else warn("The token in that link is wrong or out of date, so it was not kept. Each start of picdex serve prints a new link.");
  sessionStorage.removeItem(OFFERED);
}
export const tokenChecked = checkOfferedToken().catch(() => {});

function settle(picture) {
  if (picture.naturalWidth) {
    picture.classList.add("loaded");
    return;
  }
  const [next, ...rest] = JSON.parse(picture.dataset.fallbacks ?? "[]");
  if (!next) return picture.remove();
  picture.dataset.fallbacks = JSON.stringify(rest);
  picture.src = next;
}

for (const picture of document.querySelectorAll(".frame img, .stage img")) {
  picture.onload = picture.onerror = () => settle(picture);
  if (picture.complete && picture.currentSrc) settle(picture);
}

// A link marked data-embed gives way to that part of the page that it leads to. If that fails, the link stays.
for (const link of document.querySelectorAll("a[data-embed]")) {
  const watcher = new IntersectionObserver(async (sightings) => {
    if (!sightings.some((sighting) => sighting.isIntersecting)) return;
    watcher.disconnect();
    const html = await fetch(link.href).then((reply) => reply.text()).catch(() => "");
    const part = new DOMParser().parseFromString(html, "text/html").querySelector(link.dataset.embed);
    if (part) link.parentElement.replaceWith(part);
  }, { rootMargin: "1500px" });
  watcher.observe(link);
}

const openMenus = () => document.querySelectorAll("details.menu[open]");

document.addEventListener("click", (event) => {
  for (const menu of openMenus()) menu.open = menu.contains(event.target);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    for (const menu of openMenus()) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
  } else if (event.key === "/" && !event.target.closest("input, textarea, select, dialog")) {
    event.preventDefault();
    document.querySelector(".search input").select();
  }
});

// Blank fields would only clutter the address.
for (const form of document.querySelectorAll("form[action]")) {
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
}

// Some browsers keep a whole page for Back, whatever its headers say. Its pictures may have been withdrawn since.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  document.body.replaceChildren();
  location.reload();
});
