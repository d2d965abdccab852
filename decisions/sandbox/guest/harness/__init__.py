"""The harness inside the WebAssembly interpreter. The portal never imports it.

An instance has one role. `program` runs a result alone. `work` and `checks` run side by side in two
instances, and `link` carries calls between them. The verdict on checks comes only from their own instance.
"""
