"""The transformers back end: one prefill for a clip, shared by all its prompts."""
