"""Puts measured facts into prompts, and checks what a question, an answer or a trace claims against them."""
