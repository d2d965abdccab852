// Showing, comparing and copying values, as Node.js's `console`, `assert` and `structuredClone` do.
(function node() {
  "use strict";
  const isObject = (value) => typeof value === "object" && value !== null;

  function show(value) {
    if (typeof value === "bigint") return `${value}n`;
    if (!isObject(value) || value instanceof Error || value instanceof RegExp) return String(value);
    try {
      return JSON.stringify(
        value,
        (key, each) => (each instanceof Map || each instanceof Set ? [...each] : each),
      );
    } catch {
      return Object.prototype.toString.call(value);
    }
  }

  function equal(a, b, strict, seen = []) {
    if (!isObject(a) || !isObject(b)) {
      return strict ? Object.is(a, b) : !isObject(a) && !isObject(b) && (a == b || Object.is(a, b));
    }
    if (a === b || seen.some(([x, y]) => x === a && y === b)) return true;
    if (strict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    const same = (x, y) => equal(x, y, strict, [...seen, [a, b]]);
    for (const kind of [Array, Map, Set, Date, RegExp, Error]) {
      if (a instanceof kind !== b instanceof kind) return false;
    }
    if (Array.isArray(a) && a.length !== b.length) return false;
    if (a instanceof Date && +a !== +b) return false;
    if ((a instanceof RegExp || a instanceof Error) && String(a) !== String(b)) return false;
    if (a instanceof Map || a instanceof Set) {
      const rest = [...b];
      const take = (x, at = rest.findIndex((y) => same(x, y))) => at >= 0 && rest.splice(at, 1);
      if (![...a].every((x) => take(x)) || rest.length) return false;
    }
    const keys = Object.keys(a);
    return keys.length === Object.keys(b).length &&
      keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]));
  }

  function structuredClone(value, copies = new Map()) {
    if (!isObject(value)) return value;
    if (!(copies instanceof Map)) copies = new Map();
    if (copies.has(value)) return copies.get(value);
    if (value instanceof Date || value instanceof RegExp || ArrayBuffer.isView(value)) {
      return new value.constructor(value);
    }
    const copy = Array.isArray(value)
      ? []
      : value instanceof Map
      ? new Map()
      : value instanceof Set
      ? new Set()
      : {};
    const clone = (each) => structuredClone(each, copies);
    copies.set(value, copy);
    if (value instanceof Map) { for (const [key, each] of value) copy.set(clone(key), clone(each)); }
    if (value instanceof Set) { for (const each of value) copy.add(clone(each)); }
    for (const key of Object.keys(value)) copy[key] = clone(value[key]);
    return copy;
  }

  // Each side is given an `assert` of its own.
  function newAssert(strict = false) {
    class AssertionError extends Error {
      name = "AssertionError";
    }
    const hold = (fact, message, otherwise) => {
      if (!fact) throw message instanceof Error ? message : new AssertionError(message ?? otherwise());
    };
    const assert = (fact, message) => hold(fact, message, () => "the value is not truthy");
    const comparisons = {
      Equal: (a, b) => (strict ? Object.is(a, b) : a == b || Object.is(a, b)),
      StrictEqual: Object.is,
      DeepEqual: (a, b) => equal(a, b, strict),
      DeepStrictEqual: (a, b) => equal(a, b, true),
    };
    for (const [name, same] of Object.entries(comparisons)) {
      const lower = name[0].toLowerCase() + name.slice(1);
      assert[lower] = (a, b, message) => hold(same(a, b), message, () => `${show(a)} != ${show(b)}`);
      assert[`not${name}`] = (a, b, message) => hold(!same(a, b), message, () => `both are ${show(a)}`);
    }
    const matches = (error, expected) => {
      if (expected instanceof RegExp) return expected.test(String(error));
      if (isObject(expected)) {
        const keys = expected instanceof Error ? ["name", "message"] : Object.keys(expected);
        const agrees = (got, want) => (want instanceof RegExp ? want.test(got) : equal(got, want, true));
        return keys.every((key) => agrees(error?.[key], expected[key]));
      }
      if (typeof expected !== "function") return true;
      return expected === Error || expected.prototype instanceof Error
        ? error instanceof expected
        : expected(error) === true;
    };
    const expect = (error, expected) =>
      hold(matches(error, expected), undefined, () => `${show(error)} was not expected`);
    const missing = () => hold(false, "nothing was thrown");
    return Object.defineProperty(
      Object.assign(assert, {
        AssertionError,
        ok: assert,
        fail: (message) => hold(false, message, () => "failed"),
        match: (text, pattern, message) =>
          hold(pattern.test(text), message, () => `${text} does not match ${pattern}`),
        doesNotMatch: (text, pattern, message) =>
          hold(!pattern.test(text), message, () => `${text} matches ${pattern}`),
        doesNotThrow: (action) => void action(),
        doesNotReject: async (action) => void (await (typeof action === "function" ? action() : action)),
        rejects: (action, expected) =>
          Promise.resolve(typeof action === "function" ? action() : action).then(
            missing,
            (error) => expect(error, expected),
          ),
        throws(action, expected) {
          try {
            action();
          } catch (error) {
            return expect(error, expected);
          }
          missing();
        },
      }),
      "strict",
      { get: () => newAssert(true) },
    );
  }

  // An array or a set that answers with methods of its own reaches the checks as a plain one.
  const methods = new Map(
    [Array, Set].map((kind) => [
      kind,
      Reflect.ownKeys(kind.prototype).filter((key) => !["constructor", "length", "size"].includes(key)),
    ]),
  );
  function plain(value, seen = new Set()) {
    if (typeof value !== "object" || value === null || seen.has(value) || seen.size > 10000) return value;
    seen.add(value);
    const kind = Array.isArray(value) ? Array : value instanceof Set ? Set : null;
    if (kind && methods.get(kind).some((key) => value[key] !== kind.prototype[key])) {
      const items = [...kind.prototype.values.call(value)];
      value = kind === Set ? new Set(items) : items;
    }
    if (kind === Array || Object.getPrototypeOf(value) === Object.prototype) {
      for (const key of kind ? Array.prototype.keys.call(value) : Object.keys(value)) {
        const item = kind ? value[key] : Object.getOwnPropertyDescriptor(value, key).value;
        const made = typeof item === "object" ? plain(item, seen) : item;
        if (typeof item === "object" && made !== item) Reflect.set(value, key, made);
      }
    }
    return value;
  }

  globalThis.structuredClone = (value) => structuredClone(value);
  return { show, newAssert, plain };
})();
