"""Keeps a Python process on loopback, and lists each host that it meant to use in $LOOPBACK_LOG.

Where Dask is given no host, it opens a socket toward a public address to learn its own. This stops that unsent.
"""

import os
import socket


def confine(replace):
    def confined(name):
        real = getattr(socket.socket, name)

        def method(self, address):
            if self.family in (socket.AF_INET, socket.AF_INET6):
                with open(os.environ["LOOPBACK_LOG"], "a") as log:
                    log.write(f"{name} {address[0]}\n")
                assert address[0] in ("127.0.0.1", "::1"), f"{name} to {address[0]} leaves loopback"
            return real(self, address)

        return method

    for name in ("bind", "connect", "connect_ex"):
        replace(socket.socket, name, confined(name))


if __name__ == "sitecustomize":
    confine(setattr)
