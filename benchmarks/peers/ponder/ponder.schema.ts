import { onchainTable } from "ponder";
import { job } from "./rules.js";

const TYPES = { BigInt: "bigint", Int: "integer", Boolean: "boolean", String: "text" };

const table = (name) =>
  onchainTable(name, (types) =>
    Object.fromEntries(
      job.tables[name].map(({ name, type }) => {
        const column = types[TYPES[type]](name);
        return [name, name === "id" ? column.primaryKey() : column];
      }),
    ),
  );

export const [task, decision, terms, model] = ["task", "decision", "terms", "model"].map(table);
