"""Say how each HOST:PORT of a test's own cluster treats a client that lacks the cluster's key."""

import asyncio
import http.client
import logging
import sys

from distributed import Security
from distributed.comm import connect

logging.disable()
stranger = Security.temporary().get_connection_args("client")
stranger["ssl_context"].verify_mode = 0  # the refusal must come from the server


async def admits(address, **options):
    try:
        await asyncio.wait_for(connect(address, **options), 1)
    except Exception:
        return False
    return True


async def probe(target):
    try:
        page = http.client.HTTPConnection(target, timeout=5)
        page.request("GET", "/")
        page.getresponse()
    except (OSError, http.client.HTTPException):
        admitted = await admits(f"tcp://{target}") or await admits(f"tls://{target}", **stranger)
        return "admitted" if admitted else "refused"
    return "http"


async def main():
    print(*await asyncio.gather(*map(probe, sys.argv[1:])))


asyncio.run(main())
