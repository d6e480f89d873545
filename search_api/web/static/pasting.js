// A form for pasted interests or a tree: previews what will be read, and keeps its text across a reload.

const { call, kept } = await import(`./changes.js${new URL(import.meta.url).search}`);
const MOST_PREVIEWED = 500;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function given({ elements: { kind, lines } }) {
  return kind.value === "tree" ? { tree: lines.value.split(/\r?\n/) } : { interests: lines.value };
}

function outline(classes) {
  const levels = [element("ul", { className: "outline" })];
  for (const path of classes) {
    levels[path.length] = element("ul", {});
    levels[path.length - 1].append(element("li", {}, element("bdi", {}, path.at(-1)), levels[path.length]));
  }
  return levels[0];
}

function described({ terms, classes, has_levels: hasLevels }, form) {
  const count = terms.length || classes.length;
  const noun = terms.length ? ["interest", "interests"] : ["class", "classes"];
  const first = count > MOST_PREVIEWED ? `, of which the first ${MOST_PREVIEWED} are` : "";
  const chip = (term) => element("li", { className: "chip", dir: "auto" }, term);
  const list = terms.length
    ? element("ul", { className: "chips" }, ...terms.slice(0, MOST_PREVIEWED).map(chip))
    : outline(classes.slice(0, MOST_PREVIEWED));
  list.tabIndex = 0;
  const parts = [element("p", { className: "count" }, `Read as ${count} ${noun[count === 1 ? 0 : 1]}${first}:`), list];
  const asTree = hasLevels && form.querySelector("[type=radio][value=tree]");
  if (!asTree) return parts;
  const onclick = () => asTree.click();
  return [...parts, element("button", { type: "button", className: "button", onclick }, "It has levels: read it as a tree")];
}

// Returns the draft, which is to be cleared once it has been built.
export function setUpPasting(form, secret) {
  const [draft, preview] = [kept("draft"), form.querySelector(".preview")];
  let timer;
  let asked = 0;

  async function show() {
    const turn = ++asked;
    const reply = form.elements.lines.value.trim() && call("/api/previews", { method: "POST", secret, body: given(form) });
    const parts = reply ? await reply.then((read) => described(read, form), ({ message }) => [message]) : [];
    if (turn === asked) preview.replaceChildren(...parts);
  }

  function showHint() {
    const { hint, example } = form.querySelector("[name=kind]:checked")?.dataset ?? {};
    if (!hint) return;
    form.querySelector("#hint").textContent = hint;
    form.elements.lines.placeholder = example;
  }

  for (const [name, value] of Object.entries(draft.get() ?? {})) {
    const field = form.elements[name];
    if (field?.type === "checkbox") field.checked = true;
    else if (field) field.value = value;
  }
  showHint();
  if (draft.get()) {
    form.closest("details")?.setAttribute("open", "");
    show();
  }
  form.addEventListener("input", () => {
    draft.set(Object.fromEntries(new FormData(form)));
    showHint();
    clearTimeout(timer);
    timer = setTimeout(show, 200);
  });
  return draft;
}
