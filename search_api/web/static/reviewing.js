// The review page: a key or a button decides the card that has the focus, and the next one takes it.

const { allSent, chosenClass, send } = await import(`./correcting.js${new URL(import.meta.url).search}`);

const cards = [...document.querySelectorAll(".cards > li")];
const onward = document.getElementById("onward");
const decided = new Map(); // each card's change, in the order in which they were made

function show(card, verdict) {
  card.classList.toggle("decided", Boolean(verdict));
  card.querySelector(".verdict").hidden = !verdict;
  card.querySelector(".verdict strong").textContent = verdict;
  card.querySelector(".undecided").hidden = Boolean(verdict);
  card.querySelector("form").hidden = true;
}

const step = (card, by) => (cards[cards.indexOf(card) + by] ?? (by > 0 && onward ? onward : card)).focus();

async function decide(card, verdict, parts) {
  if (decided.has(card)) return;
  const change = { ids: [card.dataset.id], ...parts };
  decided.set(card, change);
  show(card, verdict);
  step(card, 1);
  if (await send(change)) return;
  decided.delete(card);
  show(card, "");
}

// On a card that is still open, this undoes the last decision.
async function undo(focused) {
  const card = decided.has(focused) ? focused : [...decided.keys()].at(-1);
  if (!card) return;
  const [change, verdict] = [decided.get(card), card.querySelector(".verdict strong").textContent];
  decided.delete(card);
  show(card, "");
  card.focus();
  if (await send({ ...change, undo: true })) return;
  decided.set(card, change);
  show(card, verdict);
}

function ask(card) {
  if (decided.has(card)) return;
  card.querySelector(".undecided").hidden = true;
  card.querySelector("form").hidden = false;
  card.querySelector("input").select();
  card.querySelector("input").focus();
}

const ACTIONS = {
  y: (card) => card.dataset.class && decide(card, "Right", { file_in: [card.dataset.class] }),
  n: (card) => card.dataset.class && decide(card, "Taken out", { not_in: [card.dataset.class] }),
  c: ask,
  u: undo,
  j: (card) => step(card, 1),
  k: (card) => step(card, -1),
  ArrowRight: (card) => step(card, 1),
  ArrowLeft: (card) => step(card, -1),
};

for (const card of cards) {
  card.addEventListener("keydown", (event) => {
    if (event.target.closest("form")) {
      if (event.key !== "Escape") return;
      show(card, "");
      card.focus();
    } else if (ACTIONS[event.key] && !(event.ctrlKey || event.metaKey || event.altKey)) {
      event.preventDefault();
      ACTIONS[event.key](card);
    }
  });
  card.addEventListener("click", ({ target }) => ACTIONS[target.dataset.key]?.(card));
  card.querySelector("form").addEventListener("submit", (event) => {
    event.preventDefault();
    const [found, old] = [chosenClass(card.querySelector("input")), card.dataset.class];
    if (found) decide(card, `Put into ${found.path}`, { file_in: [found.id], not_in: old && old !== found.id ? [old] : [] });
  });
}

onward?.addEventListener("keydown", ({ key }) => (key === "u" ? undo() : key === "k" && cards.at(-1).focus()));

// What was decided has left the list, so the next page starts that much sooner.
onward?.addEventListener("click", async (event) => {
  event.preventDefault();
  await allSent();
  const address = new URL(onward.href);
  address.searchParams.set("skip", address.searchParams.get("skip") - decided.size);
  location.assign(address);
});

cards[0].focus();
