// Completion for the search box, as a WAI-ARIA combobox.

const form = document.querySelector(".search");
const box = form.elements.q;
const list = document.getElementById("completions");
// The view, the class and the filters that the search keeps.
const scope = [...new FormData(form)].filter(([name]) => name !== "q");
let active = -1;
let asking = new AbortController();

function option(text, note, choose) {
  const item = document.createElement("li");
  const [name, aside] = [document.createElement("span"), document.createElement("span")];
  name.textContent = text;
  aside.textContent = note;
  aside.className = "count";
  item.append(name, aside);
  item.setAttribute("role", "option");
  item.addEventListener("click", choose);
  return item;
}

function show(options) {
  options.forEach((item, index) => (item.id = `completion-${index}`));
  list.replaceChildren(...options);
  list.hidden = !options.length;
  box.setAttribute("aria-expanded", String(!list.hidden));
  activate(-1);
}

function close() {
  asking.abort();
  show([]);
}

function activate(index) {
  active = index;
  [...list.children].forEach((item, at) => item.setAttribute("aria-selected", String(at === index)));
  if (index < 0) box.removeAttribute("aria-activedescendant");
  else box.setAttribute("aria-activedescendant", list.children[index].id);
}

async function optionsFor(typed, signal) {
  const reply = await fetch(`/api/completions?${new URLSearchParams([["q", typed], ["limit", 6], ...scope])}`, { signal });
  if (!reply.ok) throw new Error(reply.statusText);
  const found = await reply.json();
  const search = (text) => () => {
    box.value = text;
    close();
    form.requestSubmit();
  };
  const browse = (id) => () => location.assign(`/?${new URLSearchParams([...scope.filter(([name]) => name !== "category"), ["category", id]])}`);
  return [
    ...found.keywords.map((keyword) => option(keyword, "", search(keyword))),
    ...found.categories.slice(0, 4).map(({ id, path, count }) =>
      option(path.join(" › "), `class of ${count.toLocaleString("en")}`, browse(id))),
  ];
}

box.addEventListener("input", () => {
  const typed = box.value.trimStart();
  if (!typed || typed.length > 100) return close();
  asking.abort();
  activate(-1);
  const { signal } = (asking = new AbortController());
  setTimeout(() => optionsFor(typed, signal).then(show, () => signal.aborted || close()), 80);
});

box.addEventListener("keydown", (event) => {
  if (list.hidden || event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const places = list.children.length + 1; // the box itself is one
  if (step) activate(((active + 1 + step + places) % places) - 1);
  else if (event.key === "Enter" && active >= 0) list.children[active].click();
  else if (event.key === "Escape") close();
  else return;
  event.preventDefault();
});

box.addEventListener("blur", close);
list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the box
