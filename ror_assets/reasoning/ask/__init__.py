"""Answers for a person, who must not be given a guess: each is known, or it is "Can't tell"."""
