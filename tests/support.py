"""For tests in any folder. The name `conftest` means whichever one was loaded last."""

import os

import pytest


def lacking(reason):
    """CI has to provide what a test needs. Elsewhere the test is skipped."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
