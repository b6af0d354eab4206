import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets. Tests that need it skip where it is absent."""
    folder = Path(os.environ.get("ROLLCAST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no public data: set ROLLCAST_DATA")
    return folder
