# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice The times that several contracts share, and the longest text that each call takes, in bytes.
        Such text is emitted and never stored.
@dev Vyper reserves an argument's whole bound in memory, and memory is priced by the square, so each
     bound is little more than its job needs. Only the call that takes the text pays for it.
"""

# From a decision to any payment or burn that follows from it: time for a pause to catch a forgery.
SETTLEMENT_DELAY: constant(uint64) = 3_600
WATCHER_PAUSE: constant(uint64) = 3 * 86_400
# The longest that a pause holds anyone's money.
LONGEST_HOLD: constant(uint64) = 30 * 86_400

# A 64,000-byte brief is 85,365 bytes as a base64 data URI, and a 100,000-byte result about 133,400.
BRIEF_URI: constant(uint256) = 90_000
RESULT_URI: constant(uint256) = 134_000
RECORD_URI: constant(uint256) = 8_192
PROPOSAL_URI: constant(uint256) = 32_768
PROPOSED_CALL: constant(uint256) = 131_072
REASON: constant(uint256) = 8_192
# The first text is deployed with the executor's code, and the two together may not pass 49,152 bytes.
CONSTITUTION: constant(uint256) = 32_768

# A queued call is stored. The longest real one, the board's setConfig, is 292 bytes.
QUEUED_CALL: constant(uint256) = 4_096
