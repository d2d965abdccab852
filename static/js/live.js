// Lets htmx refresh a `{% live %}` region without disturbing its reader.

import { say } from "./page.js";

const FOCUSABLE = "a, button, summary, [tabindex]";
const places = new Map();
let pressing = false;

const isLive = (element) => element.matches?.("[data-live]");

function isEdited(field) {
  if (field.options) {
    const initial = Math.max([...field.options].findIndex((option) => option.defaultSelected), 0);
    return field.selectedIndex > -1 && field.selectedIndex !== initial;
  }
  if (field.type === "checkbox" || field.type === "radio") return field.checked !== field.defaultChecked;
  return field.value !== field.defaultValue;
}

function isInUse(region) {
  const selection = getSelection();
  const fields = [...region.querySelectorAll("input, select, textarea")];
  return (
    pressing ||
    (!selection.isCollapsed && selection.containsNode(region, true)) ||
    region.querySelector("dialog[open]") ||
    // A filter or pager in flight would find its target gone.
    document.querySelector(".htmx-request:not([data-live])") ||
    fields.some((field) => field === document.activeElement || isEdited(field))
  );
}

// Names elements so that they can be found again after rows have been added around them.
function named(region, selector) {
  const found = new Map();
  const seen = new Map();
  for (const element of region.querySelectorAll(selector)) {
    const label = element.getAttribute("href") ?? element.ariaLabel ?? (element.querySelector("summary") ?? element).textContent;
    const name = element.id || `${element.closest("[id]").id} ${element.tagName} ${label.slice(0, 200)}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    found.set(`${name} ${seen.get(name)}`, element);
  }
  return found;
}

function remember(region) {
  const states = (selector, read) => new Map([...named(region, selector)].map(([name, each]) => [name, read(each)]));
  return {
    open: states("details", (details) => details.open),
    scroll: states("pre, .scroll", (box) => [box.scrollLeft, box.scrollTop]),
    focus: [...named(region, FOCUSABLE)].find(([, element]) => element === document.activeElement)?.[0],
  };
}

function restore(region, { open, scroll, focus }) {
  for (const [name, details] of named(region, "details")) details.open = open.get(name) ?? details.open;
  for (const [name, box] of named(region, "pre, .scroll")) box.scrollTo(...(scroll.get(name) ?? [0, 0]));
  if (focus) named(region, FOCUSABLE).get(focus)?.focus({ preventScroll: true });
}

document.addEventListener("pointerdown", ({ button }) => (pressing = button === 0));
for (const name of ["pointerup", "pointercancel"]) document.addEventListener(name, () => (pressing = false));

document.addEventListener("htmx:beforeRequest", (event) => {
  if (isLive(event.target) && (document.hidden || isInUse(event.target))) event.preventDefault();
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const region = detail.requestConfig.elt;
  if (!isLive(region) || !detail.shouldSwap) return;
  // The answer may be another page, such as the sign-in form, and swapping that in would empty the region.
  if (isInUse(region) || !detail.serverResponse.includes(`id="${region.id}"`)) detail.shouldSwap = false;
  else places.set(region.id, remember(region));
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (places.has(target.id)) restore(target, places.get(target.id));
  places.delete(target.id);
});

for (const name of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(name, ({ detail }) => {
    const cause = detail.xhr.status ? `The portal answered with error ${detail.xhr.status}.` : "The portal cannot be reached.";
    say(`${cause} ${isLive(detail.elt) ? "This page may be out of date." : "Try again in a moment."}`);
  });
}
