// Chooses among the results, for a correction of many at once.

const byId = (id) => document.getElementById(id);
const tiles = () => [...document.querySelectorAll(".found .grid [data-id]")];
const chosen = new Set();
let isOpen = false;
let everything = false;
let last;

export const selected = () => (everything ? { search: byId("selection").dataset.search } : { ids: [...chosen] });

// Also after the results were fetched again, when some of the chosen may have left them.
export function restore() {
  if (!byId("select")) return;
  const ids = tiles().map((tile) => tile.dataset.id);
  for (const id of chosen) if (!ids.includes(id)) chosen.delete(id);
  byId("select").setAttribute("aria-expanded", String(isOpen));
  byId("selection").hidden = !isOpen;
  // No copy may be selected unseen.
  if (isOpen) for (const copies of document.querySelectorAll(".found .copies details")) copies.open = true;
  for (const tile of tiles()) {
    const box = tile.querySelector("input") ?? Object.assign(document.createElement("input"), { type: "checkbox" });
    box.setAttribute("aria-label", `Select ${tile.querySelector("a").title}`);
    box.checked = everything || chosen.has(tile.dataset.id);
    if (!isOpen) box.remove();
    else if (!box.isConnected) tile.prepend(box);
  }
  const count = everything ? Number(byId("selection").dataset.count) : chosen.size;
  byId("selection").querySelector("[role=status]").textContent = `${count.toLocaleString("en")} selected`;
}

function toggle(tile, isRange) {
  const ids = tiles().map((each) => each.dataset.id);
  const [from, to] = [isRange && ids.includes(last) ? last : tile.dataset.id, tile.dataset.id].map((id) => ids.indexOf(id));
  const adds = !chosen.has(tile.dataset.id);
  for (const id of ids.slice(Math.min(from, to), Math.max(from, to) + 1)) chosen[adds ? "add" : "delete"](id);
  [everything, last] = [false, tile.dataset.id];
}

document.addEventListener("click", (event) => {
  const tile = isOpen && !event.target.closest("details") && event.target.closest(".found .grid [data-id]");
  const how = event.target.closest("[data-select]")?.dataset.select;
  if (event.target.closest("#select")) {
    isOpen = !isOpen;
  } else if (how) {
    everything = how === "all";
    chosen.clear();
    if (how !== "none") for (const each of tiles()) chosen.add(each.dataset.id);
  } else if (tile && !event.ctrlKey && !event.metaKey) {
    if (!event.target.matches("input")) event.preventDefault();
    toggle(tile, event.shiftKey);
  } else {
    return;
  }
  restore();
});
