"""The second job: from bare video to a signed-off incident report."""
