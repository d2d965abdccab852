"""Search by id, hash, address or words, over an index that is kept beside the mirror."""
