import { createConfig } from "ponder";
import { job } from "./rules.js";

// Ponder starts at 20 requests a second to each URL, and has no setting for that, so a local node is listed many times.
const rpc = Array(job.connections).fill(job.rpc);

export default createConfig({
  database: { kind: "postgres" },
  chains: { local: { id: job.chainId, rpc, ethGetLogsBlockRange: job.blockRange } },
  contracts: Object.fromEntries(
    Object.entries(job.contracts).map(([name, contract]) => [
      name,
      { ...contract, chain: "local", startBlock: job.firstBlock, endBlock: job.head },
    ]),
  ),
});
