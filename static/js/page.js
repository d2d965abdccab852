// What every page gains from script: local times, countdowns, copying, menus and dialogs.

const localTime = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
});
const UNITS = [[86400, "day"], [3600, "hour"], [60, "minute"], [1, "second"]];
const deadlines = new WeakMap();

export function say(message) {
  const toast = document.getElementById("toast");
  toast.textContent = message;
  clearTimeout(say.timer);
  say.timer = setTimeout(() => (toast.textContent = ""), 8000);
}

// Keep in step with `time_left` in portal/templatetags/values.py.
function timeLeft(seconds) {
  if (seconds <= 0 && seconds > -60) return "just now";
  let rest = Math.abs(seconds);
  if (seconds < 0 || seconds >= 3600) rest -= rest % 60;
  const parts = [];
  for (const [size, unit] of UNITS) {
    const count = Math.floor(rest / size);
    if (count) parts.push(`${count.toLocaleString("en")} ${unit}${count === 1 ? "" : "s"}`);
    rest %= size;
  }
  return seconds > 0 ? `in ${parts.join(" ")}` : `${parts.slice(0, 2).join(" ")} ago`;
}

// The server says how long is left in chain time, so the reader's clock only has to run, not to be right.
function tick() {
  for (const countdown of document.querySelectorAll("[data-left]")) {
    if (!deadlines.has(countdown)) deadlines.set(countdown, Date.now() + countdown.dataset.left * 1000);
    const text = timeLeft(Math.round((deadlines.get(countdown) - Date.now()) / 1000));
    if (countdown.textContent !== text) countdown.textContent = text;
  }
}

function showTimes() {
  for (const time of document.querySelectorAll("time[data-local]")) {
    time.textContent = localTime.format(new Date(time.dateTime));
    delete time.dataset.local;
  }
  tick();
}

async function copy(button) {
  try {
    await navigator.clipboard.writeText(button.dataset.copy || button.parentElement.querySelector("code").textContent);
  } catch {
    return say("The browser did not allow copying. Select the text and copy it by hand.");
  }
  button.classList.add("copied");
  document.getElementById("announcer").textContent = "Copied";
  setTimeout(() => {
    button.classList.remove("copied");
    document.getElementById("announcer").textContent = "";
  }, 1500);
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  const button = target.closest("button");
  if (button?.matches(".copy")) copy(button);
  if (button?.dataset.opens) document.getElementById(button.dataset.opens).showModal();
  if (button?.matches("[data-closes]")) button.closest("dialog").close();
});

document.addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

document.addEventListener("htmx:afterSwap", showTimes);
showTimes();
setInterval(tick, 1000);
