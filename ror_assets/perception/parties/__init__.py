"""Who took part in a collision, how they met, and what became of them. What is not sure is left out."""
