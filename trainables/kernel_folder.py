"""Where compiled kernels are kept, so that an install compiles them once."""

import os
from pathlib import Path

KERNEL_FOLDER_VARIABLE = "PROTOSTUDY_KERNELS"


def kernel_folder() -> Path:
    """The folder that the environment names; or one within the install; or, if that is read-only, the user's cache."""
    named = os.environ.get(KERNEL_FOLDER_VARIABLE)
    if named:
        return Path(named).expanduser()
    package = Path(__file__).parent
    if os.access(package, os.W_OK):
        return package / "__pycache__" / "kernels"

    import platformdirs  # a bare machine with torch may lack it, and has its own copy of the code

    return platformdirs.user_cache_path("protostudy") / "kernels"
