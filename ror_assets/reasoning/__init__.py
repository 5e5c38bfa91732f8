"""The first job: from annotated questions to a promoted system."""
