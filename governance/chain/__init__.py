"""Networks, RPC, the contract interface, calls, signing and safe fetching. No database."""
