import { createConfig } from "ponder";
import { job } from "./rules.js";

export default createConfig({
  database: { kind: "postgres" },
  chains: { local: { id: job.chainId, rpc: job.rpc, ethGetLogsBlockRange: job.blockRange } },
  contracts: Object.fromEntries(
    Object.entries(job.contracts).map(([name, contract]) => [
      name,
      { ...contract, chain: "local", startBlock: 0, endBlock: job.head },
    ]),
  ),
});
