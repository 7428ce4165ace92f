"""Starts the collector, then runs the `sitecustomize` that this one hides. Any Python must be able to read this file."""

import os
import sys

if sys.hexversion >= 0x03080000:
    try:
        import proofloop_collector

        proofloop_collector.start()
    except Exception:
        pass  # The app matters more than its coverage.

sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
this_module = sys.modules.pop("sitecustomize")
# If there is none, `site` ignores the ImportError, as it would have without this file.
__import__("sitecustomize")
