"""TAR metrics, caption metrics and tests of significance."""
