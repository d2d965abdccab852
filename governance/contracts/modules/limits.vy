# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice The longest text that each call takes, in bytes. Such text is emitted and never stored.
@dev Vyper reserves an argument's whole bound in memory, and memory is priced by the square, so each
     bound is little more than its job needs. Only the call that takes the text pays for it.
"""

# A 64,000-byte brief is 85,365 bytes as a base64 data URI, and a 100,000-byte result about 133,400.
BRIEF_URI: constant(uint256) = 90_000
RESULT_URI: constant(uint256) = 134_000
RECORD_URI: constant(uint256) = 8_192
PROPOSAL_URI: constant(uint256) = 32_768
PROPOSED_CALL: constant(uint256) = 131_072
REASON: constant(uint256) = 8_192

# A queued call is stored. The longest real one, the board's setConfig, is 292 bytes.
QUEUED_CALL: constant(uint256) = 4_096
