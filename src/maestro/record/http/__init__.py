"""The capture at the HTTP layer: a module for each client, all feeding one ``Exchange``.

Each module has ``patch(module)``. It copies the bytes that the host reads, as the host reads them.
"""
