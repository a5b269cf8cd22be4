"""wavejit's implementation of AMD's rocshmem4py interface, for one node. It is not AMD's package.

A wrong call, an exhausted heap and the death of another PE raise RocshmemError.
"""

from ._constants import *  # noqa: F403
from ._families import *  # noqa: F403
from ._library import PREFIX
from ._library import RocshmemError as RocshmemError
from ._memory import *  # noqa: F403
from ._startup import *  # noqa: F403
from ._teams import *  # noqa: F403
from ._transfers import *  # noqa: F403

__version__ = "0.1.0"


def build_flags() -> list[str]:
    """For hipcc, to build kernels that use this package's copy of the library."""
    headers, libraries = PREFIX / "include" / "wavejit-shmem", PREFIX / "lib"
    return [f"-I{headers}", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lwavejit_shmem"]
