// Reads and rewrites JavaScript source, with the engine as its only parser.
(function source() {
  "use strict";
  const AsyncFunction = (async () => {}).constructor;

  function syntaxError(code) {
    try {
      AsyncFunction(code);
    } catch (error) {
      return error;
    }
  }

  // Modules are not real here: `import` becomes `require`, and `export` is dropped.
  function asScript(code) {
    const imported = (all, names, from) => {
      const parts = names.replace(/\* as /, "").match(/\{[^}]*\}|[\w$]+/g) ?? [];
      const take = (part) =>
        `const ${part.replace(/ as /g, ": ")} = require(${from}, ${
          part[0] !== "{" && !names.includes("*")
        });`;
      return parts.map(take).join(" ");
    };
    return code
      .replace(/^#!.*/, "")
      .replace(/^import\s+([^"';]+?)\s+from\s+(["'][^"'\n]+["']);?/gm, imported)
      .replace(/^export\s*\{[^}]*\};?/gm, "")
      .replace(
        /^export\s+default\s+(?:(async\s+function|function|class)(\*?\s+(?!extends\b)[\w$]+))?/gm,
        (all, kind, name) => kind ? `${kind}${name}` : "module.exports = ",
      )
      .replace(/^export\s+/gm, "");
  }

  // The checks' top-level statements, found by where a line can end a program.
  function statements(code) {
    const found = [];
    let open = [];
    const lines = code.split("\n");
    const margin = code.match(/^[ \t]*(?=\S)/m)?.[0].length ?? 0;
    lines.forEach((line, index) => {
      open.push(line);
      const next = lines.slice(index + 1, index + 50).find((each) =>
        !/^\s*(\/\/.*)?$/.test(each)
      )?.slice(margin) ?? "x";
      const ended = /[;}]\s*(\/\/.*)?$/.test(line) ? /^[\w${([]/ : /^[\w$]/;
      const starts = ended.test(next) && !/^(else|catch|finally|in|instanceof)\b/.test(next);
      if (starts && !/^\s*(\/\/.*)?$/.test(line) && !syntaxError(open.join("\n"))) {
        found.push(
          open.splice(0).join("\n"),
        );
      }
    });
    return [...found, open.join("\n")].map((each) => each.replace(/^(\s*(\/\/.*|\/\*[^]*?\*\/))*/, "").trim())
      .filter(Boolean);
  }

  // Each statement reports its own failure, and so does a promise that one leaves behind.
  function instrument(text, index) {
    if (/^["']use strict/.test(text)) return text;
    const begin = `;$run.begin(${index});`;
    const names = new Set(
      [...text.matchAll(/\b(?:const|let|class|function\*?)\s+[[{]?\s*([\w$]+)/g)].map((each) => each[1]),
    );
    if (
      /^(const|let|var|class|function|async\s+function)\b/.test(text) ||
      (names.size && syntaxError(`${text}\n;let ${[...names]}`))
    ) return begin + text;
    const watched = `$run.watch(${index}, (${text.replace(/;\s*(\/\/.*)?$/, "")}\n))`;
    return `${begin} try { ${
      text[0] === "{" || syntaxError(watched) ? text : watched
    }\n} catch ($error) { if ($run.fail(${index}, $error)) return }`;
  }

  return { syntaxError, asScript, statements, instrument };
})();
