// Freezes JavaScript's built-ins, so that the work cannot change what they mean to the checks.
// The result is a function that freezes the rest once the work is loaded, and says whether all is in order.
(function lockDown() {
  "use strict";
  const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf } = Object;
  const errors = [
    Error,
    EvalError,
    RangeError,
    ReferenceError,
    SyntaxError,
    TypeError,
    URIError,
    AggregateError,
  ];
  // Work may add methods to these, as polyfills do, but not under a name that the language itself looks up.
  const open = [Array.prototype, String.prototype, Number.prototype, Function.prototype];
  const symbols = Object.getOwnPropertyNames(Symbol).map((name) => Symbol[name]);
  const hooks = [
    "toJSON",
    "then",
    ...Reflect.ownKeys(Object.prototype),
    ...symbols.filter((s) => typeof s === "symbol"),
  ];

  // A frozen property cannot be assigned even on an object that inherits it, as in `this.name = "MyError"`.
  function fix(owner, key, value) {
    defineProperty(owner, key, {
      configurable: false,
      get: () => value,
      set(given) {
        if (this !== owner) {
          Reflect.defineProperty(this, key, {
            value: given,
            writable: true,
            enumerable: true,
            configurable: true,
          });
        }
      },
    });
  }

  // A stack trace's hook would hand the work the checks' functions, and so their source.
  for (const key of ["prepareStackTrace", "stackTraceLimit"]) {
    delete Error[key];
    fix(Error, key, undefined);
  }
  const hidden = [function* () {}, async function () {}, async function* () {}, "a".matchAll(/a/g)];
  hidden.push(...[[], "", new Map(), new Set()].map((each) => each[Symbol.iterator]()));
  hidden.push([].values().map(Boolean), Iterator.from({ next() {} }));
  const waiting = new Set([...hidden.map(getPrototypeOf), globalThis]);
  const inherited = new Set([Object.prototype, Function.prototype, Promise.prototype, Date.prototype]);
  for (const each of errors) inherited.add(each.prototype);
  for (const owner of open) {
    for (const key of hooks) {
      if (key !== "__proto__" && !Object.hasOwn(owner, key)) fix(owner, key, owner[key]);
    }
  }
  for (const owner of waiting) {
    const extensible = owner === globalThis || open.includes(owner);
    for (const key of Reflect.ownKeys(owner)) {
      const { value, get, set, writable, configurable } = getOwnPropertyDescriptor(owner, key);
      // Only a function with a `prototype` leads anywhere new, and the rest are too many to visit.
      if (typeof value === "function" ? value.prototype : Object(value) === value) waiting.add(value);
      else if (typeof value === "function") Object.freeze(value);
      if (writable && configurable && inherited.has(owner)) fix(owner, key, value);
      else if (extensible) {
        defineProperty(
          owner,
          key,
          get || set ? { configurable: false } : { writable: false, configurable: false },
        );
      }
    }
    if (getPrototypeOf(owner)) waiting.add(getPrototypeOf(owner));
    if (!extensible) Object.freeze(owner);
  }

  const known = open.map((owner) => new Set(Reflect.ownKeys(owner)));
  const isPolyfill = (owner, key) =>
    typeof key === "string" && /^[a-z_$]/i.test(key) &&
    Object.hasOwn(getOwnPropertyDescriptor(owner, key), "value");
  return () =>
    open.every((owner, index) => {
      const added = Reflect.ownKeys(Object.freeze(owner));
      return getPrototypeOf(owner) === Object.prototype &&
        added.every((key) => known[index].has(key) || isPolyfill(owner, key));
    });
})();
