// node run.js MODE SNAPSHOT. Each line of input is a program, as JSON, and is run in an interpreter of its own.
import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { loadPyodide } from "pyodide";

const [mode, snapshotFile] = process.argv.slice(2);

if (mode === "save") {
  const pyodide = await loadPyodide({ _makeSnapshot: true });
  // Our interpreter has the standard library imported when it is built, so the snapshot has what is needed too.
  pyodide.runPython("import collections, json, re, unittest");
  writeFileSync(snapshotFile, pyodide.makeMemorySnapshot());
} else {
  const options = mode === "snapshot" ? { _loadSnapshot: readFileSync(snapshotFile) } : {};
  for await (const line of createInterface({ input: process.stdin })) {
    let output = "";
    const pyodide = await loadPyodide({ ...options, stdout: (text) => (output += `${text}\n`) });
    pyodide.runPython(JSON.parse(line));
    console.log(JSON.stringify(output));
  }
}
