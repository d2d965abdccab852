// Sends one step, and finds out what became of it. A step is remembered from before the wallet sees it until its end is known.

import { ask, send } from "./wallet.js";

// Declined, not authorised, and another request open. After any other error the wallet may have sent the step.
const NOT_SENT = [4001, 4100, -32002];
// Milliseconds: for a transaction to reach our node from the wallet's, and between two polls.
const TIME_TO_SPREAD = 3000;
const LONGEST_WAIT = 4000;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const keyOf = (sender) => `unanswered:${sender.toLowerCase()}:${location.pathname}`;
export const unanswered = (sender) => JSON.parse(localStorage.getItem(keyOf(sender)));

function remember(sender, step) {
  if (step) localStorage.setItem(keyOf(sender), JSON.stringify(step));
  else localStorage.removeItem(keyOf(sender));
}

// Not a receipt: the hash that a Safe returns never gets one, and a wallet may replace a transaction.
async function poll(sender, { watch, hash }, onSlow, search, isStopped = () => false) {
  for (let wait = 150; !isStopped(); wait = Math.min(wait * 1.3, LONGEST_WAIT)) {
    await pause(wait);
    const reply = await ask(`/actions/progress/?${new URLSearchParams({ watch, hash, ...search })}`).catch(() => ({}));
    if (reply.failed || reply.done) remember(sender, null);
    if (reply.failed) throw new Error(reply.failed);
    if (reply.done) return reply;
    if (reply.absent) return null;
    if ("through" in reply) search.through = reply.through;
    if (wait < LONGEST_WAIT && wait * 1.3 >= LONGEST_WAIT) onSlow();
  }
  remember(sender, null);
  throw new Error("It is not known whether that step was sent. Look in your wallet before you sign it again.");
}

// The portal's reply if the sender's unanswered step has happened, or null once the chain is known not to hold it.
export async function lookFor(sender, tell) {
  const step = unanswered(sender);
  const looking = `Looking on the chain for “${step.label}”, so that it is not sent twice`;
  // A stalled mirror must not keep anyone from a veto or a deadline.
  const stop = Object.assign(document.createElement("button"), { type: "button", className: "button small", textContent: "Stop looking" });
  stop.addEventListener("click", () => (stop.disabled = true));
  tell(`${looking}… `, "info", stop);
  await pause(Math.min(step.at + TIME_TO_SPREAD - Date.now(), TIME_TO_SPREAD));
  const slow = `${looking}. Your account has a transaction waiting, or the portal is behind the chain or cannot be reached. `;
  return poll(sender, step, () => tell(slow, "warn", stop), { through: "" }, () => stop.disabled);
}

export async function sendStep(sender, { label, watch, transaction }, tell) {
  const earlier = unanswered(sender);
  const note = (hash = "") => remember(sender, { label, watch, hash, at: Date.now() });
  note();
  try {
    note(await send(transaction));
  } catch (error) {
    if (NOT_SENT.includes(error?.code)) {
      remember(sender, earlier);
      throw error;
    }
    note();
    return (await lookFor(sender, tell)) ?? Promise.reject(error);
  }
  tell("Sent. Waiting for it to show on the chain…");
  const slow = "Still waiting. A Safe first needs its other owners to sign. You can leave this page: the step goes through without it.";
  return poll(sender, unanswered(sender), () => tell(slow));
}
