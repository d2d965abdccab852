// Finds the reader's wallets (EIP-6963), keeps the chosen one on this portal's chain, and signs in with it.

import { say } from "./page.js";

const dialog = document.getElementById("wallet");
const status = document.getElementById("wallet-status");
const { viewer, name, rpc, explorer } = dialog.dataset;
const chainId = `0x${BigInt(dialog.dataset.chain).toString(16)}`;
const announced = new Map();
const USER_REJECTED = 4001;
const UNKNOWN_CHAIN = [4902, -32603]; // several mobile wallets answer with the second

export const wallet = { provider: null, account: "" };

export async function csrfToken() {
  return (await (await fetch("/accounts/token/")).json()).token;
}

export async function ask(url, fields) {
  const headers = { Accept: "application/json" };
  let response;
  try {
    const body = fields && new URLSearchParams(fields);
    body?.set("csrfmiddlewaretoken", await csrfToken());
    response = await fetch(url, { method: body ? "POST" : "GET", headers, body });
  } catch {
    throw new Error("The portal cannot be reached. Try again in a moment.");
  }
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.error ?? `The portal answered with error ${response.status}.`);
  return reply;
}

export function inWords(error) {
  if (error?.code === USER_REJECTED) return "You declined in your wallet, so this step was not sent.";
  if (error?.code === -32002) return "Your wallet already has a request open. Finish that one first.";
  return `${error?.code ? "Your wallet refused: " : ""}${String(error?.message ?? error).slice(0, 400)}`;
}

function practiceProvider(account) {
  const relay = async (fields) => (await ask("/accounts/practice-wallet/", { ...fields, from: account })).result;
  return {
    async request({ method, params = [] }) {
      if (method === "eth_chainId") return chainId;
      if (method === "personal_sign") return relay({ method, data: params[0] });
      if (method === "eth_sendTransaction") return relay({ method, to: params[0].to, data: params[0].data });
      return [account];
    },
  };
}

async function isOnChain(provider) {
  return BigInt(await provider.request({ method: "eth_chainId" })) === BigInt(chainId);
}

async function requireChain(provider) {
  if (await isOnChain(provider)) return;
  const switchChain = () => provider.request({ method: "wallet_switchEthereumChain", params: [{ chainId }] });
  try {
    await switchChain();
  } catch (error) {
    if (!UNKNOWN_CHAIN.includes(error.code)) throw error;
    if (!rpc) throw new Error(`Add ${name} (chain ${BigInt(chainId)}) to your wallet, then try again.`);
    const nativeCurrency = { name: "Ether", symbol: "ETH", decimals: 18 };
    const chain = { chainId, chainName: name, nativeCurrency, rpcUrls: [rpc], ...(explorer && { blockExplorerUrls: [explorer] }) };
    await provider.request({ method: "wallet_addEthereumChain", params: [chain] });
    if (!(await isOnChain(provider))) await switchChain();
  }
  if (!(await isOnChain(provider))) throw new Error(`Your wallet is still on another chain. Switch it to ${name}.`);
}

export function signMessage(text, account = wallet.account) {
  const hex = [...new TextEncoder().encode(text)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return wallet.provider.request({ method: "personal_sign", params: [`0x${hex}`, account] });
}

// A wallet refuses typed data for another chain than the one that it is on.
export async function signTypedData(json, account) {
  await requireChain(wallet.provider);
  return wallet.provider.request({ method: "eth_signTypedData_v4", params: [account, json] });
}

// The transaction names its chain and sender too, so a wallet that moves after this check refuses it.
export async function send(transaction) {
  await requireChain(wallet.provider);
  return wallet.provider.request({ method: "eth_sendTransaction", params: [transaction] });
}

// A page that is in the middle of signing cancels the event.
function renew() {
  if (document.dispatchEvent(new Event("wallet:changed", { cancelable: true }))) location.reload();
}

// A session shows its account's withheld work, so it ends when the wallet moves to another account.
async function follow(accounts) {
  const account = accounts[0]?.toLowerCase() ?? "";
  if (account === wallet.account) return;
  wallet.account = account;
  document.dispatchEvent(new Event("wallet:account"));
  if (!viewer || !account || account === viewer) return;
  await ask("/accounts/sign-out/", {});
  renew();
}

const onAccountsChanged = (accounts) => follow(accounts).catch((error) => say(inWords(error)));

function use(provider) {
  wallet.provider?.removeListener?.("accountsChanged", onAccountsChanged);
  wallet.provider = provider;
  provider.on?.("accountsChanged", onAccountsChanged);
}

async function connect(provider, rdns = "") {
  status.className = "notice tone-info";
  status.textContent = rdns ? "Look at your wallet." : "";
  try {
    const [account] = await provider.request({ method: "eth_requestAccounts" });
    if (!account) throw new Error("Your wallet shared no account. Unlock it and try again.");
    await requireChain(provider);
    use(provider);
    localStorage.setItem("wallet", rdns);
    wallet.account = account.toLowerCase();
    if (wallet.account !== viewer) {
      if (viewer) await ask("/accounts/sign-out/", {});
      // Acting needs only a connection, so a page can go on while a Safe gathers signatures, or without them.
      document.dispatchEvent(new Event("wallet:account"));
      const { nonce, message } = await ask("/accounts/challenge/", { address: account });
      await ask("/accounts/sign-in/", { nonce, signature: await signMessage(message) });
    }
    renew();
  } catch (error) {
    status.className = "notice tone-bad";
    status.textContent = error?.code === USER_REJECTED ? "You declined in your wallet, so you are not signed in." : inWords(error);
  }
}

function offer({ info, provider }) {
  if (announced.has(info.rdns)) return;
  announced.set(info.rdns, provider);
  const button = Object.assign(document.createElement("button"), { type: "button", className: "button" });
  if (info.icon?.startsWith("data:image/")) button.append(Object.assign(new Image(22, 22), { src: info.icon, alt: "" }));
  button.append(info.name);
  button.addEventListener("click", () => connect(provider, info.rdns));
  const list = document.getElementById("wallet-list");
  list.querySelector("p")?.remove();
  list.append(button);
  if (info.rdns !== localStorage.getItem("wallet")) return;
  use(provider);
  provider.request({ method: "eth_accounts" }).then(onAccountsChanged, () => {});
}

for (const button of dialog.querySelectorAll("[data-account]")) {
  const { account } = button.dataset;
  button.addEventListener("click", () => connect(practiceProvider(account)));
  if (account === viewer && !localStorage.getItem("wallet")) Object.assign(wallet, { provider: practiceProvider(account), account });
}

document.getElementById("sign-out")?.addEventListener("click", async () => {
  localStorage.removeItem("wallet");
  wallet.account = "";
  await ask("/accounts/sign-out/", {}).then(renew, (error) => say(inWords(error)));
});

addEventListener("eip6963:announceProvider", ({ detail }) => offer(detail));
dispatchEvent(new Event("eip6963:requestProvider"));
// The browsers inside some phone wallets announce nothing.
if (!announced.size && window.ethereum) offer({ info: { rdns: "injected", name: "This browser's wallet" }, provider: window.ethereum });
