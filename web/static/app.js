"use strict";

// The server draws times in this browser's zone.
document.cookie = `utc_offset=${-new Date().getTimezoneOffset()}; path=/; max-age=31536000; samesite=lax`;

// A live update leaves alone the forms being filled in and the panels that were opened.
const edited = new WeakSet();
document.addEventListener("input", (event) => event.target.form && edited.add(event.target.form));
Idiomorph.defaults.callbacks.beforeNodeMorphed = (node) => !edited.has(node);
Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name) => name !== "open";
delete Element.prototype.moveBefore; // Idiomorph's use of it crashes the tab in Chromium 156; it can do without

document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.detail.elt.id === "poll" && document.hidden) event.preventDefault();
});
document.addEventListener("visibilitychange", () => htmx.trigger(document.body, "wake"));

document.addEventListener("htmx:beforeSwap", (event) => {
  const form = event.detail.requestConfig.elt;
  if (form.method === "post" && event.detail.xhr.getResponseHeader("Lanwarden-Outcome") === "done") {
    edited.delete(form);
    form.reset();
    form.closest("details.popover")?.removeAttribute("open");
  }
});

// What the reader is looking at stays put when something above it grows or goes.
let landmarks = [];
document.addEventListener("htmx:beforeSwap", () => {
  landmarks = [...document.querySelectorAll("main :focus"), ...document.querySelectorAll("main [id]")]
    .map((element) => [element, element.getBoundingClientRect().top])
    .filter(([, top]) => scrollY > 0 && top > 0 && top < innerHeight);
});
document.addEventListener("htmx:afterSwap", () => {
  const [element, top] = landmarks.find(([element]) => element.isConnected) ?? [];
  if (element) scrollBy(0, element.getBoundingClientRect().top - top);
});

// A page that can no longer update must not go on saying that all is well.
for (const failure of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  document.addEventListener(failure, () => (document.body.dataset.offline = ""));
}
let updated = performance.now();
document.addEventListener("htmx:afterSwap", () => {
  delete document.body.dataset.offline;
  updated = performance.now();
});

setInterval(() => {
  const passed = (performance.now() - updated) / 1000;
  for (const countdown of document.querySelectorAll("[data-seconds]")) {
    const left = Math.max(0, Math.ceil(countdown.dataset.seconds - passed));
    countdown.textContent = left < 120 ? `${left} s` : `${Math.floor(left / 60)} min ${left % 60} s`;
  }
}, 500);

document.addEventListener("pointerover", (event) => {
  const tip = document.getElementById("tip");
  const column = event.target.closest("[data-tip]");
  tip.hidden = !column;
  if (!column) return;
  tip.textContent = column.dataset.tip;
  const box = column.getBoundingClientRect();
  const rightmost = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(8, Math.min(rightmost, box.left + (box.width - tip.offsetWidth) / 2))}px`;
  tip.style.top = `${scrollY + Math.max(8, box.top - tip.offsetHeight - 6)}px`;
});

document.addEventListener("click", (event) => {
  event.target.closest(".toast")?.remove();
  for (const popover of document.querySelectorAll("details.popover[open]")) {
    if (!popover.contains(event.target)) popover.open = false;
  }
});
document.addEventListener("keydown", (event) => {
  const popover = event.key === "Escape" && document.querySelector("details.popover[open]");
  if (!popover) return;
  popover.open = false;
  popover.querySelector("summary").focus();
});
