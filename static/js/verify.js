// Checks a decision's record against a node of the reader's choice. The node's URL never reaches the portal.

import { basisPoints, canonical, hashOfText, keccak } from "./verify-hashes.js";

const KINDS = [, "hire", "grade", "ruling", "change"];
const YES = ["accept", "pay", "adopt", "allow"];
const NO = ["reject", "refund", "keep", "refuse"];
const PATIENCE_MS = 20000;

const word = (number) => `0x${BigInt(number).toString(16).padStart(64, "0")}`;

class Unverified extends Error {}

async function ask(url, method, ...params) {
  let reply;
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      credentials: "omit",
      referrerPolicy: "no-referrer",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    reply = await response.json();
  } catch {
    throw new Unverified("The node did not answer. Check the URL, and that it takes requests from browsers.");
  }
  if (reply.result == null) throw new Unverified(`The node refused ${method}.`);
  return reply.result;
}

// The record's hash is only in the event. The portal names its block, but the node vouches for what is in it.
async function readDecision(url, { chain, log, topic, number, block }) {
  const served = BigInt(await ask(url, "eth_chainId"));
  if (served !== BigInt(chain)) throw new Unverified(`That node serves chain ${served}, and this is chain ${chain}.`);
  const at = `0x${BigInt(block).toString(16)}`;
  const [event] = await ask(url, "eth_getLogs", { address: log, topics: [topic, word(number)], fromBlock: at, toBlock: at });
  if (!event) throw new Unverified(`That node has no decision ${number} in block ${block}. It may be behind.`);
  const [inputHash, answer, confidence, recordHash] = event.data.slice(2).match(/.{64}/g).map((digits) => `0x${digits}`);
  return { kind: KINDS[Number(event.topics[2])], inputHash, answer, confidence: Number(confidence), recordHash };
}

function answerOf({ kind, answer }) {
  if (kind === "hire") return /^0x[0-9a-f]{40}$/i.test(answer) ? word(answer) : hashOfText(answer);
  return YES.includes(answer) ? word(1) : NO.includes(answer) ? word(0) : null;
}

function parsed(bytes) {
  try {
    return JSON.parse(new TextDecoder().decode(bytes)) ?? {};
  } catch {
    return {};
  }
}

async function check(url, where) {
  const decision = await readDecision(url, where);
  const response = await fetch(`/records/${decision.recordHash}.json`, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Unverified("This portal does not hold the record that the chain names.");
  const bytes = new Uint8Array(await response.arrayBuffer());
  const record = parsed(bytes);
  const withheld = response.headers.has("x-brainchain-withheld");
  const compare = (name, agrees, detail) => ({ name, tone: agrees ? "good" : "bad", detail });
  const hash = (name, found, expected) =>
    withheld && found !== expected
      ? { name, tone: "info", detail: "It cannot be recomputed without the work." }
      : compare(name, found === expected, found === expected ? found : `${found}, and the chain has ${expected}`);
  return [
    hash("Record hash", keccak(bytes), decision.recordHash),
    hash("Input hash", hashOfText(canonical(record.request ?? {})), decision.inputHash),
    compare("Kind and answer", record.kind === decision.kind && answerOf(record) === decision.answer),
    compare("Confidence", basisPoints(record.confidence) === decision.confidence, `${decision.confidence / 100}% on chain`),
  ];
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const notice = (tone, headline, sentence) => element("p", `notice tone-${tone}`, element("strong", "", headline), ` ${sentence}`);

function report(checks) {
  const words = { good: "agrees", bad: "differs", info: "withheld" };
  const items = checks.map(({ name, tone, detail }) =>
    element("li", `tone-${tone}`, `${name}: ${words[tone]}`, detail ? element("p", "", detail) : ""),
  );
  const has = (tone) => checks.some((each) => each.tone === tone);
  const headline = has("bad")
    ? notice("bad", "Mismatch.", "The record served here differs from what your node holds.")
    : has("info")
      ? notice("info", "Withheld.", "This portal says that the work is private, so the hashes are not checked.")
      : notice("good", "The hashes agree.", "This is the record that your node names. Whether it is honest is for the other checks.");
  return [headline, element("ul", "checks", ...items)];
}

const form = document.getElementById("own-check");
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [result, button] = [document.getElementById("own-check-result"), form.querySelector("button.button")];
  result.replaceChildren(element("p", "small muted", "Checking…"));
  button.disabled = true;
  // With no scheme it would be taken for a path on the portal, and any key in it sent there.
  const url = form.querySelector("input").value.trim().replace(/^(?!https?:\/\/)/i, "https://");
  try {
    result.replaceChildren(...report(await check(url, form.dataset)));
  } catch (error) {
    const cause = error instanceof Unverified ? error.message : "An answer did not come, or could not be read.";
    result.replaceChildren(notice("warn", "Not checked.", cause));
  }
  button.disabled = false;
});
