// Searches as soon as a picture is chosen, dropped or pasted.

const { settleAll, warn } = await import(`./page.js${new URL(import.meta.url).search}`);
let latest;

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  document.querySelector("main").replaceChildren(...page.querySelector("main").children);
  settleAll();
  document.getElementById("outcome")?.focus({ preventScroll: true });
}

async function search(file) {
  if (!file) return;
  const form = document.getElementById("upload");
  const body = (latest = new FormData());
  body.append("picture", file);
  document.getElementById("outcome").innerHTML = '<p class="soft" role="status">Looking…</p>';
  try {
    const html = await (await fetch(form.action, { method: "POST", body })).text();
    if (body === latest) show(html);
  } catch {
    document.getElementById("outcome").replaceChildren();
    warn("The picture could not be sent. Please try again.");
  }
}

document.addEventListener("change", ({ target }) => search(target.files?.[0]));
document.addEventListener("paste", (event) => search(event.clipboardData.files[0]));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  search(event.dataTransfer.files[0]);
});
