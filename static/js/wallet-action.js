// Every action's page: keeps the review level with the form, then signs each step and follows it.

import { ask, csrfToken, inWords, send, signMessage, wallet } from "./wallet.js";

const form = document.getElementById("action-form");
const sender = form.elements.namedItem("sender");
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
let signing = false;
let latest = 0;
let timer;

function tell(text, tone = "info") {
  Object.assign(document.getElementById("progress"), { className: `notice tone-${tone}`, textContent: text });
}

async function renewToken() {
  form.elements.namedItem("csrfmiddlewaretoken").value = await csrfToken();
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

async function review() {
  clearTimeout(timer);
  const turn = ++latest;
  const region = document.getElementById("review");
  region.dataset.stale = "";
  try {
    await renewToken();
    const response = await fetch(location.pathname, { method: "POST", body: new URLSearchParams(new FormData(form)) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById("review");
    if (turn !== latest || signing) return;
    if (!fresh) return tell(`The review could not be renewed: the portal answered with error ${response.status}.`, "bad");
    const open = [...region.querySelectorAll("details[open] > summary")].map((summary) => summary.textContent);
    for (const summary of fresh.querySelectorAll("details > summary")) summary.parentElement.open ||= open.includes(summary.textContent);
    region.replaceChildren(...fresh.childNodes);
    showErrors(page);
    document.dispatchEvent(new Event("htmx:afterSwap"));
  } catch {
    tell("The portal cannot be reached, so this review may be out of date.", "bad");
  } finally {
    if (turn === latest) delete region.dataset.stale;
  }
}

// Not a receipt: the hash that a Safe returns never gets one, and a wallet may replace a transaction.
async function follow({ watch }, hash) {
  for (let wait = 150; ; wait = Math.min(wait * 1.3, 4000)) {
    await pause(wait);
    const reply = await ask(`/actions/progress/?${new URLSearchParams({ watch, hash })}`).catch(() => ({}));
    if (reply.failed) throw new Error(reply.failed);
    if (reply.done) return reply;
    if (wait === 4000) tell("Still waiting. A Safe first needs its other owners to sign. You can leave this page: the step goes through without it.");
  }
}

function mark(label, done) {
  const item = [...document.querySelectorAll("#steps > li")].find((each) => each.dataset.label === label);
  item?.classList.toggle("done", done);
  if (item) item.ariaCurrent = done ? null : "step";
}

// Each step is prepared and simulated afresh, just before the wallet sees it.
async function signAll(reviewed) {
  const fields = { ...Object.fromEntries(new FormData(form)), reviewed };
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
      fields.signature = await signMessage(step.message, fields.sender);
    } else {
      const hash = await send(step.transaction);
      tell("Sent. Waiting for it to show on the chain…");
      const { url } = await follow(step, hash);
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
  try {
    location.assign(await signAll(button.dataset.reviewed));
  } catch (error) {
    signing = button.disabled = form.inert = false;
    await review();
    // The fresh review may already give the same reason.
    if (!document.getElementById("obstacle")?.textContent.includes(error.message)) tell(inWords(error), "bad");
    (document.getElementById("sign") ?? document.getElementById("summary")).focus();
  }
}

function adoptAccount() {
  if (!wallet.account || wallet.account === sender.value) return;
  sender.value = wallet.account;
  if (!signing) review();
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(review, 400);
});
document.addEventListener("click", ({ target }) => target.closest("#sign") && start(target.closest("#sign")));
document.addEventListener("click", ({ target }) => target.closest("[data-reviews]") && !signing && review());
// What was in the way, such as a short balance, may have been put right in another tab.
document.addEventListener("visibilitychange", () => !document.hidden && !signing && document.getElementById("obstacle") && review());
document.addEventListener("wallet:account", adoptAccount);
document.addEventListener("wallet:changed", async (event) => {
  event.preventDefault();
  if (signing) return;
  sender.value = wallet.account;
  await renewToken();
  form.submit();
});
// Going back may bring this page out of the browser's cache, in the middle of its signing.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  signing = form.inert = false;
  review();
});
adoptAccount();
