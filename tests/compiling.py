"""XLA's settings for the tests, which spend far longer compiling than computing.

Users' own settings are still tested: by the tests that pass `AS_FOR_USERS`, and by CI's demo from the built wheel.
"""

import importlib.metadata

# XLA ends the process on a flag that it does not know, and this one is known only for the pinned version.
_HAS_OLDER_EMITTERS = importlib.metadata.version("jaxlib").startswith("0.10.")
_OLDER_EMITTERS = " --xla_cpu_use_fusion_emitters=false" if _HAS_OLDER_EMITTERS else ""

QUICK_TO_COMPILE = "--xla_backend_optimization_level=1" + _OLDER_EMITTERS  # half the time, and it runs about as fast
QUICKEST_TO_COMPILE = "--xla_backend_optimization_level=0" + _OLDER_EMITTERS  # an eighth, for a few steps only
AS_FOR_USERS = {"xla_backend_optimization_level": 3} | (
    {"xla_cpu_use_fusion_emitters": True} if _HAS_OLDER_EMITTERS else {}
)
