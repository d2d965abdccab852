import { createConfig } from "ponder";
import { job } from "./rules.js";

// Ponder starts at 20 requests a second to each URL, and has no setting for that, so the node is listed many times.
const rpc = Array(200).fill(job.rpc);

export default createConfig({
  database: { kind: "postgres" },
  chains: { local: { id: job.chainId, rpc, ethGetLogsBlockRange: job.blockRange } },
  contracts: Object.fromEntries(
    Object.entries(job.contracts).map(([name, contract]) => [
      name,
      { ...contract, chain: "local", startBlock: 0, endBlock: job.head },
    ]),
  ),
});
