// Keccak-256 and canonical JSON (RFC 8785), short enough to be read by someone who does not trust us.

const RATE = 136;

// Each 64-bit lane is two 32-bit words, low then high. The tables are derived as the Keccak reference defines them.
const rotations = [0];
const destinations = [0];
const roundConstants = new Uint32Array(48);
for (let round = 0, x = 1, y = 0, register = 1; round < 24; round++) {
  const lane = x + 5 * y;
  [x, y] = [y, (2 * x + 3 * y) % 5];
  rotations[lane] = (((round + 1) * (round + 2)) / 2) % 64;
  destinations[lane] = x + 5 * y;
  for (let step = 0; step < 7; step++) {
    const bit = 2 ** step - 1;
    if (register & 1) roundConstants[2 * round + (bit >> 5)] ^= 1 << bit % 32;
    register = (register << 1) ^ (register & 0x80 ? 0x171 : 0);
  }
}

const parity = new Uint32Array(10);
const moved = new Uint32Array(50);

function permute(state) {
  for (let round = 0; round < 24; round++) {
    for (let i = 0; i < 10; i++) parity[i] = state[i] ^ state[i + 10] ^ state[i + 20] ^ state[i + 30] ^ state[i + 40];
    for (let lane = 0; lane < 25; lane++) {
      const left = 2 * ((lane + 4) % 5);
      const right = 2 * ((lane + 1) % 5);
      const low = state[2 * lane] ^ parity[left] ^ ((parity[right] << 1) | (parity[right + 1] >>> 31));
      const high = state[2 * lane + 1] ^ parity[left + 1] ^ ((parity[right + 1] << 1) | (parity[right] >>> 31));
      const by = rotations[lane] % 32;
      const swapped = rotations[lane] >> 5;
      const to = 2 * destinations[lane];
      moved[to + swapped] = by ? (low << by) | (high >>> (32 - by)) : low;
      moved[to + 1 - swapped] = by ? (high << by) | (low >>> (32 - by)) : high;
    }
    for (let i = 0; i < 50; i++) {
      const row = i - (i % 10);
      state[i] = moved[i] ^ (~moved[row + ((i + 2) % 10)] & moved[row + ((i + 4) % 10)]);
    }
    state[0] ^= roundConstants[2 * round];
    state[1] ^= roundConstants[2 * round + 1];
  }
}

export function keccak(bytes) {
  const padded = new Uint8Array((Math.floor(bytes.length / RATE) + 1) * RATE);
  padded.set(bytes);
  padded[bytes.length] ^= 0x01;
  padded[padded.length - 1] ^= 0x80;
  const words = new DataView(padded.buffer);
  const state = new Uint32Array(50);
  for (let start = 0; start < padded.length; start += RATE) {
    for (let i = 0; i < RATE / 4; i++) state[i] ^= words.getUint32(start + 4 * i, true);
    permute(state);
  }
  const byteAt = (i) => (state[i >> 2] >>> (8 * (i % 4))) & 0xff;
  return `0x${Array.from({ length: 32 }, (_, i) => byteAt(i).toString(16).padStart(2, "0")).join("")}`;
}

export const hashOfText = (text) => keccak(new TextEncoder().encode(text));

// The standard was written from JavaScript: its numbers, escapes and order of keys are the language's own.
export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const members = Object.keys(value).sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`);
  return `{${members.join(",")}}`;
}

// Halves go up, as they are written: 0.00015 is stored a little below itself.
export const basisPoints = (share) => Math.round(Number((share * 10000).toFixed(8)));
