import { ponder } from "ponder:registry";
import schema from "ponder:schema";
import { decodedEvent, rules } from "../rules.js";

const database = (db) => ({
  find: (table, id) => db.find(schema[table], { id }),
  insert: (table, row) => db.insert(schema[table]).values(row),
  put: (table, { id, ...values }) =>
    db
      .insert(schema[table])
      .values({ id, ...values })
      .onConflictDoUpdate(values),
  update: (table, id, change) => db.update(schema[table], { id }).set(change),
});

for (const [contract, events] of Object.entries(rules)) {
  for (const [name, rule] of Object.entries(events)) {
    ponder.on(`${contract}:${name}`, ({ event, context }) =>
      rule(database(context.db), decodedEvent(event.args, event.block, event.log.logIndex)),
    );
  }
}
