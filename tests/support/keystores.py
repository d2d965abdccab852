import json

from eth_account import Account

PASSWORD = "planted-keystore-password"


def keystore(file, key):
    """Writes one that opens at once."""
    file.write_text(json.dumps(Account.encrypt(key, PASSWORD, kdf="pbkdf2", iterations=1)))
    return file
