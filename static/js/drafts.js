// Keeps what is typed into a form, for as long as its tab lives. Only edited fields are kept, so the rest follow the page's template.

const key = `draft:${location.pathname}`;
const linked = new URLSearchParams(location.search);
const read = () => JSON.parse(sessionStorage.getItem(key) ?? "{}");

export const hasDraft = () => sessionStorage.getItem(key) !== null;
export const dropDraft = () => sessionStorage.removeItem(key);
export const entries = (form) => new URLSearchParams(new FormData(form));

// Returns whether any field now differs from the page's own value.
function restoreDraft(form) {
  form.reset();
  const before = `${entries(form)}`;
  for (const [name, typed] of Object.entries(read())) {
    const field = form.elements.namedItem(name);
    // A link that fills a field in comes before what was typed elsewhere.
    if (!field || (linked.has(name) && linked.get(name) !== typed.linked)) continue;
    field[field.type === "checkbox" ? "checked" : "value"] = typed.value;
    if (typed.value) field.closest?.("details")?.setAttribute("open", "");
  }
  return `${entries(form)}` !== before;
}

// Returns whether it restored a draft. `renew` is called when the draft is discarded, or is brought back.
export function keepDraft(form, renew) {
  const [kept, discarded] = ["draft-kept", "draft-discarded"].map((id) => document.getElementById(id));
  let last;
  const apply = () => {
    kept.hidden = !restoreDraft(form);
    discarded.hidden = hasDraft() || !last;
  };
  form.addEventListener("input", ({ target }) => {
    const draft = read();
    // `data-with` names a field whose meaning depends on this one.
    for (const { name, type, value, checked } of [target, form.elements.namedItem(target.dataset.with)].filter(Boolean)) {
      draft[name] = { value: type === "checkbox" ? checked : value, linked: linked.get(name) };
    }
    sessionStorage.setItem(key, JSON.stringify(draft));
    discarded.hidden = true;
  });
  const onPress = (notice, other, change) =>
    notice.querySelector("button").addEventListener("click", () => {
      change();
      apply();
      other.querySelector("button").focus();
      renew();
    });
  onPress(kept, discarded, () => {
    last = sessionStorage.getItem(key);
    dropDraft();
  });
  onPress(discarded, kept, () => sessionStorage.setItem(key, last));
  apply();
  return !kept.hidden;
}
