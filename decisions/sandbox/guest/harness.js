// Loads JavaScript work and runs checks on it. Both share one engine, whose built-ins are frozen. Neither can
// see the other's scope, and JavaScript has no operator that the work could overload to see an expected value.
// The result is a function that the host calls between jobs: it fires a timer, or says how long to sleep.
(function harness(node, reader, closeBuiltIns, tell, request) {
  "use strict";
  const { show, newAssert, plain } = node;
  const { syntaxError, asScript, statements, instrument } = reader;
  const { blocks, source, every_test: everyTest } = JSON.parse(request);
  const builtIn = new Set(Object.getOwnPropertyNames(globalThis));
  const EXIT = Object.freeze({});
  const declared = Object.create(null);
  const timers = new Set();
  let [over, touched, unsettled, current, printed, lastTimer] = [false, false, 1, "", 0, 0];

  const report = (event) => over || tell(JSON.stringify(event));

  function describe(error) {
    try {
      return `${show(error)}`.slice(0, 700) || "an empty error";
    } catch {
      return "an error that cannot be shown";
    }
  }

  function finish() {
    report({ finished: true });
    over = true;
  }

  function fail(test, error, flaw = null) {
    if (error === EXIT) return finish();
    const text = describe(error) + (test ? `\nchecks: ${test.split("\n")[0].slice(0, 200)}` : "");
    report({ failure: { test: test.slice(0, 2000), error: text, touched, flaw } });
    if (!everyTest) finish();
  }

  function touch() {
    if (!touched) report({ touched: touched = true });
  }

  // The globals of Node.js that one side is given. A timer of the checks keeps the run alive.
  function surroundings(isChecks, log, modules) {
    const schedule = (repeat) => (action, delay, ...given) => {
      const wait = Math.max(1, Number(delay) || 0);
      timers.add({
        id: ++lastTimer,
        at: performance.now() + wait,
        wait,
        repeat,
        isChecks,
        test: current,
        run: () => action(...given),
      });
      return lastTimer;
    };
    const clear = (id) =>
      timers.forEach((each) => each.id === id && each.isChecks === isChecks && timers.delete(each));
    const require = (name, wantsDefault) => {
      const bare = String(name).replace(/^node:/, "");
      if (bare === "assert" || bare === "assert/strict") return newAssert(bare !== "assert");
      const found = modules(bare, wantsDefault);
      if (found === undefined) throw new Error(`Cannot find module '${name}'`);
      return found;
    };
    const module = { exports: {} };
    const stream = { write: (text) => void log(String(text).replace(/\n$/, "")) };
    const exit = (status) => {
      throw status || !isChecks ? new Error(`The program exited with status ${status}.`) : EXIT;
    };
    require.main = isChecks ? module : {};
    return {
      __proto__: null,
      console: Object.fromEntries(
        ["log", "info", "warn", "error", "debug", "table", "dir", "assert"].map((name) => [name, log]),
      ),
      process: { argv: ["node"], env: {}, stdout: stream, stderr: stream, exit, nextTick: queueMicrotask },
      setTimeout: schedule(false),
      setInterval: schedule(true),
      setImmediate: schedule(false),
      clearTimeout: clear,
      clearInterval: clear,
      global: globalThis,
      require,
      module,
      exports: module.exports,
    };
  }

  const quiet = () => {};
  const work = surroundings(false, print, (name) => (name.startsWith(".") ? exported(declared) : undefined));
  const checks = surroundings(true, quiet, (name, wantsDefault) => {
    if (name === "test") return Object.assign(tests.test, tests);
    if (name.startsWith(".") || name === "solution") return touch(), exported(solution, wantsDefault);
  });
  work.console.assert = (fact, ...parts) => void (fact || print("Assertion failed:", ...parts));
  checks.console.assert = (fact, ...parts) =>
    void (fact || fail(current, `Assertion failed: ${parts.map(show).join(" ")}`));
  checks.assert = newAssert();

  // Checks that replace `Math.random` or `Date.now` get a copy to change, which the work's copy follows.
  for (const [owner, name] of [["Math", "random"], ["Date", "now"]]) {
    if (!RegExp(`${owner}\\.${name}\\s*=[^=]`).test(source)) continue;
    const real = globalThis[owner];
    for (const side of [checks, work]) {
      side[owner] = function (...given) {
        return new Date(...(given.length ? given : [checks.Date.now()]));
      };
      for (const key of Object.getOwnPropertyNames(real)) Reflect.set(side[owner], key, real[key]);
    }
    work[owner][name] = () => checks[owner][name]();
  }

  function print(...parts) {
    if (checks.console.log !== quiet) return void checks.console.log(...parts);
    const text = `${parts.map(show).join(" ")}\n`.slice(0, Math.max(0, 4000 - printed));
    printed += text.length;
    if (text) report({ output: text });
  }

  function exported(names, wantsDefault) {
    const whole = work.module.exports;
    if (typeof whole === "function") return Object.assign(whole, whole.name && { [whole.name]: whole });
    const only = wantsDefault &&
      blocks.join("\n").match(/^export\s+default\s+(?:async\s+)?(?:function\*?|class)\s+([\w$]+)/m);
    return only ? names[only[1]] : names;
  }

  const guards = new WeakMap();
  function guarded(value) {
    if (
      typeof value !== "function" || Reflect.ownKeys(value.prototype ?? {}).length > 1 ||
      /^class\b/.test(value)
    ) return plain(value);
    if (!guards.has(value)) {
      const apply = (target, self, given) =>
        plain(Reflect.apply(target, self === scope ? undefined : self, given));
      guards.set(value, new Proxy(value, { apply }));
    }
    return guards.get(value);
  }

  const holder = (name) =>
    [declared, work.module.exports, globalThis].find((each) =>
      Object(each) === each && Object.hasOwn(each, name)
    );
  const solution = new Proxy({}, {
    get: (_, name) => (builtIn.has(name) && !(name in declared) ? undefined : guarded(holder(name)?.[name])),
  });
  const own = new Map();
  const assigned = new Set(source.match(/[\w$]+(?=\s*=[^=>])/g));
  const scope = new Proxy(Object.create(null), {
    has: (_, name) =>
      !builtIn.has(name) && !(name in checks) &&
      (assigned.has(name) || (touch(), holder(name) !== undefined)),
    get(_, name) {
      if (typeof name === "symbol" || own.has(name)) return own.get(name);
      if (touch(), !holder(name)) throw new ReferenceError(`${name} is not defined`);
      return solution[name];
    },
    set: (_, name, value) => Boolean(own.set(name, value)),
  });

  // Runs one block in a scope of its own, and adds what it declares to what later blocks and the checks see.
  async function load(block) {
    const code = asScript(block);
    const error = syntaxError(code);
    if (error) throw error;
    const end = {};
    const wrap = (body) =>
      Function(
        "$given",
        "$declared",
        `with ($given) with ($declared) return async function () {${body}\n;return [arguments[0], function () { return eval(arguments[0]) }] }`,
      )(work, declared)(end);
    const [[reached, inside] = [], [, outside]] = [
      await wrap(code).then((each) => (Array.isArray(each) ? each : [])),
      await wrap(""),
    ];
    if (reached !== end) throw new SyntaxError("return is not inside a function");
    const valueIn = (look, name) => {
      try {
        return look(name);
      } catch {
        return end;
      }
    };
    for (const name of new Set(code.match(/[\p{L}_$][\p{L}\p{N}_$]*/gu))) {
      const value = name === "arguments" || name === "this" ? end : valueIn(inside, name);
      if (value !== end && !Object.is(value, valueIn(outside, name))) {
        Object.defineProperty(declared, name, {
          get: inside(`() => ${name}`),
          set: inside(`($value) => ${name} = $value`),
          configurable: true,
        });
      }
    }
  }

  function watch(test, value) {
    if (!(value instanceof Promise)) return;
    unsettled += 1;
    (async () => await value)().catch((error) => fail(test, error)).then(() => (unsettled -= 1));
  }

  function begin(test) {
    current = test;
    if (everyTest) report({ testing: test.slice(0, 2000) });
  }

  // `node:test`. The tests run one after another, once the checks have run to their end.
  const queue = [];
  let hooks = { before: [], after: [] };
  const skip = (name) => fail(String(name), "A test is skipped.", "skip a test");
  const test = (name, ...rest) => {
    const [action, { before, after }] = [rest.at(-1) ?? name, hooks];
    if (typeof action !== "function" || rest[0]?.skip || rest[0]?.todo) return skip(name);
    queue.push([`test(${JSON.stringify(name)}, ${action})`, async () => {
      for (const each of [...before, action, ...after]) {
        await each({
          test,
          skip: () => skip(name),
          assert: checks.assert,
        });
      }
    }]);
  };
  const group = (name, ...rest) => {
    const outer = hooks;
    hooks = { before: [...outer.before], after: [...outer.after] };
    rest.at(-1)();
    hooks = outer;
  };
  const tests = {
    test,
    it: test,
    describe: group,
    beforeEach: (each) => hooks.before.push(each),
    afterEach: (each) => hooks.after.push(each),
  };
  for (const each of [test, group]) Object.assign(each, { skip, todo: skip, only: each });
  for (const name in tests) {
    if (
      RegExp(
        `(?<![.\\w])${name}(\\.\\w+)?\\((\\s*["'\`].*["'\`]\\s*,)?\\s*(async\\b|function\\b|\\(\\w*\\)\\s*=>)`,
      ).test(source)
    ) checks[name] = tests[name];
  }

  async function run() {
    const code = asScript(source);
    const error = syntaxError(code);
    if (error) return fail("", error, "do not compile"), finish();
    let errors = [];
    for (const block of blocks) errors.push(await load(block).then(() => null, describe));
    if (!closeBuiltIns()) {
      errors = blocks.map(() => "The work changed a built-in prototype, other than by adding methods.");
    }
    report({ blocks: errors });
    if (errors.length && errors.every(Boolean)) return touch(), fail("", errors[0]), finish();
    const uncalled = [...code.matchAll(/^(?:async\s+)?function\s+(test[\w$]*)\s*\(\s*\)/gm)].map((each) =>
      each[1]
    ).filter((name) => code.split(RegExp(`\\b${name}\\b`)).length === 2);
    let texts = statements(code);
    if (syntaxError(texts.map(instrument).join("\n"))) texts = [code];
    const body = `${texts.map(instrument).join("\n")}\n;$run.later([${uncalled}])`;
    const control = {
      begin: (index) => begin(texts[index]),
      watch: (index, value) => watch(texts[index], value),
      fail: (index, thrown) => (fail(texts[index], thrown), over),
      later: (functions) => queue.push(...functions.map((each) => [String(each), each])),
    };
    await Function("$given", "$scope", `with ($given) with ($scope) return async function ($run) {${body}}`)(
      checks,
      scope,
    )(control);
    for (const [text, action] of queue) {
      begin(text);
      await (async () => action())().catch((thrown) => fail(text, thrown));
    }
  }

  run().catch((error) => fail(current, error)).then(() => (unsettled -= 1));

  return function step() {
    const waiting = [...timers].filter((each) => unsettled || !each.repeat);
    if (!over && !unsettled && !waiting.some((each) => each.isChecks)) {
      if (checks.process.exitCode) fail("", "The checks set a failing exit status.");
      finish();
    } else if (!over && !waiting.length) {
      fail(current, "A promise was never settled.");
      finish();
    }
    if (over) return -1;
    const next = waiting.reduce((a, b) => (b.at < a.at ? b : a));
    const wait = next.at - performance.now();
    if (wait > 0) return wait / 1000;
    next.repeat ? (next.at += next.wait) : timers.delete(next);
    try {
      const value = next.run();
      if (next.isChecks) watch(next.test, value);
    } catch (error) {
      fail(next.test, error);
    }
    return 0;
  };
});
