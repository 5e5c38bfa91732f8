"""The systems that offer a candidate answer to each question."""
