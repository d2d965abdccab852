// Every action's page: keeps the review level with the form, then signs each step and follows it.

import { dropDraft, entries, hasDraft, keepDraft } from "./drafts.js";
import { lookFor, pause, sendStep, unanswered } from "./wallet-steps.js";
import { ask, csrfToken, inWords, signMessage, signTypedData, wallet } from "./wallet.js";

const form = document.getElementById("action-form");
const sender = form.elements.namedItem("sender");
const region = document.getElementById("review");
// One element outlasts every review, so that a fresh one wipes no message.
const progress = document.getElementById("progress");
let signing = false;
let latest = 0;
let timer;
let reviewFailed = false;

function tell(text, tone = "info", ...controls) {
  Object.assign(progress, { className: `notice tone-${tone}`, textContent: text }).append(...controls);
  reviewFailed = false;
}

// The fields themselves stay, so that the caret and the undo history do.
function showErrors(page) {
  for (const field of form.querySelectorAll(".field > :is(input, textarea, select)")) {
    const fresh = page.getElementById(field.id);
    field.ariaInvalid = fresh?.ariaInvalid ?? null;
    field.setAttribute("aria-describedby", fresh?.getAttribute("aria-describedby") ?? "");
    field.parentElement.querySelector(".errorlist")?.remove();
    field.after(...(fresh?.parentElement.querySelectorAll(".errorlist") ?? []));
  }
}

async function fetchReview() {
  const token = await csrfToken();
  const body = entries(form);
  body.set("csrfmiddlewaretoken", token);
  if (!hasDraft()) body.set("untouched", "");
  const response = await fetch(location.pathname, { method: "POST", body });
  return [new DOMParser().parseFromString(await response.text(), "text/html"), response.status];
}

async function review() {
  clearTimeout(timer);
  const turn = ++latest;
  region.dataset.stale = "";
  const [page, status] = await fetchReview().catch(() => []);
  if (turn !== latest) return;
  delete region.dataset.stale;
  if (signing) return;
  const fresh = page?.getElementById("review");
  if (!fresh) {
    tell(`${page ? `The portal answered with error ${status}` : "The portal cannot be reached"}, so this review may be out of date.`, "bad");
    reviewFailed = true;
    return;
  }
  if (reviewFailed) tell("");
  const open = [...region.querySelectorAll("details[open] > summary")].map((summary) => summary.textContent);
  for (const summary of fresh.querySelectorAll("details > summary")) summary.parentElement.open ||= open.includes(summary.textContent);
  fresh.querySelector("#progress").replaceWith(progress);
  region.replaceChildren(...fresh.childNodes);
  showErrors(page);
  document.dispatchEvent(new Event("htmx:afterSwap"));
}

// Returns whether the sender's unanswered step turned out to have ended this action. Nothing is offered meanwhile.
async function hasEnded() {
  const step = sender.value && unanswered(sender.value);
  if (!step) return false;
  region.dataset.looking = "";
  const found = await lookFor(sender.value, tell).finally(() => delete region.dataset.looking);
  if (found?.url) {
    const link = Object.assign(document.createElement("a"), { href: found.url, textContent: "See it" });
    tell(`Your last step here went through: “${step.label}”. `, "good", link);
  } else if (!found && step.hash) {
    tell(`“${step.label}” was sent, and is not on the chain. If it still waits in your wallet or Safe, signing again may do it twice.`, "warn");
  } else {
    tell("");
  }
  return Boolean(found?.url);
}

async function resume() {
  if (signing || "looking" in region.dataset || !unanswered(sender.value)) return;
  await hasEnded().catch((error) => tell(inWords(error), "bad"));
  await review();
}

function mark(label, done) {
  const item = [...document.querySelectorAll("#steps > li")].find((each) => each.dataset.label === label);
  item?.classList.toggle("done", done);
  if (item) item.ariaCurrent = done ? null : "step";
}

// Each step is prepared and simulated afresh, just before the wallet sees it.
async function signAll(reviewed) {
  const fields = { ...Object.fromEntries(entries(form)), reviewed };
  const finished = new Set();
  for (let lag = 0; lag < 30; ) {
    tell("Checking against the chain…");
    const step = await ask(location.pathname, fields);
    if (step.refusal) throw new Error(step.refusal);
    if (step.url) return step.url;
    if (finished.has(step.label)) {
      // The node that answered has not seen the last step yet, and that step must not be sent twice.
      lag += 1;
      await pause(1000);
      continue;
    }
    mark(step.label, false);
    tell(`Confirm in your wallet: ${step.label}.`);
    if (step.message) {
      fields.signature = await (step.method === "eth_signTypedData_v4" ? signTypedData : signMessage)(step.message, fields.sender);
    } else {
      const { url } = await sendStep(fields.sender, step, tell);
      if (url) return url;
    }
    mark(step.label, true);
    finished.add(step.label);
  }
  throw new Error("The node is slow to show the last step. Reload the page in a minute.");
}

async function start(button) {
  if (!wallet.account) return document.getElementById("wallet").showModal();
  signing = button.disabled = form.inert = true;
  let failure;
  try {
    if (!(await hasEnded())) {
      const url = await signAll(button.dataset.reviewed);
      dropDraft();
      return location.assign(url);
    }
  } catch (error) {
    failure = error;
    tell("");
  }
  signing = button.disabled = form.inert = false;
  sender.value = wallet.account || sender.value;
  await review();
  // The fresh review may already give the same reason.
  if (failure && !document.getElementById("obstacle")?.textContent.includes(failure.message)) tell(inWords(failure), "bad");
  (document.getElementById("sign") ?? document.getElementById("summary")).focus();
}

function adoptAccount() {
  if (signing || !wallet.account || wallet.account === sender.value) return;
  sender.value = wallet.account;
  review();
  resume();
}

form.addEventListener("input", () => {
  region.dataset.stale = "";
  latest += 1;
  clearTimeout(timer);
  timer = setTimeout(review, 400);
});
// Enter in a form of one field would leave for a page that a reload sends again.
form.addEventListener("submit", (event) => {
  event.preventDefault();
  review();
});
document.addEventListener("click", ({ target }) => target.closest("#sign") && start(target.closest("#sign")));
document.addEventListener("click", ({ target }) => target.closest("[data-reviews]") && !signing && review());
// What was in the way, such as a short balance, may have been put right in another tab.
document.addEventListener("visibilitychange", () => !document.hidden && !signing && document.getElementById("obstacle") && review());
document.addEventListener("wallet:account", adoptAccount);
document.addEventListener("wallet:changed", (event) => signing && event.preventDefault());
// Going back may bring this page out of the browser's cache, with an older draft or in the middle of its signing.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
if (keepDraft(form, review)) review();
adoptAccount();
resume();
