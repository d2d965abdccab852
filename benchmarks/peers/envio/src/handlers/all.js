import { indexer } from "envio";
import { decodedEvent, rules } from "../../rules.js";

const ENTITIES = { task: "Task", decision: "Decision", terms: "Terms", model: "Model" };

// Envio runs each handler twice. The first run only names the rows to read, so that it can read them together.
class Database {
  constructor(context) {
    this.context = context;
    this.preloading = context.isPreload;
  }

  find(table, id) {
    return this.context[ENTITIES[table]].get(id);
  }

  insert(table, row) {
    this.context[ENTITIES[table]].set(row);
  }

  put(table, row) {
    this.insert(table, row);
  }

  async update(table, id, change) {
    const before = await this.find(table, id);
    if (this.preloading) return before;
    const row = { ...before, ...change(before) };
    this.insert(table, row);
    return row;
  }
}

for (const [contract, events] of Object.entries(rules)) {
  for (const [name, rule] of Object.entries(events)) {
    indexer.onEvent({ contract, event: name, fields: { block: ["timestamp"] } }, async ({ event, context }) =>
      rule(new Database(context), decodedEvent(event.params, event.block, event.logIndex)),
    );
  }
}
