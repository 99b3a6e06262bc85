"""XLA's settings for the tests, which spend far longer compiling than computing.

Users' own settings are still tested: by the tests that pass `AS_FOR_USERS`, and by CI's demo from the built wheel.
"""

import importlib.metadata

# XLA ends the process on a flag that it does not know, and this one is known only for the pinned version.
_HAS_OLDER_EMITTERS = importlib.metadata.version("jaxlib").startswith("0.10.")

# These compile in half the time. Never add level 0 to the older emitters: together they compute wrongly.
QUICK_TO_COMPILE = "--xla_backend_optimization_level=1" + " --xla_cpu_use_fusion_emitters=false" * _HAS_OLDER_EMITTERS
_USUAL_EMITTERS = {"xla_cpu_use_fusion_emitters": True} if _HAS_OLDER_EMITTERS else {}
AS_FOR_USERS = _USUAL_EMITTERS | {"xla_backend_optimization_level": 3}
UNOPTIMISED = _USUAL_EMITTERS | {"xla_backend_optimization_level": 0}
