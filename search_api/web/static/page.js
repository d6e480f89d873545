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

// What is transparent is shown on a grey that suits any colour, or on white or black where its pixels can be read.
function backdropFor(picture) {
  if (new URL(picture.currentSrc).origin !== location.origin) return "on-grey";
  const canvas = new OffscreenCanvas(32, 32).getContext("2d");
  canvas.drawImage(picture, 0, 0, 32, 32);
  const { data } = canvas.getImageData(0, 0, 32, 32);
  let [seen, pale, dark] = [0, 0, 0];
  for (let at = 0; at < data.length; at += 4) {
    const [darkest, lightest] = [Math.min, Math.max].map((pick) => pick(data[at], data[at + 1], data[at + 2]));
    seen += data[at + 3];
    pale += darkest > 200 ? data[at + 3] : 0;
    dark += lightest < 80 ? data[at + 3] : 0;
  }
  const isOpaque = seen > 0.99 * 255 * 32 * 32;
  return isOpaque ? "opaque" : pale < 0.3 * seen ? "on-white" : dark < 0.02 * seen ? "on-black" : "on-grey";
}

function settle(picture) {
  if (picture.naturalWidth) {
    picture.classList.add("loaded", backdropFor(picture));
    return;
  }
  const [next, ...rest] = JSON.parse(picture.dataset.fallbacks ?? "[]");
  if (!next) return picture.remove();
  picture.dataset.fallbacks = JSON.stringify(rest);
  picture.src = next;
}

export function settleAll() {
  for (const picture of document.querySelectorAll(":is(.frame, .stage, .logo) img:not(.loaded)")) {
    picture.classList.add("watched");
    picture.onload = picture.onerror = () => settle(picture);
    if (picture.complete && picture.currentSrc) settle(picture);
  }
}
settleAll();

// Only the owner's browser loads the controls for corrections.
tokenChecked.then(async () => {
  if (!("writable" in document.body.dataset && localStorage.getItem(TOKEN))) return;
  await (await import(`./correcting.js${new URL(import.meta.url).search}`)).start();
}).catch(() => {});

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

// An open menu would cover what has the focus.
document.addEventListener("focusin", (event) => {
  for (const menu of openMenus()) menu.open = menu.contains(event.target) || event.target.contains(menu);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    document.getElementById("back")?.click();
    for (const menu of openMenus()) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
  } else if (event.key === "/" && !event.target.closest("input, textarea, select, dialog")) {
    event.preventDefault();
    document.querySelector(".search input")?.select();
  }
});

// Blank fields would only clutter the address.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.hasAttribute("action")) for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// Some browsers keep a whole page for Back, whatever its headers say. Its pictures may have been withdrawn since.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  document.body.replaceChildren();
  location.reload();
});
