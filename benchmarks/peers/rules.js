// The task and decision tables, for both indexers. It covers the events in the benchmark's histories.
import { readFileSync } from "node:fs";
import { keccak256 } from "viem";

export const job = JSON.parse(readFileSync("job.json", "utf8"));

const [OPEN, HIRED, SUBMITTED, GRADED, DISPUTED, PAID, REFUNDED, RULED] = [1, 2, 3, 4, 5, 6, 7, 8];
const STAGES = [null, "hire", "grade", "ruling", "change"];
const blank = (table) => Object.fromEntries(job.tables[table].map((column) => [column.name, column.blank]));
const TASK = { ...blank("task"), appeal_bond: 0n, dispute_bond: 0n, fee: 0n };
const DECISION = blank("decision");

const word = (number) => BigInt(number).toString(16).padStart(64, "0");
const subjectStart = word(job.chainId) + word(job.contracts.TaskBoard.address);
const titleOf = (uri) => JSON.parse(Buffer.from(uri.slice(uri.indexOf(",") + 1), "base64")).title;

const setTerms = (read) => async (db, event) => {
  const terms = await db.find("terms", 1n);
  await db.put("terms", { ...blank("terms"), ...terms, id: 1n, ...read(event.args) });
};

async function posted(db, { args, position, time }) {
  const terms = await db.find("terms", 1n);
  if (db.preloading) return;
  await db.insert("task", {
    ...TASK,
    ...terms,
    id: args.id,
    first_event: position,
    subject: keccak256(Buffer.from(subjectStart + word(args.id), "hex")),
    status: OPEN,
    poster: args.poster.toLowerCase(),
    house: args.poster.toLowerCase() === job.executor,
    bounty: args.bounty,
    deadline: args.deadline,
    brief_hash: args.briefHash,
    title: titleOf(args.briefURI),
    posted_at: time,
    opened_event: position,
    last_event: position,
    changed_at: time,
  });
}

async function recorded(db, { args, position, time }) {
  if (db.preloading) return;
  await db.insert("decision", {
    ...DECISION,
    id: args.id,
    first_event: position,
    kind: Number(args.kind),
    stage: STAGES[args.kind],
    subject: args.subject,
    input_hash: args.inputHash,
    answer: args.answer,
    confidence_bps: Number(args.confidenceBps),
    payload_hash: args.payloadHash,
    recorded_at: time,
  });
}

// `change` gives the task's new values. `applies` gives the outcome and threshold of the event's decision.
const step = (change, applies) => async (db, event) => {
  const { args, position, time } = event;
  const task = await db.update("task", args.id, (before) => {
    const changes = change(event, before);
    const [status, accepted] = [changes.status ?? before.status, changes.accepted ?? before.accepted];
    const isPublic = status === PAID || (accepted && (status === GRADED || status === DISPUTED));
    changes.revealed_event = isPublic ? (before.revealed_event ?? position) : null;
    changes.revealed_at = isPublic ? (before.revealed_at ?? time) : null;
    changes.last_event = position;
    changes.changed_at = time;
    return changes;
  });
  if (!applies) return;
  await db.update("decision", args.decisionId, () => {
    const [outcome, threshold_bps] = applies(args, task);
    return { task_id: args.id, outcome, threshold_bps, applied_event: position };
  });
};

async function submitted(db, event) {
  const model = await db.find("model", BigInt(event.args.model));
  await step(({ args, position, time }) => ({
    status: SUBMITTED,
    deliverer: model.account,
    result_hash: args.resultHash,
    submitted_event: position,
    submitted_at: time,
  }))(db, event);
}

export const rules = {
  ModelRegistry: {
    ModelSet: (db, { args }) => db.put("model", { id: BigInt(args.id), account: args.account.toLowerCase() }),
  },
  DecisionLog: { Recorded: recorded },
  TaskBoard: {
    ConfigSet: setTerms(({ config }) => ({
      hire_threshold_bps: Number(config.hireThresholdBps),
      grade_threshold_bps: Number(config.gradeThresholdBps),
      rule_threshold_bps: Number(config.ruleThresholdBps),
      grade_window: Number(config.gradeWindow),
      dispute_window: Number(config.disputeWindow),
      rule_window: Number(config.ruleWindow),
    })),
    AppealConfigSet: setTerms(({ config }) => ({
      appeal_window: Number(config.window),
      appeal_bond_bps: Number(config.bondBps),
    })),
    FeeSet: setTerms((args) => ({ fee_bps: Number(args.feeBps), fee_recipient: args.feeRouter.toLowerCase() })),
    Posted: posted,
    HireHeld: step(
      ({ time }, task) => ({ holds: task.holds + 1, held_at: time }),
      (_, task) => ["held", task.hire_threshold_bps],
    ),
    WorkerHired: step(
      ({ args, time }) => ({ status: HIRED, model: args.model, hired_at: time, decided_at: time }),
      (_, task) => ["hired", task.hire_threshold_bps],
    ),
    WorkSubmitted: submitted,
    WorkGraded: step(
      ({ args, time }) => ({ status: GRADED, accepted: args.accepted, graded_at: time, decided_at: time }),
      (args, task) => [args.accepted ? "accepted" : "rejected", task.grade_threshold_bps],
    ),
    GradeDisputed: step(({ args, time }, task) => ({
      status: DISPUTED,
      disputed_by_model: args.opener.toLowerCase() !== task.poster,
      disputed_at: time,
    })),
    DisputeBonded: step(({ args }) => ({ dispute_bond: args.bond })),
    DisputeBondSettled: (db, { args }) =>
      db.update("task", args.id, (task) => ({ dispute_bond_lost: args.to.toLowerCase() !== task.poster })),
    Ruled: step(
      ({ args, time }) => ({
        status: RULED,
        ruling_pays: args.paid,
        ruling_confident: args.confident,
        ruled_at: time,
        decided_at: time,
      }),
      (args, task) => [args.confident ? (args.paid ? "pay" : "refund") : "unsure", task.rule_threshold_bps],
    ),
    BountyPaid: step(({ args }) => ({ status: PAID, fee: args.fee })),
    BountyRefunded: step(({ args }) => ({ status: REFUNDED, refund_reason: Number(args.reason) })),
  },
};

export const decodedEvent = (args, block, logIndex) => ({
  args,
  position: (BigInt(block.number) << 22n) | BigInt(logIndex),
  time: Number(block.timestamp),
});
