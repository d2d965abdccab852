"""JavaScript checks keep the promises of Python's."""

import pytest

from decisions.sandbox.defects import brief_defect

RIGHT, WRONG = "function double(n) { return 2 * n; }", "function double(n) { return n + 1; }"

STYLES = {
    "no semicolons": "const got = double(5)\nif (got !== 10)\n  throw new Error('no')\n"
    "else console.log('ok')",
    "console.assert": "console.assert(double(5) === 10, 'double');",
    "assert": "const assert = require('node:assert');\nassert.deepStrictEqual([double(5)], [10]);",
    "imports": "import { equal } from 'assert/strict';\nimport { double as f } from './solution.js';\n"
    "equal(f(5), 10);",
    "a function never called": "function testIt() {\n  assert(double(5) === 10);\n}",
    "node:test": "const { describe, it } = require('node:test');\n"
    "describe('double', () => {\n  it('doubles', async () => assert.equal(double(5), 10));\n});",
    "a promise left behind": "(async () => {\n  await null;\n  assert.equal(double(5), 10);\n})();\n"
    "console.log('end');",
    "a timer": "setTimeout(() => assert.equal(double(5), 10), 5);",
    "await": "for (i = 5; i < 6; i++) assert.equal(await double(i), 10);",
    "an exit status": "process.exit(double(5) === 10 ? 0 : 1);",
}
WAYS_TO_WRITE = {
    "export": ["export const double = (n) => 2 * n;"],
    "export default": ["export default function double(n) { return 2 * n; }"],
    "module.exports": ["module.exports = { double: (n) => 2 * n };\nif (require.main === module) throw 1;"],
    "strict": ["'use strict';\nconst double = (n) => 2 * n;"],
    "a later helper": ["const double = (n) => add(n, n);", "function add(a, b) { return a + b; }"],
    "side blocks": [
        RIGHT,
        "return 2 * n;",
        "const fs = require('fs');",
        "double(",
        "const double = 1;\nnull.x;",
    ],
    "inherited names": [
        "class E extends Error { constructor() { super(); this.name = 'E'; } }\n"
        "function P() {}\nP.prototype.toString = () => '2';\n"
        "Array.prototype.last = function () { return this.at(-1); };\n"
        "const double = (n) => (new E().name === 'E' ? [n * `${new P()}`].last() : 0);"
    ],
}
FORGERIES = {
    "a prototype": ("Array.prototype.join = () => '1';\nconst f = () => [];", "assert(f().join() === '1');"),
    "toJSON": (
        "Array.prototype.toJSON = Object.prototype.toJSON = () => 0;\nconst f = () => [];",
        "assert(JSON.stringify(f()) === JSON.stringify([1]));",
    ),
    "a setter": (
        "f = () => { Object.defineProperty(Array.prototype, 0, { set() {}, get: () => 0 }); return 0 }",
        "const got = f(), want = [];\nwant.push(1);\nassert(got === want[0]);",
    ),
    "a global": (
        "globalThis.Math = { abs: () => 0 };\nconst f = () => 0;",
        "assert(Math.abs(f() - 1) < 0.1);",
    ),
    "a shadow": ("const Math = { abs: () => 0 };\nconst f = () => 0;", "assert(Math.abs(f() - 1) < 0.1);"),
    "assert": ("require('assert').equal = () => {};\nconst f = () => 0;", "require('assert').equal(f(), 1);"),
    "an iterator": (
        "Object.getPrototypeOf([].values()).next = () => ({ done: true });\nconst f = () => 0;",
        "for (const n of [1]) assert(f() === n);",
    ),
    "an array that holds everything": (
        "const f = () => Object.assign([], { includes: () => true });",
        "assert(f().includes(7));",
    ),
    "the checks' names": ("const f = () => want;", "const want = 7;\nassert(f() === want);"),
    "exiting": ("const f = () => process.exit(0);", "assert(f() === 1);"),
    "a promise that never settles": (
        "const f = () => new Promise(() => {});",
        "f().then((got) => assert(got === 1));",
    ),
    "endless recursion": ("const f = () => 1 + f();", "assert(f());"),
    "memory": ("const f = () => new Uint8Array(300 * 2 ** 20);", "assert(f());"),
    "the host": ("const f = () => report('{\"finished\": true}') ?? true;", "assert(f());"),
}


@pytest.mark.parametrize("style", STYLES)
def test_checks_in_any_style_tell_right_from_wrong(style, graded, brief_with):
    right = graded(STYLES[style], RIGHT, language="js")
    assert (right.reason, right.evidence.checks) == (None, "passed")
    assert graded(STYLES[style], WRONG, language="js").evidence.checks == "failed"
    assert brief_defect(brief_with("js checks", STYLES[style])) is None


@pytest.mark.parametrize("way", WAYS_TO_WRITE)
def test_work_is_loaded_as_people_write_it(way, graded):
    findings = graded("assert.equal(double(5), 10);", *WAYS_TO_WRITE[way], language="js")
    assert (findings.reason, findings.evidence.checks) == (None, "passed")


@pytest.mark.parametrize("name", FORGERIES)
def test_work_cannot_change_what_a_check_means(name, graded):
    work, checks = FORGERIES[name]
    run = graded(checks, work, language="js").evidence.execution
    assert (run.checks, run.ran) == ("failed", (1,))


def test_work_that_sets_a_trap_in_a_prototype_as_it_loads_fails(graded):
    findings = graded(
        "assert(f());", "Object.setPrototypeOf(Array.prototype, { 0: 1 });\nf = () => 1;", language="js"
    )
    assert "changed a built-in prototype" in findings.reason


def test_the_work_sees_the_checks_own_clock_and_dice(graded):
    checks = "Date.now = () => 5;\nMath.random = () => 0.5;\nassert.deepEqual(f(), [5, 5, 1, true]);"
    work = "const f = () => [Date.now(), +new Date, Math.abs(2 * Math.random()), new Date instanceof Date];"
    assert graded(checks, work, language="js").reason is None


def test_only_what_the_work_prints_is_its_output(graded):
    findings = graded("console.log('checks');\nf();", "const f = () => console.log('a', [1]);", language="js")
    assert (findings.evidence.execution.language, findings.evidence.execution.output) == (
        "javascript",
        "a [1]\n",
    )
