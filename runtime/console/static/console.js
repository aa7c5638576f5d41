// Every page works without this script. It keeps the parts marked data-live up to date.
"use strict";

const refreshEvery = 3000;
const served = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));

// inUse reports whether replacing a part would take something from under the operator's hands.
function inUse(part) {
  const selection = getSelection();
  return (
    part.querySelector("details[open], input:focus, a:hover, button:hover") ||
    (!selection.isCollapsed && part.contains(selection.anchorNode))
  );
}

function replace(part, fresh) {
  const controls = () => [...part.querySelectorAll("a, button, summary")];
  const identity = (control) => control.getAttribute("href") ?? control.form?.elements.flow?.value;
  const focused = controls().includes(document.activeElement) && identity(document.activeElement);
  const offsets = [...part.querySelectorAll(".scroll")].map((pane) => pane.scrollLeft);
  served.set(part.id, fresh.innerHTML);
  part.replaceChildren(...fresh.childNodes);
  part.querySelectorAll(".scroll").forEach((pane, i) => (pane.scrollLeft = offsets[i] ?? 0));
  if (focused) controls().find((control) => identity(control) === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  const reply = await fetch(location.href, { headers: { "Weir-Refresh": "1" }, signal: AbortSignal.timeout(30000) });
  if (!reply.ok) throw new Error(reply.statusText);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const [id, html] of served) {
    const part = document.getElementById(id);
    const fresh = page.getElementById(id);
    if (fresh && fresh.innerHTML !== html && !inUse(part)) replace(part, fresh);
  }
}

async function keepFresh() {
  const stale = document.getElementById("stale");
  // The first refresh comes early, to show what became of a change.
  for (let wait = 700; ; wait = refreshEvery) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (!document.hidden) stale.hidden = await refresh().then(() => true, () => false);
  }
}

if (served.size > 0) keepFresh();

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-tick-all]")) return;
  for (const box of target.closest("table").querySelectorAll("input[name=id]")) box.checked = target.checked;
});

function closeConfirmations(except) {
  for (const open of document.querySelectorAll("details.confirm[open]")) open.open = open.contains(except);
}
document.addEventListener("click", ({ target }) => closeConfirmations(target));
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeConfirmations(null));
